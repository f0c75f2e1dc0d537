"""Smith-Waterman scores with one target in each vector lane (Rognes 2011).

One source serves 8-bit and 16-bit lanes. The lowest lane value represents a score of zero, so saturating arithmetic
provides the floor of local alignment.
"""

import numpy as np

from protofam.arrays import AnyArray
from protofam.native.intrinsics import (
    allocate_registers,
    broadcast,
    kernel,
    vector_add,
    vector_max,
    vector_min,
    vector_subtract,
    view_elements,
    view_vectors,
)
from protofam.native.target import GAPPED_COLUMNS


@kernel
def build_substitution_profile(targets: AnyArray, table: AnyArray, profile: AnyArray) -> int:
    """Look up every query letter against `targets` (columns, lanes), in the order in which `score_lanes` reads."""
    for column in range(len(targets)):
        first = column // GAPPED_COLUMNS * GAPPED_COLUMNS * len(table) + column % GAPPED_COLUMNS
        for letter in range(len(table)):
            for lane in range(targets.shape[1]):
                profile[first + letter * GAPPED_COLUMNS, lane] = table[letter, targets[column, lane]]
    return 0


@kernel
def score_lanes(
    residues: AnyArray,
    starts: AnyArray,
    profile: AnyArray,
    last_pass: AnyArray,
    lanes: AnyArray,
    gap_open: int,
    gap_extend: int,
    state: AnyArray,
    bests: AnyArray,
    resets: AnyArray,
    scores: AnyArray,
) -> int:
    """Write `scores` (queries, targets); the full range of the lane type marks an overflow.

    Query q is `residues[starts[q]:starts[q + 1]]`. Targets follow one another within the lanes: target t lies in
    `lanes[t]` and ends with pass `last_pass[t]`, which ascends. Queries form tiles of `len(bests)` residues.
    """
    lowest, highest = np.iinfo(profile.dtype).min, np.iinfo(profile.dtype).max
    pass_count, query_count = last_pass[-1] + 1, len(starts) - 1
    letters, codes = len(profile) // (pass_count * GAPPED_COLUMNS), view_elements(residues)
    zero, extension = broadcast(profile, lowest), broadcast(profile, gap_extend)
    opening = broadcast(profile, gap_open + gap_extend)
    substitutions, boundary, maxima = view_vectors(profile), view_vectors(state), view_vectors(bests)
    previous_row, vertical_gaps = allocate_registers(zero), allocate_registers(zero)

    first = 0
    while first < query_count:
        origin, stop = starts[first], first + 1
        while stop < query_count and starts[stop + 1] - origin <= len(bests):
            stop += 1
        view_vectors(resets)[0] = zero
        target = 0
        for step in range(pass_count):
            # Capping a lane at zero starts its next target.
            reset = view_vectors(resets)[0]
            for query in range(first, stop):
                best = vector_min(maxima[query - first], reset)
                for column in range(GAPPED_COLUMNS):
                    previous_row[column] = vertical_gaps[column] = zero
                for position in range(starts[query], starts[query + 1]):
                    slot, row = 2 * (position - origin), (step * letters + codes[position]) * GAPPED_COLUMNS
                    cell, horizontal_gap = vector_min(boundary[slot], reset), vector_min(boundary[slot + 1], reset)
                    for column in range(GAPPED_COLUMNS):
                        match = vector_add(previous_row[column], substitutions[row + column])
                        previous_row[column] = cell
                        best = vector_max(best, match)
                        # Adjacent gaps score the same in either order, so a vertical gap need not open from a
                        # horizontal one. That halves the dependency chain along a row.
                        partial = vector_max(match, vertical_gaps[column])
                        cell = vector_max(partial, horizontal_gap)
                        opened = vector_subtract(partial, opening)
                        horizontal_gap = vector_max(vector_subtract(horizontal_gap, extension), opened)
                        vertical_gaps[column] = vector_max(vector_subtract(vertical_gaps[column], extension), opened)
                    boundary[slot], boundary[slot + 1] = cell, horizontal_gap
                maxima[query - first] = best
            view_vectors(resets)[0] = broadcast(profile, highest)
            while target < len(lanes) and last_pass[target] == step:
                for query in range(first, stop):
                    scores[query, target] = bests[query - first, lanes[target]] - lowest
                resets[0, lanes[target]] = lowest
                target += 1
        first = stop
    return 0
