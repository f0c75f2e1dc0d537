"""The page's list of proteins, with their domains and alignments."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import product
from pathlib import Path
from typing import Any

from protofam.alignment.pairwise import MAX_TRACEBACK_CELLS, compute_local_alignment
from protofam.io.tsv import read_records
from protofam.report.budget import take_within_budget, truncate_text
from protofam.report.columns import parse_cell
from protofam.report.inputs import ModelOverview, Row
from protofam.report.selection import RankedRow
from protofam.report.summary import PredictionSummary
from protofam.sequences.alphabet import ALPHABET
from protofam.sequences.queries import Query

MAX_ALIGNMENTS = frozendict(assigned=1_000, related=400, ambiguous=100)
_ALIGNMENT_KILOBYTES = frozendict(assigned=750, related=280, ambiguous=70)
_ROW_KILOBYTES = frozendict(assigned=2_100, related=700, ambiguous=200, no_family=130, invalid=30)
# Bounds the time spent on long proteins: the mean number of dynamic programming cells per alignment.
_MEAN_CELLS_PER_ALIGNMENT = 400_000
_MAX_DOMAINS_PER_PROTEIN = 200
_FREE_TEXT_COLUMNS = ("description", "prediction_set", "note")

type ProteinKey = tuple[str, str]


def build_protein_data(
    summary: PredictionSummary, model: ModelOverview, queries: Iterable[Query], domains_path: Path | None
) -> dict[str, Any]:
    """Return the listed rows, by status and then from the most probable.

    Args:
        queries: One query per row of predictions.tsv, in the same order.

    Returns:
        `columns`; `rows` as [row index, cells, domains], where domains is None if they are unknown; `alignments` as
        [row index, query start, reference start, query row, reference row]; and the residue pairs that score above 0.
    """
    selected = {status: selector.select_rows() for status, selector in summary.selectors.items()}
    selected_rows = [row for rows in selected.values() for row in rows]
    columns = list(dict.fromkeys(column for row in selected_rows for column in row.cells))
    aligned_indices = {row.row_index for status, count in MAX_ALIGNMENTS.items() for row in selected[status][:count]}
    sequences, unique_keys = _scan_queries(queries, aligned_indices, {_get_key(row.cells) for row in selected_rows})
    domains = _read_domains(domains_path, unique_keys) if domains_path else {}
    entries, alignments = [], []
    for status, rows in selected.items():
        candidates = (
            [row.row_index, _encode_cells(row.cells, columns), domains.get(_get_key(row.cells))] for row in rows
        )
        listed = take_within_budget(candidates, _ROW_KILOBYTES[status])
        entries += [entry for _, entry in sorted(zip(rows, listed, strict=False))]
        if status in MAX_ALIGNMENTS:
            aligned_rows = rows[: min(len(listed), MAX_ALIGNMENTS[status])]
            max_cells = MAX_ALIGNMENTS[status] * _MEAN_CELLS_PER_ALIGNMENT
            alignments += take_within_budget(
                _iter_alignments(aligned_rows, sequences, model, max_cells), _ALIGNMENT_KILOBYTES[status]
            )
    scores = model.scoring.substitution_table.flat
    similar_pairs = [a + b for (a, b), score in zip(product(ALPHABET, repeat=2), scores, strict=True) if score > 0]
    return {"columns": columns, "rows": entries, "alignments": alignments, "similarPairs": similar_pairs}


def _get_key(row: Row) -> ProteinKey:
    return row["sample"], row["id"]


def _encode_cells(row: Row, columns: list[str]) -> list[str | float | None]:
    row = row | {column: truncate_text(row[column]) for column in _FREE_TEXT_COLUMNS}
    return [parse_cell(column, row.get(column, "")) for column in columns]


def _scan_queries(
    queries: Iterable[Query], row_indices: set[int], keys: set[ProteinKey]
) -> tuple[dict[int, str], set[ProteinKey]]:
    """Return the sequences at `row_indices`, and those `keys` that identify a single query."""
    sequences, key_counts = {}, Counter[ProteinKey]()
    for row_index, query in enumerate(queries):
        if row_index in row_indices:
            sequences[row_index] = query.residues
        if (key := (query.sample, query.id)) in keys:
            key_counts[key] += 1
    return sequences, {key for key, count in key_counts.items() if count == 1}


def _read_domains(path: Path, keys: set[ProteinKey]) -> dict[ProteinKey, list[list[str | float | None]]]:
    domains: dict[ProteinKey, list[list[str | float | None]]] = {key: [] for key in keys}
    for row in read_records(path):
        if (key := _get_key(row)) in keys and len(domains[key]) < _MAX_DOMAINS_PER_PROTEIN:
            domains[key].append([parse_cell(name, row[name]) for name in ("family", "start", "end", "evalue")])
    return domains


def _iter_alignments(
    rows: list[RankedRow], sequences: dict[int, str], model: ModelOverview, remaining_cells: int
) -> Iterator[list[int | str]]:
    for _, row_index, cells in rows:
        query = sequences[row_index]
        reference = model.get_reference_sequence(cells["best_family"], cells["nearest_reference"])
        if reference and 0 < (cell_count := len(query) * len(reference)) <= min(remaining_cells, MAX_TRACEBACK_CELLS):
            remaining_cells -= cell_count
            alignment = compute_local_alignment(query, reference, model.scoring)
            starts = alignment.query_start + 1, alignment.target_start + 1
            yield [row_index, *starts, alignment.query_row, alignment.target_row]
