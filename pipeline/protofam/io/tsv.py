"""The result tables. Users' text is written verbatim, quoted only where TSV requires it."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, Any

import numpy as np

from protofam.arrays import AnyArray
from protofam.io.atomic import open_atomic
from protofam.model.tables import Table

# A prediction set may name every family.
csv.field_size_limit(1 << 30)


@contextmanager
def open_table_writer(path: Path, columns: Sequence[str]) -> Iterator[Any]:
    """Write the header atomically with the rows given to the yielded `csv.writer`."""
    with open_atomic(path) as handle:
        writer = csv.writer(handle, delimiter="\t", lineterminator="\n")
        writer.writerow(columns)
        yield writer


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with open_table_writer(path, columns) as writer:
        writer.writerows(rows)


def read_header(path: Path) -> list[str]:
    with path.open(encoding="utf-8", newline="") as handle:
        return next(csv.reader(handle, delimiter="\t"))


def read_records(*paths: Path) -> Iterator[dict[str, str]]:
    """Yield the rows of each file as cells by column name."""
    for path in paths:
        with path.open(encoding="utf-8", newline="") as handle:
            yield from csv.DictReader(handle, delimiter="\t")


def write_columns(handle: IO[str], table: Table, columns: Sequence[str]) -> None:
    """Append the rows of `table`. A missing number is an empty cell."""
    cells = [
        _format_numbers(values) if isinstance(values, np.ndarray) else values
        for values in (table[name] for name in columns)
    ]
    rows = list(map("\t".join, zip(*cells, strict=True)))
    text = "\n".join([*rows, ""])
    # Joining is five times faster than the csv module, which is needed only for a cell that must be quoted.
    if '"' in text or "\r" in text or text.count("\t") + text.count("\n") != len(rows) * len(columns):
        csv.writer(handle, delimiter="\t", lineterminator="\n").writerows(zip(*cells, strict=True))
    else:
        handle.write(text)


def _format_numbers(values: AnyArray) -> list[str]:
    distinct, inverse = np.unique(np.ma.filled(values, 0), return_inverse=True)
    texts = np.array([*map(repr, distinct.tolist()), ""], object)
    return list(texts[np.where(np.ma.getmaskarray(values), -1, inverse)].tolist())


def read_count_rows(path: Path, key_count: int) -> Iterator[tuple[list[str], list[int]]]:
    """Yield the first `key_count` cells of each row, and its counts per sample.

    Columns are addressed by position, because a sample may have the name of a key column.
    """
    with path.open(encoding="utf-8", newline="") as handle:
        for cells in islice(csv.reader(handle, delimiter="\t"), 1, None):
            yield cells[:key_count], list(map(int, cells[key_count:]))
