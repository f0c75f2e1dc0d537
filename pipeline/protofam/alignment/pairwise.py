"""Pairwise alignment with parasail: exact scores of any magnitude, and tracebacks."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import parasail

from protofam.alignment.scoring import Scoring

# A traceback needs several bytes per cell, so larger alignments use divide and conquer.
MAX_TRACEBACK_CELLS = 1 << 24


@dataclass(frozen=True)
class Alignment:
    """A local alignment as two gapped rows. Coordinates are 0-based and half-open."""

    score: int
    query_start: int
    target_start: int
    query_row: str
    target_row: str

    @property
    def query_end(self) -> int:
        return self.query_start + len(self.query_row) - self.query_row.count("-")

    @property
    def target_end(self) -> int:
        return self.target_start + len(self.target_row) - self.target_row.count("-")

    @property
    def matches(self) -> int:
        return sum(map(str.__eq__, self.query_row, self.target_row, strict=True))


def _select_vectorization(scoring: Scoring) -> str:
    # The striped kernels are faster, but miss some gaps when gap_open is 0.
    return "striped" if scoring.gap_open else "scan"


def _iter_results(query: str, targets: Iterable[str], scoring: Scoring) -> Iterable[Any]:
    @cache
    def get_profile(bits: int) -> Any:
        return getattr(parasail, f"profile_create_{bits}")(query, scoring.parasail_matrix)

    kernels = {bits: getattr(parasail, f"sw_{_select_vectorization(scoring)}_profile_{bits}") for bits in (16, 32)}
    gaps = scoring.parasail_gaps
    for target in targets:
        result = kernels[16](get_profile(16), target, *gaps)
        yield kernels[32](get_profile(32), target, *gaps) if result.saturated else result


def compute_scores(query: str, targets: Iterable[str], scoring: Scoring) -> list[int]:
    """Return the Smith-Waterman score of `query` against each target, in 32 bits where 16 saturate."""
    return [result.score for result in _iter_results(query, targets, scoring)]


def compute_local_alignment(
    query: str, target: str, scoring: Scoring, max_cells: int = MAX_TRACEBACK_CELLS
) -> Alignment:
    """Return the optimal local alignment, or an empty one. Past `max_cells`, it is found by divide and conquer."""
    for trace in (
        (parasail.sw_trace_scan_16, parasail.sw_trace_scan_32) if len(query) * len(target) <= max_cells else ()
    ):
        result = trace(query, target, *scoring.parasail_gaps, scoring.parasail_matrix)
        if not result.saturated:
            if result.score <= 0:
                return Alignment(0, 0, 0, "", "")
            query_row, target_row = result.traceback.query, result.traceback.ref
            query_start = result.end_query + 1 - len(query_row) + query_row.count("-")
            target_start = result.end_ref + 1 - len(target_row) + target_row.count("-")
            return Alignment(result.score, query_start, target_start, query_row, target_row)
    (forward,) = _iter_results(query, [target], scoring)
    if forward.score <= 0:
        return Alignment(0, 0, 0, "", "")
    query, target = query[: forward.end_query + 1], target[: forward.end_ref + 1]
    (backward,) = _iter_results(query[::-1], [target[::-1]], scoring)
    query_start, target_start = len(query) - 1 - backward.end_query, len(target) - 1 - backward.end_ref
    rows = _align_globally(query[query_start:], target[target_start:], scoring)
    return Alignment(forward.score, query_start, target_start, *rows)


def _align_globally(query: str, target: str, scoring: Scoring) -> tuple[str, str]:
    """Return the gapped rows by Hirschberg's algorithm. A gap across a split is opened twice, which may shift it."""
    costs = (*scoring.parasail_gaps, scoring.parasail_matrix)
    if len(query) * len(target) <= MAX_TRACEBACK_CELLS // 4:
        traced = parasail.nw_trace_scan_32(query, target, *costs)
        return traced.traceback.query, traced.traceback.ref
    midpoint = len(query) // 2
    head = parasail.nw_rowcol_scan_32(query[:midpoint], target, *costs)
    tail = parasail.nw_rowcol_scan_32(query[midpoint:][::-1], target[::-1], *costs)
    split = 1 + int(np.argmax(head.score_row[:-1] + tail.score_row[-2::-1]))
    first = _align_globally(query[:midpoint], target[:split], scoring)
    second = _align_globally(query[midpoint:], target[split:], scoring)
    return first[0] + second[0], first[1] + second[1]
