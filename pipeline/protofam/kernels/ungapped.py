"""The ungapped profile scan, with one profile segment in each 8-bit lane.

A cell costs one saturating addition; the lowest lane value represents a score of zero. The maximum is taken only in
every MAX_STRIDE-th column, so an alignment counts as far as the last such column that it reaches.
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
    view_elements,
    view_vectors,
)
from protofam.native.target import UNGAPPED_COLUMNS, count_lanes

LANES = count_lanes(np.int8)
ZERO = -128
MAX_STRIDE = 2


@kernel
def pack_segments(table: AnyArray, segments: AnyArray, packed: AnyArray, resets: AnyArray) -> int:
    """Lay out rows of `table` (columns, letters) as `packed` (passes x letters x UNGAPPED_COLUMNS, LANES).

    A row of `segments` holds a first row of `table`, a length, a lane and a first pass. `resets` (passes, LANES)
    gets ZERO where a segment starts.
    """
    letters, source, destination = table.shape[1], view_elements(table), view_elements(packed)
    for segment in range(len(segments)):
        start, length, lane, first_pass = segments[segment]
        resets[first_pass, lane] = ZERO
        for column in range(length):
            first = (first_pass + column // UNGAPPED_COLUMNS) * letters * UNGAPPED_COLUMNS + column % UNGAPPED_COLUMNS
            for letter in range(letters):
                destination[(first + letter * UNGAPPED_COLUMNS) * LANES + lane] = source[
                    (start + column) * letters + letter
                ]
    return 0


@kernel
def scan_profiles(
    residues: AnyArray,
    starts: AnyArray,
    packed: AnyArray,
    resets: AnyArray,
    ends: AnyArray,
    state: AnyArray,
    bests: AnyArray,
    scores: AnyArray,
) -> int:
    """Raise `scores` (queries, profiles) to the best ungapped score of each pair, which saturates at 255.

    A row of `ends` holds the last pass of a segment, its lane and its profile, in ascending order of pass.
    `state` has one vector per residue, and `bests` one per query.
    """
    letters = len(packed) // (len(resets) * UNGAPPED_COLUMNS)
    substitutions, boundary, maxima = view_vectors(packed), view_vectors(state), view_vectors(bests)
    codes, origin, zero = view_elements(residues), starts[0], broadcast(packed, ZERO)
    cells = allocate_registers(zero)
    end = 0
    for step in range(len(resets)):
        reset, block = view_vectors(resets)[step], step * letters * UNGAPPED_COLUMNS
        for query in range(len(starts) - 1):
            best, other_best = vector_min(maxima[query], reset), zero
            for column in range(UNGAPPED_COLUMNS):
                cells[column] = zero
            for position in range(starts[query], starts[query + 1]):
                row = block + codes[position] * UNGAPPED_COLUMNS
                entering = vector_min(boundary[position - origin], reset)
                boundary[position - origin] = cells[UNGAPPED_COLUMNS - 1]
                for column in range(UNGAPPED_COLUMNS - 1, 0, -1):
                    cells[column] = vector_add(cells[column - 1], substitutions[row + column])
                cells[0] = vector_add(entering, substitutions[row])
                for column in range(MAX_STRIDE - 1, UNGAPPED_COLUMNS, 2 * MAX_STRIDE):
                    best = vector_max(best, cells[column])
                    other_best = vector_max(other_best, cells[column + MAX_STRIDE])
            maxima[query] = vector_max(best, other_best)
        while end < len(ends) and ends[end, 0] == step:
            lane, profile = ends[end, 1], ends[end, 2]
            for query in range(len(starts) - 1):
                scores[query, profile] = max(scores[query, profile], bests[query, lane] - ZERO)
            end += 1
    return 0
