"""Smith-Waterman alignment of arbitrary lists of pairs with the striped kernel."""

from dataclasses import dataclass, field

import numpy as np

from protofam.arrays import AnyArray, IntArray, RecordArray, compute_starts
from protofam.native.loader import call_kernel
from protofam.native.target import allocate_vectors, count_lanes
from protofam.sequences.packed import PackedSequences

# The kernel saturates at this score.
MAX_SCORE = (1 << 16) - 1
# A traceback stores two bytes per cell.
MAX_TRACEBACK_CELLS = 1 << 28
GAP = 255

# Coordinates are 0-based and half-open; `length` counts the columns of the alignment.
HIT = np.dtype([
    (name, np.int32)
    for name in ("score", "query_start", "query_end", "target_start", "target_end", "identities", "length")
])  # fmt: skip


@dataclass(frozen=True)
class StripedModels:
    """The striped side of the pairs: profiles, or sequences with a substitution matrix.

    Model i has the positions `starts[i]:starts[i + 1]`. The int8 scores of position p are `table[residues[p]]`, or
    `table[p]` if `residues` is empty. A gap of length k costs `gap_open + k * gap_extend`.
    """

    table: IntArray
    starts: IntArray
    gap_open: int
    gap_extend: int
    residues: IntArray = field(default_factory=lambda: np.empty(0, np.uint8))

    def score_pairs(self, targets: PackedSequences, model_indices: IntArray, target_indices: IntArray) -> IntArray:
        """Return the score of each model `model_indices[i]` against the target `target_indices[i]`."""
        order, scores = np.argsort(model_indices, kind="stable"), np.empty(len(model_indices), np.int32)
        self._call("striped.score_pairs", targets, model_indices[order], target_indices[order], 1, scores)
        scores[order] = scores.copy()
        return scores

    def trace_pairs(
        self, targets: PackedSequences, model_indices: IntArray, target_indices: IntArray, with_rows: bool = False
    ) -> tuple[RecordArray, IntArray]:
        """Return one HIT per pair, in which the model is the query, and the rows of a multiple alignment.

        With `with_rows`, the row of each pair in turn holds the target's residue at each model position, or GAP.
        """
        order, hits = (
            np.argsort(model_indices, kind="stable"),
            np.empty((len(model_indices), HIT.itemsize // 4), np.int32),
        )
        row_starts = compute_starts((self.starts[model_indices + 1] - self.starts[model_indices]) * with_rows)
        rows = np.full(row_starts[-1], GAP, np.uint8)
        models, indices = model_indices[order], target_indices[order]
        column_counts = targets.lengths[indices] + 1
        self._call("traceback.trace_pairs", targets, models, indices, column_counts, hits, rows, row_starts[order])
        hits[order] = hits.copy()
        return hits.view(HIT)[:, 0], rows

    def _call(
        self,
        kernel_name: str,
        targets: PackedSequences,
        models: IntArray,
        indices: IntArray,
        column_counts: IntArray | int,
        *outputs: AnyArray,
    ) -> None:
        segments = -(-(self.starts[models + 1] - self.starts[models]) // count_lanes(np.int16))
        call_kernel(
            kernel_name,
            *(self.table, self.residues, self.starts, targets.residues, targets.starts),
            *(models.astype(np.int64), indices.astype(np.int64), self.gap_open, self.gap_extend),
            allocate_vectors(self.table.shape[1] * segments.max(initial=0), np.int16),
            allocate_vectors(((segments + 2) * (column_counts + 1)).max(initial=0), np.int16),
            *outputs,
        )
