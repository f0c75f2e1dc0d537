"""Partitions the requested pairs of a score matrix into tasks, each for the engine with the lower estimated cost."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from protofam.alignment import lanes, pairwise
from protofam.alignment.scoring import Scoring
from protofam.arrays import BoolArray, IntArray, StringArray, get_lengths, group_indices
from protofam.native.target import count_lanes

# Costs are counted in the kernel's vector steps; one step computes one cell per lane.
PARASAIL_CELLS_PER_STEP = 6
PARASAIL_CALL_STEPS = 8_000
PROFILE_STEPS_PER_COLUMN = 400
LANE_CALL_STEPS = 100_000
# About 0.1 s: long enough to amortize a task's setup, short enough to balance the threads.
STEPS_PER_TASK = 1 << 27
# Above this density, aligning the full rectangle is cheaper than partitioning the mask.
MIN_DENSE_FRACTION = 0.85


@dataclass(frozen=True)
class SequenceBlock:
    """A subset of the rows or columns of a score matrix: sequences, their lengths and their matrix indices."""

    sequences: StringArray
    lengths: IntArray
    indices: IntArray

    @classmethod
    def create(cls, sequences: StringArray) -> SequenceBlock:
        return cls(sequences, get_lengths(sequences), np.arange(len(sequences)))

    def __getitem__(self, selection: IntArray | BoolArray | slice) -> SequenceBlock:
        return SequenceBlock(self.sequences[selection], self.lengths[selection], self.indices[selection])

    @property
    def residue_count(self) -> int:
        return int(self.lengths.sum())


@dataclass(frozen=True)
class Task:
    """A rectangle of the score matrix, and the function that computes it."""

    rows: SequenceBlock
    columns: SequenceBlock
    compute_scores: Callable[[], IntArray]

    @property
    def cell_count(self) -> int:
        return self.rows.residue_count * self.columns.residue_count


def plan_parasail_tasks(
    rows: SequenceBlock, columns: SequenceBlock, pair_mask: BoolArray, scoring: Scoring
) -> Iterator[Task]:
    """Yield one task per row of `pair_mask` that has a requested pair."""

    def compute_scores(query: str, targets: StringArray) -> IntArray:
        return np.array([pairwise.compute_scores(query, targets, scoring)])

    for row in np.flatnonzero(pair_mask.any(axis=1)):
        targets = columns[pair_mask[row]]
        yield Task(rows[row : row + 1], targets, partial(compute_scores, rows.sequences[row], targets.sequences))


def plan_lane_tasks(
    rows: SequenceBlock, columns: SequenceBlock, pair_mask: BoolArray, scoring: Scoring, dtype: type[np.signedinteger]
) -> Iterator[Task]:
    """Cover `pair_mask` with rectangles for lanes of `dtype`. Those that would underuse the lanes go to parasail."""
    lane_count = count_lanes(dtype)
    transposed_mask = np.ascontiguousarray(pair_mask.T)
    for group in _group_columns(pair_mask, transposed_mask, exact=dtype is np.int8):
        block_mask = transposed_mask[group].T
        used = block_mask.any(axis=1)
        row_block, column_block, block_mask = rows[used], columns[group], block_mask[used]
        cells = sum(int(row_block.lengths[block_mask[:, column]].sum()) * length
                    for column, length in enumerate(column_block.lengths[:256].tolist()))  # fmt: skip
        parasail_steps = cells * max(1, len(group) / 256) / PARASAIL_CELLS_PER_STEP
        parasail_steps += np.count_nonzero(block_mask) * PARASAIL_CALL_STEPS
        if parasail_steps < min(
            _estimate_lane_steps(row_block, column_block, lane_count),
            _estimate_lane_steps(column_block, row_block, lane_count),
        ):
            yield from plan_parasail_tasks(row_block, column_block, block_mask, scoring)
        else:
            yield from _plan_rectangle_tasks(row_block, column_block, scoring, dtype)


def _group_columns(pair_mask: BoolArray, transposed_mask: BoolArray, exact: bool) -> list[IntArray]:
    """Group the columns by identical row mask if `exact`, and otherwise (for overflows) by a shared homologue."""
    used = np.flatnonzero(pair_mask.any(axis=0))
    if not len(used):
        return []
    if np.count_nonzero(pair_mask) >= MIN_DENSE_FRACTION * len(used) * np.count_nonzero(pair_mask.any(axis=1)):
        return [used]
    if exact:
        patterns = np.packbits(transposed_mask, axis=1)
        keys = patterns.view(f"S{patterns.shape[1]}").ravel()
    else:
        keys = pair_mask.argmax(axis=1)[transposed_mask.argmax(axis=1)]
    return [used[group] for group in group_indices(keys[used])]


def _estimate_lane_steps(queries: SequenceBlock, targets: SequenceBlock, lane_count: int) -> float:
    columns = max(targets.residue_count / lane_count, int(targets.lengths.max()))
    return float(columns * (queries.residue_count + PROFILE_STEPS_PER_COLUMN) + LANE_CALL_STEPS)


def _plan_rectangle_tasks(
    rows: SequenceBlock, columns: SequenceBlock, scoring: Scoring, dtype: type[np.signedinteger]
) -> Iterator[Task]:
    lane_count = count_lanes(dtype)
    is_transposed = _estimate_lane_steps(columns, rows, lane_count) < _estimate_lane_steps(rows, columns, lane_count)
    queries, targets = (columns, rows) if is_transposed else (rows, columns)
    is_long = targets.lengths > 1.2 * targets.residue_count / lane_count
    if is_long.any() and 2 * targets[is_long].residue_count < targets.residue_count:
        # A few very long targets would leave the other lanes idle, so they are packed separately.
        for part in (targets[is_long], targets[~is_long]):
            blocks = (part, queries) if is_transposed else (queries, part)
            yield from _plan_rectangle_tasks(*blocks, scoring, dtype)
        return

    def compute_scores(query_block: SequenceBlock, packed: SequenceBlock, batch: lanes.LaneBatch) -> IntArray:
        scores = lanes.compute_batch_scores(query_block.sequences, packed.sequences, batch, scoring, dtype)
        return scores.T if is_transposed else scores

    for batch in lanes.pack_targets(targets.lengths, lane_count):
        packed = targets[batch.target_indices]
        residues_per_task = max(STEPS_PER_TASK // batch.column_count, 50 * PROFILE_STEPS_PER_COLUMN)
        for chunk in group_indices(np.cumsum(queries.lengths) // residues_per_task):
            query_block = queries[chunk]
            yield Task(
                *((packed, query_block) if is_transposed else (query_block, packed)),
                partial(compute_scores, query_block, packed, batch),
            )
