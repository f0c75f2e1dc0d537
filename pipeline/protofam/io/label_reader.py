"""Reads the families of sequence ids from a table. The ids show which columns and rows contain them."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from protofam.errors import InputError, format_truncated_list, log, warn_about
from protofam.io.columns import ID_HEADING, find_column, is_family_heading, is_row_number_column, select_family_column
from protofam.io.table_reader import Table, read_tables
from protofam.sequences.identifiers import IdentifierIndex

_MAX_HEADER_ROW = 50
_LIST_SEPARATOR = re.compile(r"[,;\s]+")
_MISSING_VALUE = re.compile(
    r"|[-–?.]+|NA|na|<NA>|\\N|#[A-Z/0]+[!?]?|(?i:n/a|nan|null|none|unknown|unassigned|unclassified)"
)


class Labels(NamedTuple):
    """The result of a join.

    Attributes:
        pairs: (sequence id, family). An id may have several families.
        unmatched_cells: The ids in the table that match no sequence.
    """

    pairs: list[tuple[str, str]]
    unmatched_cells: list[str]


class _Layout(NamedTuple):
    """The (id cell, family cell) rows of one table, and how they were found."""

    rows: list[tuple[str, str]]
    description: str
    has_family_heading: bool


def read_labels(
    path: Path, ids: Iterable[str], id_column: str | None = None, family_column: str | None = None
) -> Labels:
    """Read a label table or workbook, and join it to `ids`; see `join_labels`."""
    index = IdentifierIndex(ids)

    def score_table(table: Table) -> float:
        """Count the matching rows that have a second cell, and prefer cells that equal an id."""
        columns = Table("", [row for row in table.rows if sum(map(bool, row)) > 1], []).columns
        return max((len(index.find_ids(cells)) + len(index.ids.keys() & cells) for cells in columns), default=0)

    return join_labels(read_tables(path, score_table), index, id_column, family_column)


def join_labels(
    tables: list[Table], index: IdentifierIndex, id_column: str | None = None, family_column: str | None = None
) -> Labels:
    """Join the sheets of a label table to the sequence ids, and log the columns in use.

    A table has a row per protein, or a row per family with lists of ids (Orthogroups.tsv). A sheet that
    has only ids is one family. Missing values such as NA are not families.

    Raises:
        InputError: No id matches, or the family column is missing or ambiguous.
    """
    layouts, errors = {}, {}
    for table in tables:
        try:
            layouts[table.name] = _parse_layout(table, index, id_column, family_column, len(tables) > 1)
        except InputError as error:
            errors[table.name] = error
    if not layouts:
        raise next((error for error in errors.values() if not isinstance(error, _NoMatchError)), errors[tables[0].name])
    layouts = {name: layout for name, layout in layouts.items() if layout.has_family_heading} or layouts
    warn_about("skipped sheets without labels", (table.name for table in tables if table.name not in layouts))
    for name, layout in layouts.items():
        log.info(f"{name}: {layout.description}")
    rows = remove_missing_labels([row for layout in layouts.values() for row in layout.rows], tables[0].name)
    # An id that has a row of its own takes no label from a row for another version of it.
    exact_ids = index.ids.keys() & (cell for cell, _ in rows)
    labels = Labels([], [])
    for cell, family in rows:
        if cell in exact_ids:
            labels.pairs.append((cell, family))
        elif (identifier := index.find_id(cell)) and identifier not in exact_ids:
            labels.pairs.append((identifier, family))
        else:
            labels.unmatched_cells.append(cell)
    return labels


def remove_missing_labels[Key](rows: list[tuple[Key, str]], table_name: str) -> list[tuple[Key, str]]:
    """Remove the (key, family) rows whose family is empty or a missing value, and warn about the latter."""
    families = {family for _, family in rows}
    missing_values = set(filter(_MISSING_VALUE.fullmatch, families))
    if "HA" in families:  # Beside haemagglutinin, NA is influenza neuraminidase.
        missing_values.discard("NA")
    warn_about(f"{table_name}: missing values that are not read as families", sorted(missing_values - {""}))
    return [row for row in rows if row[1] not in missing_values]


class _NoMatchError(InputError):
    """No cell of a table refers to a sequence."""


def _parse_layout(
    table: Table, index: IdentifierIndex, id_column: str | None, family_column: str | None, is_sheet: bool
) -> _Layout:
    matches = _match_columns(table, index)
    headings, first_row = _find_header(table, index, matches, {id_column, family_column} - {None})
    columns = {number: cells for number, column in enumerate(table.columns) if any(cells := column[first_row:])}
    if id_column:
        id_index = find_column(headings, id_column, "id_column", table.name)
        id_indices = [id_index] if index.find_ids(columns.get(id_index, ())) else []
    else:
        id_indices = _select_id_columns(headings, columns, matches, index)
    if not id_indices:
        cells = columns.get(id_index, ()) if id_column else table.columns[0] if table.rows else ()
        raise _NoMatchError(
            f"no label in {table.name} matches a sequence: the table has {format_truncated_list(cells, 3) or 'none'}, "
            f"but the ids are {format_truncated_list(index.ids, 3)}. Use the first word of each FASTA header as the id"
        )
    is_wide = len(id_indices) > 1 or _has_id_lists(columns[id_indices[0]], index)
    candidates = {
        number: cells
        for number, cells in columns.items()
        if number not in id_indices and not _is_exported_index(number, headings, cells)
    }

    def describe(number: int) -> str:
        return repr(headings[number]) if headings[number] else str(number + 1)

    id_description = f"ids from column {format_truncated_list(map(describe, id_indices))}"
    if is_sheet and not candidates and not family_column:
        rows = [(cell, table.sheet_name) for cell in columns[id_indices[0]]]
        return _Layout(rows, f"{id_description}, family from the sheet name", False)
    if family_column:
        family_index = find_column(headings, family_column, "family_column", table.name)
    elif is_wide and 0 in candidates and not any(is_family_heading(headings[number]) for number in candidates):
        family_index = 0
    else:
        _check_row_widths(table, headings, first_row)
        family_index = select_family_column(headings, candidates, table.name)
    families = table.columns[family_index][first_row:]
    for row_number, family in zip(table.row_numbers[first_row:], families, strict=True):
        if "\n" in family or "\t" in family:
            raise InputError(
                f"{table.name}, row {row_number}: the family {family[:40]!r} has a line break or tab; remove it"
            )
    rows = [row for number in id_indices for row in zip(columns[number], families, strict=True) if row[0]]
    if is_wide:  # Orthogroups.txt ends the family with a colon.
        rows = [(item, family.removesuffix(":")) for cell, family in rows for item in _split_lists([cell])]
    description = f"{id_description}, families from column {describe(family_index)}"
    return _Layout(rows, description, bool(family_column) or is_family_heading(headings[family_index]))


def _match_columns(table: Table, index: IdentifierIndex) -> list[set[str]]:
    """Return the ids that each column refers to. The slow inexact join runs only if it can matter."""
    exact_matches = [index.ids.keys() & set(cells) - {""} for cells in table.columns]
    if any(len(ids) == len(index.ids) for ids in exact_matches):
        return exact_matches
    matches = [index.find_ids(index.keys.intersection(cells)) for cells in table.columns]
    if 2 * max(map(len, matches), default=0) > min(len(index.ids), len(table.rows)):
        return matches
    return [index.find_ids(cells) for cells in table.columns]


def _find_header(
    table: Table, index: IdentifierIndex, matches: list[set[str]], named_headings: set[str | None]
) -> tuple[list[str], int]:
    """Return a heading for each column (empty without a header row), and the index of the first data row."""
    width = len(table.columns)
    id_index = max(range(width), key=lambda number: len(matches[number]), default=0)
    leading_rows = []
    for row in table.rows[:_MAX_HEADER_ROW]:
        if len(row) > id_index and index.find_ids([row[id_index], *_split_lists(row[id_index : id_index + 1])]):
            break
        leading_rows.append(row)
    names = {str(heading).casefold() for heading in named_headings}

    def score_header(row: list[str]) -> int:
        has_named = any(cell.casefold() in names for cell in row)
        return 2 * has_named + any(map(ID_HEADING.fullmatch, row)) + any(map(is_family_heading, row))

    # A title has one cell, and so has R's header above row names and one column.
    scores = {number: score_header(row) + (sum(map(bool, row)) > 1) / 2 for number, row in enumerate(leading_rows)}
    number = max(scores, key=lambda number: (scores[number], number if scores[number] >= 1 else -number), default=0)
    if scores.get(number, 0) < 1 and not (scores.get(number) and _is_unknown_header(table, number)):
        return [""] * width, next((number for number, score in scores.items() if score), len(scores))
    headings, data_rows = table.rows[number], table.rows[number + 1 :]
    # R's write.table has no heading for the row names.
    is_short = all(len(row) == len(headings) + 1 for row in data_rows) and any(row[-1] for row in data_rows)
    if is_short and (matches[1] or not ID_HEADING.fullmatch(headings[0])):
        headings = ["", *headings]
    return headings + [""] * (width - len(headings)), number + 1


def _is_unknown_header(table: Table, row_index: int) -> bool:
    """Tell a header with unusual headings from a label without a sequence: no cell recurs in its column."""
    return all(
        cells.count(cell) == 1 for cell, cells in zip(table.rows[row_index], table.columns, strict=False) if cell
    )


def _select_id_columns(
    headings: list[str], columns: dict[int, tuple[str, ...]], matches: list[set[str]], index: IdentifierIndex
) -> list[int]:
    """Return the one id column, or all columns with members if the table has a row per family."""
    best_count = max(map(len, matches), default=0)
    candidates = [number for number in columns if matches[number] and 2 * len(matches[number]) >= best_count]
    if best_count < len(index.ids) and not any(ID_HEADING.fullmatch(headings[number]) for number in candidates):
        members = {
            number: ids
            for number, cells in columns.items()
            if not is_family_heading(headings[number]) and not is_row_number_column(cells)
            if (ids := index.find_ids(_split_lists(cells)))
        }
        if len(members) == len(columns):  # The families are named after representatives, in the first column.
            members.pop(0, None)
        if len(set().union(*members.values())) > best_count:
            return list(members)

    def rank_column(number: int) -> tuple[bool, ...]:
        """Numeric ids also match row numbers and numeric families, so headings come before match counts."""
        heading = headings[number]
        is_row_numbers = len(columns) > 2 and _is_exported_index(number, headings, columns[number])
        is_id, is_family = bool(ID_HEADING.fullmatch(heading)), is_family_heading(heading)
        return heading.casefold() == "id", is_id, not is_family, not is_row_numbers, len(matches[number]) == best_count

    return [max(candidates, key=rank_column)] if candidates else []


def _split_lists(cells: Iterable[str]) -> list[str]:
    return list(filter(None, chain.from_iterable(map(_LIST_SEPARATOR.split, dict.fromkeys(cells)))))


def _has_id_lists(cells: Sequence[str], index: IdentifierIndex) -> bool:
    lists = (_LIST_SEPARATOR.split(cell) for cell in cells if cell not in index.ids)
    return any(len(items) > 1 and len(index.find_ids(items)) > 1 for items in lists)


def _is_exported_index(number: int, headings: list[str], cells: Sequence[str]) -> bool:
    return number == 0 and len(headings) > 2 and headings[0] in ("", "Unnamed: 0") and is_row_number_column(cells)


def _check_row_widths(table: Table, headings: list[str], first_row: int) -> None:
    """An unquoted separator inside a name would shift or truncate the family."""
    header_width = max((number + 1 for number, heading in enumerate(headings) if heading), default=len(headings))
    for row_number, row in zip(table.row_numbers[first_row:], table.rows[first_row:], strict=True):
        if len(row) > header_width and any(row[header_width:]) and not table.sheet_name:
            raise InputError(
                f"{table.name}, row {row_number}: more cells than the header has; quote any name with a separator"
            )
