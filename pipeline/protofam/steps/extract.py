"""Extraction of the assigned proteins, as one FASTA file per family."""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

lazy import pandas as pd

from protofam.errors import InputError, format_truncated_list
from protofam.io.atomic import check_output_directory
from protofam.io.family_fasta import list_generated_files, write_family_fasta
from protofam.io.in_memory import SequenceSource, resolve_source
from protofam.io.query_reader import read_queries
from protofam.io.streams import STANDARD_STREAM
from protofam.io.tsv import read_records
from protofam.sequences.queries import Query

_REQUIRED_COLUMNS = ("sample", "id", "family")

# Sample, id and length. The length is None for a table without that column.
type QueryKey = tuple[str, str, int | None]


def check_extract_directory(directory: Path, input_paths: Sequence[Path]) -> None:
    """Raise an InputError if `directory` is not writable, or if writing to it would change an input."""
    check_output_directory(directory)
    resolved_directory = directory.resolve()
    for path in map(Path.resolve, input_paths):
        if path == resolved_directory or (
            path.parent == resolved_directory and path in list_generated_files(resolved_directory)
        ):
            raise InputError(f"{path} is an input and would be overwritten: choose another output directory")


def extract_in_order(predictions_path: Path, queries: Iterable[Query], directory: Path) -> None:
    """Stream a complete table whose rows are in the order of `queries`."""
    pairs = zip(read_records(predictions_path), queries, strict=True)
    write_family_fasta(directory, ((row["family"], query) for row, query in pairs if row["family"]))


def extract_from_source(
    predictions: Path | pd.DataFrame, source: SequenceSource, directory: Path, genetic_code: int | None
) -> dict[str, Path]:
    """Extract the rows with a family from a table that may be filtered or sorted, and return the paths by family.

    Raises:
        InputError: If the table is invalid, a call has no query, or a repeated id makes a call ambiguous.
    """
    query_paths, objects = resolve_source(source)
    check_extract_directory(directory, query_paths)
    table = _read_table(predictions) if isinstance(predictions, Path) else predictions
    if missing_columns := [name for name in _REQUIRED_COLUMNS if name not in table]:
        raise InputError(
            f"{predictions if isinstance(predictions, Path) else 'predictions'} has no column "
            f"{', '.join(missing_columns)}: give the tab-separated table of `protofam predict`, with its header"
        )
    return write_family_fasta(directory, _match_queries(table, read_queries(query_paths or objects, genetic_code)))


def _read_table(path: Path) -> pd.DataFrame:
    try:
        return pd.read_table(
            sys.stdin.buffer if path == STANDARD_STREAM else path,
            usecols=lambda name: name in (*_REQUIRED_COLUMNS, "length"),
            dtype=str,
            na_filter=False,
            index_col=False,
        )
    except (ValueError, EOFError) as error:
        raise InputError(f"{path} is not a tab-separated UTF-8 table ({error}): give predictions.tsv") from error


def _group_families(table: pd.DataFrame) -> dict[QueryKey, list[str]]:
    """Return the family cells of each key that has a call. Only a repeated id has several."""
    table = table[[name for name in (*_REQUIRED_COLUMNS, "length") if name in table]].astype("string").fillna("")
    table = table[table["id"].isin(table["id"][table["family"] != ""])]
    lengths: Iterable[int | None] = [None] * len(table)
    if "length" in table:
        lengths = pd.to_numeric(table["length"], errors="coerce").fillna(0).astype(int)
    families = defaultdict(list)
    for sample, identifier, family, length in zip(table["sample"], table["id"], table["family"], lengths, strict=True):
        families[sample, identifier, length].append(family)
    return {key: cells for key, cells in families.items() if any(cells)}


def _match_queries(table: pd.DataFrame, queries: Iterable[Query]) -> Iterator[tuple[str, Query]]:
    """Yield (family, query) in the order of `queries`. The n-th query with a key takes the n-th row with that key."""
    families, query_counts = _group_families(table), Counter[QueryKey]()
    sequence_hashes: dict[QueryKey, int] = {}
    conflicting_keys = set()
    has_lengths = "length" in table
    for query in queries:
        key = query.sample, query.id, len(query.residues) if has_lengths else None
        if key in families:
            if sequence_hashes.setdefault(key, hash(query.residues)) != hash(query.residues):
                conflicting_keys.add(key)
            if query_counts[key] < len(families[key]) and (family := families[key][query_counts[key]]):
                yield family, query
            query_counts[key] += 1
    if missing := [f"{key[1]} in {key[0]}" for key, cells in families.items() if query_counts[key] < len(cells)]:
        raise InputError(
            f"no query has the sample, id and length of {format_truncated_list(missing)}: give the files that were "
            "classified, with the same names and genetic_code"
        )
    if ambiguous := [f"{key[1]} in {key[0]}" for key in conflicting_keys if query_counts[key] > len(families[key])]:
        raise InputError(
            f"different queries share the id {format_truncated_list(sorted(ambiguous))}, and the table lacks some of "
            "their rows: give all rows of these ids"
        )
