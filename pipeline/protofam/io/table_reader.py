"""Reads delimited text, Excel workbooks and DataFrames as tables of text cells."""

import csv
import unicodedata
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO
from itertools import zip_longest
from pathlib import Path
from typing import Any

lazy import openpyxl
lazy import pandas as pd
lazy from ftfy import guess_bytes

from protofam.errors import InputError
from protofam.io.streams import read_byte_blocks

# A cell may contain a sequence, or all members of a family.
csv.field_size_limit(1 << 30)


@dataclass(frozen=True)
class Table:
    """The non-empty rows of a file or sheet, including any title and header rows.

    Attributes:
        name: The file, and the sheet of a workbook, for messages.
        rows: Cells without surrounding white space. Rows may differ in length.
        row_numbers: The 1-based line or row number of each row.
        sheet_name: Empty for a text file.
    """

    name: str
    rows: list[list[str]]
    row_numbers: list[int]
    sheet_name: str = ""

    @cached_property
    def columns(self) -> list[tuple[str, ...]]:
        """The transposed rows, padded with empty cells."""
        return list(zip_longest(*self.rows, fillvalue=""))


def read_tables(path: Path, score_table: Callable[[Table], float]) -> list[Table]:
    """Read each sheet of a workbook, or the one table of a text file; see `parse_tables`."""
    return parse_tables(b"".join(read_byte_blocks(path)), str(path), score_table)


def parse_tables(content: bytes, name: str, score_table: Callable[[Table], float]) -> list[Table]:
    """Parse a workbook or delimited text.

    Args:
        content: The decompressed file.
        name: The file name for messages.
        score_table: Chooses between comma, semicolon and space, for text that is not tab-separated.

    Raises:
        InputError: `content` is empty, binary or corrupt.
    """
    if content.startswith(b"PK\x03\x04"):
        return _parse_workbook(content, name)
    try:
        text = unicodedata.normalize("NFC", guess_bytes(content)[0]).replace("\ufeff", "")
    except UnicodeError as error:
        raise InputError(f"{name} is truncated or corrupt ({error}): save it again as UTF-8") from error
    if "\0" in text or not text.strip():
        cause = "not text: it contains NUL bytes, as .xls files do" if "\0" in text else "empty"
        raise InputError(f"{name} is {cause}: give a TSV, CSV or .xlsx table")
    lines = text.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ").split("\n")
    sample = [stripped for line in lines[:1000] if (stripped := line.strip()) and not stripped.startswith("##")]
    is_tab_separated = 2 * sum("\t" in line for line in sample) > len(sample)
    separators = ["\t"] if is_tab_separated else [separator for separator in "\t,; " if separator in text] or ["\t"]
    # The first lines decide, unless they give no evidence.
    for scored_lines in (lines[:2000], lines) if len(separators) > 1 else ():
        scores = [score_table(_build_table(name, _split_lines(scored_lines, separator))) for separator in separators]
        if max(scores):
            separators = [separators[scores.index(max(scores))]]
            break
    return [_build_table(name, _split_lines(lines, separators[0]))]


def convert_data_frame(frame: pd.DataFrame, name: str) -> Table:
    """Convert `frame` to a table with a header row. An index other than row numbers is the first column."""
    if frame.index.name is not None or not pd.api.types.is_integer_dtype(frame.index):
        index_names = [level or "" for level in frame.index.names]
        frame = frame.reset_index(names=index_names, allow_duplicates=True)
    cells: Iterable[Any] = frame.astype(object).where(frame.notna(), None).itertuples(index=False, name=None)
    return _build_table(name, enumerate([format_cell(cell) for cell in row] for row in [frame.columns, *cells]))


def format_cell(value: object) -> str:
    """Return the text of a typed cell. Whole numbers have no decimal point, and None is empty."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    text = value.decode(errors="replace") if isinstance(value, bytes) else str(getattr(value, "seq", value))
    return "" if value is None else unicodedata.normalize("NFC", text).replace("\xa0", " ")


def _build_table(name: str, numbered_rows: Iterable[tuple[int, Sequence[str]]], sheet_name: str = "") -> Table:
    table = Table(name, [], [], sheet_name)
    for row_number, cells in numbered_rows:
        if any(row := list(map(str.strip, cells))):
            table.rows.append(row)
            table.row_numbers.append(row_number)
    return table


def _split_lines(lines: list[str], separator: str) -> list[tuple[int, list[str]]]:
    """Parse as CSV if the quoting is consistent. Otherwise each line is one row, so a stray quote loses none."""
    if separator == " ":
        lines = [line.replace("\t", " ").strip() for line in lines]
    options: dict[str, Any] = {"delimiter": separator, "skipinitialspace": separator != "\t", "strict": True}
    reader = csv.reader((line + "\n" for line in lines), **options)
    try:
        rows = [(reader.line_num, row) for row in reader]
        if len(rows) == len(lines) or not any(_contains_rows(row, separator) for _, row in rows):
            return rows
    except csv.Error:
        pass
    return [(number, _split_line(line, options)) for number, line in enumerate(lines, 1)]


def _contains_rows(row: list[str], separator: str) -> bool:
    """Return whether a quoted cell has a further line with as many separators as a row."""
    return any(line.count(separator) >= max(1, len(row) - 1) for cell in row for line in cell.split("\n")[1:])


def _split_line(line: str, options: dict[str, Any]) -> list[str]:
    # R's write.table escapes a quote with a backslash.
    for escape_character in (None, "\\") if '"' in line else ():
        try:
            return next(csv.reader([line], escapechar=escape_character, **options))
        except csv.Error:
            continue
    return next(csv.reader([line], quoting=csv.QUOTE_NONE, **options))


def _parse_workbook(content: bytes, name: str) -> list[Table]:
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # About unsupported styles.
            workbook = openpyxl.load_workbook(BytesIO(content), data_only=True)
    except Exception as error:  # openpyxl propagates zip, XML and validation errors of many types.
        raise InputError(
            f"{name} is a zip archive or a corrupt .xlsx workbook ({error}): extract it, or save it again as .xlsx"
        ) from error
    tables = []
    for sheet in workbook.worksheets:
        rows = [[format_cell(value) for value in row] for row in sheet.iter_rows(values_only=True)]
        # Only the first cell of a merged range stores the value. A horizontal range is a title.
        for merged in sheet.merged_cells.ranges:
            for row in rows[merged.min_row : merged.max_row]:
                row[merged.min_col - 1] = rows[merged.min_row - 1][merged.min_col - 1]
        tables.append(_build_table(f"{name}, sheet {sheet.title}", enumerate(rows, 1), sheet.title))
    return [table for table in tables if table.rows] or tables[:1]
