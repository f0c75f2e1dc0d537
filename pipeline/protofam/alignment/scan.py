"""The ungapped scan of queries against all profiles."""

import heapq
from dataclasses import dataclass

import numpy as np

from protofam.arrays import IntArray, expand_ranges, split_by_cost
from protofam.native.loader import call_kernel
from protofam.native.target import UNGAPPED_COLUMNS, allocate_vectors, count_lanes
from protofam.sequences.packed import PackedSequences

# Profiles are cut so that the widest vector has a segment for each lane. The cuts do not depend on the processor.
MAX_LANES = 64
MIN_SEGMENT_COLUMNS = 72
SEGMENT_OVERLAP = 24
# The state of this many query residues stays in the second-level cache.
_TILE_RESIDUES = 4096


def cut_segments(starts: IntArray) -> tuple[IntArray, IntArray, IntArray]:
    """Return the profile, the first column and the length of each segment."""
    lengths = np.diff(starts)
    limit = max(MIN_SEGMENT_COLUMNS, int(starts[-1]) // MAX_LANES // UNGAPPED_COLUMNS * UNGAPPED_COLUMNS)
    counts = np.maximum(-(-(lengths - SEGMENT_OVERLAP) // (limit - SEGMENT_OVERLAP)), 1)
    profiles = np.repeat(np.arange(len(lengths)), counts)
    offsets = expand_ranges(np.zeros_like(counts), counts) * (limit - SEGMENT_OVERLAP)
    return profiles, starts[profiles] + offsets, np.minimum(lengths[profiles] - offsets, limit)


@dataclass(frozen=True)
class UngappedScanner:
    """Profiles laid out end to end in the lanes of a vector, as `kernels.ungapped` describes."""

    profile_count: int
    packed: IntArray
    resets: IntArray
    ends: IntArray

    @classmethod
    def build(cls, table: IntArray, starts: IntArray) -> UngappedScanner:
        """Pack the profiles `table[starts[i]:starts[i + 1]]`, each next longest segment into the shortest lane."""
        profiles, first_columns, lengths = cut_segments(starts)
        pass_counts = -(-lengths // UNGAPPED_COLUMNS)
        order = np.argsort(-pass_counts, kind="stable")
        loads = [(0, lane) for lane in range(count_lanes(np.int8))]
        slots = [heapq.heapreplace(loads, (loads[0][0] + count, loads[0][1])) for count in pass_counts[order].tolist()]
        first_passes, lanes = np.array(slots, np.int64).T
        pass_count = max(loads)[0]
        packed = allocate_vectors(pass_count * table.shape[1] * UNGAPPED_COLUMNS, np.int8)
        resets = allocate_vectors(pass_count, np.int8)
        packed[:], resets[:] = -128, 127
        segments = np.column_stack([first_columns[order], lengths[order], lanes, first_passes])
        call_kernel("ungapped.pack_segments", table, segments[np.argsort(first_passes, kind="stable")], packed, resets)
        ends = np.column_stack([first_passes + pass_counts[order] - 1, lanes, profiles[order]])
        return cls(len(starts) - 1, packed, resets, ends[np.argsort(ends[:, 0], kind="stable")])

    def compute_scores(self, queries: PackedSequences) -> IntArray:
        """Return the best ungapped scores (queries, profiles), which saturate at 255."""
        starts = queries.starts
        scores = np.zeros((len(starts) - 1, self.profile_count), np.uint8)
        for tile in split_by_cost(np.diff(starts), _TILE_RESIDUES):
            state = allocate_vectors(starts[tile.stop] - starts[tile.start], np.int8)
            bests = allocate_vectors(tile.stop - tile.start, np.int8)
            layout = (self.packed, self.resets, self.ends)
            tile_starts = starts[tile.start : tile.stop + 1]
            call_kernel("ungapped.scan_profiles", queries.residues, tile_starts, *layout, state, bests, scores[tile])
        return scores
