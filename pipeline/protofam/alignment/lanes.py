"""Packs targets into vector lanes and runs the kernel."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from protofam.alignment.scoring import Scoring
from protofam.arrays import IntArray, StringArray, compute_starts, get_lengths
from protofam.native.loader import call_kernel
from protofam.native.target import GAPPED_COLUMNS, allocate_vectors, count_lanes
from protofam.sequences.alphabet import ALPHABET, encode_residues

# Lanes of about this many residues keep a batch's substitution profile within the cache.
RESIDUES_PER_LANE = 2048
# The state of this many query residues stays in the second-level cache.
TILE_RESIDUES = 1024
PADDING_CODE = len(ALPHABET)


def get_overflow_score(dtype: type[np.signedinteger]) -> int:
    """Return the score at which lanes of `dtype` saturate."""
    return int(np.iinfo(dtype).max) - int(np.iinfo(dtype).min)


@dataclass(frozen=True)
class LaneBatch:
    """The targets packed into one vector: each one's index, lane and final pass, sorted by that pass."""

    target_indices: IntArray
    lane_indices: IntArray
    last_pass: IntArray

    @property
    def column_count(self) -> int:
        return int(self.last_pass[-1] + 1) * GAPPED_COLUMNS


def pack_targets(lengths: IntArray, lane_count: int) -> Iterator[LaneBatch]:
    """Balance the lanes by longest-processing-time scheduling: the longest remaining target joins the shortest lane."""
    passes = -(-lengths // GAPPED_COLUMNS)
    batch_count = max(1, int(lengths.sum() // (lane_count * max(RESIDUES_PER_LANE, int(lengths.max())))))
    loads = [(0, lane) for lane in range(batch_count * lane_count)]
    lane_indices, last_pass = np.empty((2, len(lengths)), np.int64)
    order = np.argsort(-passes, kind="stable")
    for target, pass_count in zip(order.tolist(), passes[order].tolist(), strict=True):
        load, lane = loads[0]
        heapq.heapreplace(loads, (load + pass_count, lane))
        lane_indices[target], last_pass[target] = lane, load + pass_count - 1
    for batch in range(batch_count):
        targets = np.flatnonzero(lane_indices // lane_count == batch)
        targets = targets[np.argsort(last_pass[targets], kind="stable")]
        yield LaneBatch(targets, lane_indices[targets] % lane_count, last_pass[targets])


def compute_batch_scores(
    queries: StringArray, targets: StringArray, batch: LaneBatch, scoring: Scoring, dtype: type[np.signedinteger]
) -> IntArray:
    """Return the scores (queries, targets), saturated at the overflow score. `targets` is in the batch's order."""
    target_codes = np.full((batch.column_count, count_lanes(dtype)), PADDING_CODE, np.uint8)
    for target, lane, last in zip(targets, batch.lane_indices.tolist(), batch.last_pass.tolist(), strict=True):
        end = (last + 1) * GAPPED_COLUMNS
        # Leading padding cannot change a local alignment.
        target_codes[end - len(target) : end, lane] = encode_residues(target)
    table = np.pad(scoring.substitution_table, ((0, 0), (0, 1)), constant_values=-128).astype(dtype)
    lengths, scores = get_lengths(queries), np.empty((len(queries), len(targets)), np.int32)
    profile = allocate_vectors(batch.column_count * len(ALPHABET), dtype)
    call_kernel("lanes.build_substitution_profile", target_codes, table, profile)
    call_kernel(
        "lanes.score_lanes",
        *(encode_residues("".join(queries)), compute_starts(lengths), profile, batch.last_pass, batch.lane_indices),
        *(scoring.gap_open, scoring.gap_extend, allocate_vectors(2 * max(TILE_RESIDUES, int(lengths.max())), dtype)),
        *(allocate_vectors(TILE_RESIDUES, dtype), allocate_vectors(1, dtype), scores),
    )
    return scores
