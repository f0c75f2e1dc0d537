"""Reads a table with a sequence column, such as a UniProt TSV export or a DataFrame."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from protofam.errors import InputError, format_truncated_list, log
from protofam.io.columns import ID_HEADING, find_column, is_family_heading, select_family_column
from protofam.io.formats import SEQUENCE_HEADING
from protofam.io.table_reader import Table, parse_tables, read_tables
from protofam.sequences.records import RawRecord

_DESCRIPTION_HEADINGS = ("description", "product", "protein names")


class SequenceTable(NamedTuple):
    """The headings and the data cells of each column, and the index of the sequence column."""

    name: str
    headings: list[str]
    columns: list[tuple[str, ...]]
    sequence_index: int


def read_sequence_table(blocks: Iterable[str], path: Path) -> SequenceTable:
    """Read the table from `blocks` of text, or from `path` if that is a workbook."""

    def score_table(table: Table) -> float:
        return _find_header_row(table) is not None

    if path.suffix.lower() in (".xlsx", ".xlsm"):
        tables = read_tables(path, score_table)
    else:
        tables = parse_tables("".join(blocks).encode(errors="surrogateescape"), str(path), score_table)
    with_sequences = [table for table in tables if score_table(table)] or tables[:1]
    if len(with_sequences) > 1:
        sheets = format_truncated_list(table.sheet_name for table in with_sequences)
        raise InputError(f"{path} has sequences in several sheets ({sheets}): move them to one sheet")
    return parse_sequence_table(with_sequences[0])


def parse_sequence_table(table: Table) -> SequenceTable:
    """Locate the header row and the sequence column of `table`.

    Raises:
        InputError: There is not exactly one sequence column.
    """
    row_index = _find_header_row(table)
    if row_index is None:
        names = format_truncated_list(map(repr, table.rows[0] if table.rows else []), 30)
        raise InputError(f"{table.name} has no sequence column among {names}: name it 'sequence'")
    headings, data_rows = table.rows[row_index], table.rows[row_index + 1 :]
    if data_rows and all(len(row) == len(headings) + 1 and row[-1] for row in data_rows):
        headings = ["", *headings]  # R's write.table has no heading for the row names.
    indices = [index for index, heading in enumerate(headings) if SEQUENCE_HEADING.fullmatch(heading)]
    if len(indices) > 1:
        names = format_truncated_list(repr(headings[index]) for index in indices)
        raise InputError(f"{table.name} has several sequence columns ({names}): rename all but one")
    for row_number, row in zip(table.row_numbers[row_index + 1 :], data_rows, strict=True):
        if any(row[len(headings) :]):
            raise InputError(f"{table.name}, row {row_number}: more cells than the header has; check its quotes")
    columns = [cells[row_index + 1 :] for cells in table.columns[: len(headings)]]
    return SequenceTable(table.name, headings, columns, indices[0])


def get_table_records(table: SequenceTable, id_column: str | None = None) -> Iterator[RawRecord]:
    """Return the raw record of each row. Without an id column, the ids are the row numbers from 1."""
    sequences = table.columns[table.sequence_index]
    id_index = _select_id_column(table, id_column)
    ids = map(str, range(1, len(sequences) + 1)) if id_index is None else table.columns[id_index]
    descriptions = next(
        (
            cells
            for heading, cells in zip(table.headings, table.columns, strict=True)
            if heading.casefold() in _DESCRIPTION_HEADINGS
        ),
        [""] * len(sequences),
    )
    for identifier, description, text in zip(ids, descriptions, sequences, strict=True):
        yield " ".join(f"{identifier.removeprefix('>') or 'unnamed'} {description}".split()), text


def get_table_families(table: SequenceTable, id_column: str | None, family_column: str | None) -> tuple[str, ...]:
    """Return the family cell of each row, and log the columns in use."""
    id_index = _select_id_column(table, id_column)
    if family_column:
        family_index = find_column(table.headings, family_column, "family_column", table.name)
    else:
        candidates = {
            index: cells
            for index, cells in enumerate(table.columns)
            if index not in (id_index, table.sequence_index) and table.headings[index] and any(cells)
        }
        family_index = select_family_column(table.headings, candidates, table.name)
    id_source = "row numbers" if id_index is None else f"column {table.headings[id_index] or 1!r}"
    log.info(f"{table.name}: ids from {id_source}, families from column {table.headings[family_index]!r}")
    return table.columns[family_index]


def _find_header_row(table: Table) -> int | None:
    return next((index for index, row in enumerate(table.rows[:10]) if any(map(SEQUENCE_HEADING.fullmatch, row))), None)


def _select_id_column(table: SequenceTable, id_column: str | None) -> int | None:
    if id_column:
        return find_column(table.headings, id_column, "id_column", table.name)
    headings = table.headings
    indices = [index for index, heading in enumerate(headings) if heading.casefold() == "id"]
    indices += [index for index, heading in enumerate(headings) if ID_HEADING.fullmatch(heading)]
    # Beside the sequences and the families, a first column of distinct values contains the ids.
    if table.sequence_index and not is_family_heading(headings[0]):
        indices += [0] if len(set(table.columns[0])) == len(table.columns[0]) else []
    return next(iter(indices), None)
