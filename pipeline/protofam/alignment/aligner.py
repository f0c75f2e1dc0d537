"""Multithreaded score matrices and alignments. Both engines give identical results."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from protofam.alignment import lanes, pairwise, planning
from protofam.alignment.cache import NOT_ALIGNED, AlignmentCache
from protofam.alignment.pairs import HIT, MAX_SCORE, MAX_TRACEBACK_CELLS, StripedModels
from protofam.alignment.planning import SequenceBlock
from protofam.alignment.scoring import Scoring
from protofam.arrays import BoolArray, IntArray, RecordArray, StringArray, group_indices
from protofam.parallel import map_in_threads
from protofam.sequences.packed import PackedSequences
from protofam.settings import ExecutionConfig

# Callers request at most this many pairs at once, because a request allocates several arrays of that size.
MAX_BATCH_PAIRS = 1 << 24
# A symmetric matrix is split into bands; only their diagonal blocks are computed twice.
BAND_COUNT = 32
MIN_BAND_ROWS = 16


def build_upper_block_mask(size: int) -> BoolArray:
    """Return the block upper triangle (size, size), whose rectangles fill the vector lanes."""
    bands = np.arange(size) // max(MIN_BAND_ROWS, -(-size // BAND_COUNT))
    return bands[:, None] <= bands


@dataclass
class Aligner:
    """Computes Smith-Waterman scores and alignments of normalized sequences.

    Attributes:
        threads: The number of worker threads; None uses all cores.
        engine: "auto" uses the kernels, and parasail where they overflow; "parasail" uses it alone.
        on_progress: Called with the completed and the total cell count of the current pass.
        aligned_count: The number of pairs scored so far.
        cached_count: The number of pairs read from `cache` so far.
    """

    scoring: Scoring = field(default_factory=Scoring)
    threads: int | None = None
    engine: str = ExecutionConfig.engine
    cache: AlignmentCache | None = None
    on_progress: Callable[[int, int], None] = lambda completed, total: None
    aligned_count: int = 0
    cached_count: int = 0

    @classmethod
    def from_config(cls, scoring: Scoring, config: ExecutionConfig, cache: AlignmentCache | None = None) -> Self:
        return cls(scoring, config.threads, config.engine, cache)

    def compute_scores(self, rows: StringArray, columns: StringArray, pair_mask: BoolArray | None = None) -> IntArray:
        """Return the scores (rows, columns). Pairs outside `pair_mask` are NOT_ALIGNED."""
        if pair_mask is None:
            pair_mask = np.ones((len(rows), len(columns)), bool)
        if self.cache:
            scores = self.cache.get_scores(rows, columns)
            scores[~pair_mask] = NOT_ALIGNED
            missing_mask = pair_mask & (scores == NOT_ALIGNED)
        else:
            scores, missing_mask = np.full(pair_mask.shape, NOT_ALIGNED, np.int32), pair_mask
        missing_count = int(np.count_nonzero(missing_mask))
        self.aligned_count += missing_count
        self.cached_count += int(np.count_nonzero(pair_mask)) - missing_count
        if missing_count:
            self._fill_scores(scores, SequenceBlock.create(rows), SequenceBlock.create(columns), missing_mask)
            scores[~pair_mask] = NOT_ALIGNED  # A task's rectangle may include pairs outside the mask.
            if self.cache:
                self.cache.put_scores(rows, columns, np.where(missing_mask, scores, NOT_ALIGNED))
        return scores

    def compute_symmetric_scores(self, sequences: StringArray) -> IntArray:
        """Return the all-against-all scores, aligning about half of the pairs."""
        scores = self.compute_scores(sequences, sequences, build_upper_block_mask(len(sequences)))
        mirrored: IntArray = np.maximum(scores, scores.T)
        return mirrored

    def compute_self_scores(self, sequences: StringArray) -> IntArray:
        """Return the score of each sequence against itself."""
        packed, indices = PackedSequences.from_strings(sequences), np.arange(len(sequences))
        return replace(self).score_pairs(packed, packed, indices, indices)  # The copy leaves `aligned_count` alone.

    def score_pairs(
        self, queries: PackedSequences, targets: PackedSequences, query_indices: IntArray, target_indices: IntArray
    ) -> IntArray:
        """Return the score of each pair (query_indices[i], target_indices[i]), on the calling thread."""
        self.aligned_count += len(query_indices)
        scores: IntArray = np.full(len(query_indices), MAX_SCORE, np.int32)
        if self.engine == "auto":
            scores = self._stripe(queries).score_pairs(targets, query_indices, target_indices)
        pending = np.flatnonzero(self._is_inexact(scores, queries.lengths[query_indices]))
        for pairs in (pending[group] for group in group_indices(query_indices[pending])):
            query, strings = queries.get_string(query_indices[pairs[0]]), map(targets.get_string, target_indices[pairs])
            scores[pairs] = pairwise.compute_scores(query, strings, self.scoring)
        return scores

    def trace_pairs(
        self, queries: PackedSequences, targets: PackedSequences, query_indices: IntArray, target_indices: IntArray
    ) -> RecordArray:
        """Align each pair with traceback on the calling thread, and return one `pairs.HIT` record per pair."""
        self.aligned_count += len(query_indices)
        hits, lengths = np.full(len(query_indices), MAX_SCORE, HIT), queries.lengths[query_indices]
        if self.engine == "auto":
            fits = lengths * targets.lengths[target_indices] <= MAX_TRACEBACK_CELLS
            hits[fits] = self._stripe(queries).trace_pairs(targets, query_indices[fits], target_indices[fits])[0]
        for pair in np.flatnonzero(self._is_inexact(hits["score"], lengths)):
            query, target = queries.get_string(query_indices[pair]), targets.get_string(target_indices[pair])
            alignment = pairwise.compute_local_alignment(query, target, self.scoring, MAX_TRACEBACK_CELLS)
            query_range = (alignment.query_start, alignment.query_end)
            target_range = (alignment.target_start, alignment.target_end)
            hits[pair] = (alignment.score, *query_range, *target_range, alignment.matches, len(alignment.query_row))
        return hits

    @cached_property
    def table(self) -> IntArray:
        """The substitution matrix in the form that the kernels read."""
        return np.ascontiguousarray(self.scoring.substitution_table, np.int8)

    def _stripe(self, queries: PackedSequences) -> StripedModels:
        return StripedModels(
            self.table, queries.starts, self.scoring.gap_open, self.scoring.gap_extend, queries.residues
        )

    def _is_inexact(self, scores: IntArray, query_lengths: IntArray) -> BoolArray:
        """The striped kernel saturates at MAX_SCORE, and caps the cost of a gap across lanes at half of that."""
        has_capped_costs = query_lengths * self.scoring.gap_extend > MAX_SCORE // 2
        return scores >= np.where(has_capped_costs, MAX_SCORE // 2, MAX_SCORE)

    def _fill_scores(self, scores: IntArray, rows: SequenceBlock, columns: SequenceBlock, pair_mask: BoolArray) -> None:
        """Compute in 8 bits, recompute overflows in 16 bits, and leave the remainder to parasail."""
        pending_mask = pair_mask
        if self.engine == "auto":
            for dtype in (np.int8, np.int16):
                self._run_tasks(scores, planning.plan_lane_tasks(rows, columns, pending_mask, self.scoring, dtype))
                pending_mask = pending_mask & (scores == lanes.get_overflow_score(dtype))
        self._run_tasks(scores, planning.plan_parasail_tasks(rows, columns, pending_mask, self.scoring))

    def _run_tasks(self, scores: IntArray, planned_tasks: Iterable[planning.Task]) -> None:
        tasks = sorted(planned_tasks, key=lambda task: -task.cell_count)
        completed, total = 0, sum(task.cell_count for task in tasks)
        results = map_in_threads(lambda task: task.compute_scores(), tasks, self.threads)
        for task, task_scores in zip(tasks, results, strict=True):
            scores[task.rows.indices[:, None], task.columns.indices] = task_scores
            completed += task.cell_count
            self.on_progress(completed, total)
