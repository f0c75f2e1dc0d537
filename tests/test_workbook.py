import openpyxl
from report_scale import SyntheticRun

from protofam.report import workbook

TEXTS = ["=1+1", "SEPT2", "007", "1e5", "http://example.org", "<r><t>x</t></r>", "{=A1}", " padded "]


def build_workbook(directory, **cells):
    rows = [{"id": text, "status": "assigned", "best_family": text} for text in TEXTS]
    rows += [{"id": status, "status": status, "best_family": "SEPT2"} for status in ("related", "no_family")]
    rows = [{"sample": "=A1", "probability": 0.75, "evalue": 1e-200} | cells | row for row in rows]
    SyntheticRun(directory, ["=A1", "empty"], [*TEXTS, "absent"], rows.copy, ["skipped x.gb"]).write_reports()
    return openpyxl.load_workbook(directory / "results.xlsx")


def read_columns(sheet):
    return {header: cells for header, *cells in sheet.iter_cols(values_only=True)}


def test_text_stays_text_and_numbers_are_numbers(tmp_path):
    book = build_workbook(tmp_path)
    calls = read_columns(book["calls"])
    assert calls["id"] == calls["family"] == TEXTS and calls["evalue"] == [1e-200] * len(TEXTS)
    assert {cell.data_type for sheet in book for row in sheet for cell in row} == {"s", "n"}
    assert read_columns(book["family_counts"]) == {"family": TEXTS, "=A1": [1] * 8, "empty": [0] * 8}
    assert read_columns(book["samples"])["expected_wrong"] == [2, 0]
    assert read_columns(book["related_or_ambiguous"])["id"] == ["related"]
    notes = "\n".join(read_columns(book["notes"])["note"])
    assert "1 no_family rows" in notes and "skipped x.gb" in notes and "limit" not in notes


def test_notes_state_what_exceeds_the_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "MAX_ROWS", 7)
    monkeypatch.setattr(workbook, "MAX_COLUMNS", 20)
    book = build_workbook(tmp_path, description="🧬" * 20_000)
    assert read_columns(book["calls"])["description"] == ["🧬" * 16_383] * 7
    notes = "\n".join(read_columns(book["notes"])["note"])
    assert all(f"sheet calls: {excess}" in notes for excess in ("1 rows", "7 columns", "7 cells"))
