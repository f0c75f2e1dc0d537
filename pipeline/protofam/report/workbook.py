"""Writes results.xlsx. Text cells are typed as text, so a spreadsheet evaluates and converts none of them."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import xlsxwriter

from protofam.io.atomic import open_atomic
from protofam.io.tsv import read_count_rows, read_header, read_records
from protofam.report.columns import parse_cell
from protofam.report.inputs import ResultTables
from protofam.report.summary import SAMPLE_COLUMNS, PredictionSummary

# Excel's limits. The row limit excludes the header, and the cell limit is in UTF-16 code units.
MAX_ROWS = 1_048_575
MAX_COLUMNS = 16_384
MAX_CELL_LENGTH = 32_767
_WIDE_COLUMNS = frozenset(
    ["sample", "id", "family", "best_family", "label", "ancestor", "description", "nearest_reference", "note"]
)

type Cells = Sequence[str | float | None]


def write_workbook(path: Path, summary: PredictionSummary, tables: ResultTables, warnings: Sequence[str]) -> None:
    """Stream the calls and the counts into sheets. The sheet `notes` lists the omissions and the warnings."""
    options = {"constant_memory": True, "use_zip64": True}
    with open_atomic(path, "wb") as handle, xlsxwriter.Workbook(handle, options) as workbook:
        writer, status_counts = _SheetWriter(workbook), summary.count_statuses()
        writer.write_sheet("samples", "sample_summary.tsv", SAMPLE_COLUMNS, summary.list_sample_rows())
        writer.copy_table("calls", tables.predictions, {"assigned"})
        writer.copy_table("related_or_ambiguous", tables.predictions, {"related", "ambiguous"})
        writer.copy_counts("family_counts", tables.family_counts, key_count=1)
        if tables.level_counts:
            writer.copy_counts("level_counts", tables.level_counts, key_count=2)
        if tables.clusters:
            writer.copy_table("clusters", tables.clusters)
        notes = [
            f"Omitted: {status_counts['no_family']:,} no_family rows and {status_counts['invalid']:,} invalid rows. "
            "predictions.tsv has every row.",
            "Omitted: the rows of the count tables that are zero in every sample.",
            *(["Omitted: the domains. They are in domains.tsv."] if tables.domains else []),
            *writer.omissions,
            "expected_wrong is the sum of 1 − probability over a sample's calls.",
            *(f"Warning: {warning}" for warning in warnings),
        ]
        writer.write_sheet("notes", "provenance.json", ["note"], ([note] for note in notes), wide_width=140)


class _SheetWriter:
    """Writes sheets within Excel's limits, and records in `omissions` what exceeds them."""

    def __init__(self, workbook: Any) -> None:
        self.omissions: list[str] = []
        self._workbook = workbook
        self._text_format = workbook.add_format({"num_format": "@"})
        self._header_format = workbook.add_format({"num_format": "@", "bold": True, "bg_color": "#e8eef4"})

    def copy_table(self, name: str, path: Path, statuses: Collection[str] = ()) -> None:
        """Copy the rows of `statuses`, or all rows if that is empty."""
        records = (record for record in read_records(path) if not statuses or record["status"] in statuses)
        rows = ([parse_cell(column, text) for column, text in record.items()] for record in records)
        self.write_sheet(name, path.name, read_header(path), rows)

    def copy_counts(self, name: str, path: Path, key_count: int) -> None:
        rows: Iterator[Cells] = ([*keys, *counts] for keys, counts in read_count_rows(path, key_count) if any(counts))
        self.write_sheet(name, path.name, read_header(path), rows)

    def write_sheet(
        self, name: str, source_name: str, columns: Sequence[str], rows: Iterable[Cells], wide_width: int = 30
    ) -> None:
        sheet, row_iterator, last_row_index = self._workbook.add_worksheet(name), iter(rows), 0
        for column_index, column in enumerate(columns[:MAX_COLUMNS]):
            width = wide_width if column in _WIDE_COLUMNS else min(max(len(column) + 4, 11), 30)
            sheet.set_column(column_index, column_index, width)
        truncated_count = self._write_row(sheet, 0, columns, self._header_format)
        for last_row_index, cells in enumerate(islice(row_iterator, MAX_ROWS), 1):
            truncated_count += self._write_row(sheet, last_row_index, cells, self._text_format)
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, last_row_index, min(len(columns), MAX_COLUMNS) - 1)
        excess_counts = {
            f"rows beyond Excel's limit of {MAX_ROWS + 1:,}": sum(1 for _ in row_iterator),
            f"columns beyond Excel's limit of {MAX_COLUMNS:,}": len(columns[MAX_COLUMNS:]),
            f"cells' text beyond Excel's limit of {MAX_CELL_LENGTH:,} characters": truncated_count,
        }
        self.omissions += [
            f"Omitted from the sheet {name}: {count:,} {description}. {source_name} is complete."
            for description, count in excess_counts.items()
            if count
        ]

    def _write_row(self, sheet: Any, row_index: int, cells: Cells, text_format: Any) -> int:
        """Return the number of truncated cells."""
        truncated_count = 0
        for column_index, value in enumerate(cells[:MAX_COLUMNS]):
            if isinstance(value, int | float):
                sheet.write_number(row_index, column_index, value)
            elif value:
                text = value
                if 2 * len(value) > MAX_CELL_LENGTH:  # A character has one or two code units.
                    text = value.encode("utf-16-le")[: 2 * MAX_CELL_LENGTH].decode("utf-16-le", "ignore")
                    truncated_count += text != value
                sheet.write_string(row_index, column_index, text, text_format)
        return truncated_count
