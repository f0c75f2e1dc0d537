"""Smith-Waterman alignment of single pairs in 16-bit striped vectors (Farrar 2007).

Gaps that cross lanes are resolved by a prefix scan and applied while the next column is computed (Snytsar 2019), so
the time does not depend on the similarity of the pair. The lowest lane value represents a score of zero.

The striped side is a *model*: a profile, or a sequence with a substitution matrix.
"""

import numpy as np

from protofam.arrays import AnyArray
from protofam.native.intrinsics import (
    broadcast,
    define_lane_shift,
    kernel,
    reduce_max,
    vector_add,
    vector_max,
    vector_subtract,
    view_elements,
    view_vectors,
)
from protofam.native.target import count_lanes

LANES = count_lanes(np.int16)
ZERO = -(1 << 15)
MAX_PENALTY = (1 << 15) - 1
shift_1, shift_2, shift_4, shift_8, shift_16 = map(define_lane_shift, (1, 2, 4, 8, 16))


@kernel
def stripe_model(table: AnyArray, model_residues: AnyArray, start: int, length: int, striped: AnyArray) -> None:
    """Fill `striped` (letters x segments, LANES). Without `model_residues`, the rows of `table` are the positions."""
    segments, letters = (length + LANES - 1) // LANES, table.shape[1]
    source, destination = view_elements(table), view_elements(striped)
    for vector in range(letters * segments):
        view_vectors(striped)[vector] = broadcast(striped, ZERO)
    for lane in range(LANES):
        for segment in range(min(segments, length - lane * segments)):
            position = start + lane * segments + segment
            row = letters * (np.int64(model_residues[position]) if len(model_residues) else position)
            for letter in range(letters):
                destination[(letter * segments + segment) * LANES + lane] = source[row + letter]


@kernel
def fill_matrix(
    striped: AnyArray, segments: int, target: AnyArray, gap_open: int, gap_extend: int, matrix: AnyArray, stride: int
) -> int:
    """Return the best score.

    `matrix` starts with `segments` vectors of gap state. Column j of the matrix follows at `j * stride`: its cells,
    the gaps that enter each lane, and its maximum. With a `stride` of 0 only the last column is kept.
    """
    scores, cells, residues = view_vectors(striped), view_vectors(matrix), view_elements(target)
    zero, opening = broadcast(matrix, ZERO), broadcast(matrix, gap_open + gap_extend)
    extension, lane_cost = broadcast(matrix, gap_extend), segments * gap_extend
    cost_1, cost_2 = broadcast(matrix, min(lane_cost, MAX_PENALTY)), broadcast(matrix, min(2 * lane_cost, MAX_PENALTY))
    cost_4 = broadcast(matrix, min(4 * lane_cost, MAX_PENALTY))
    cost_8 = broadcast(matrix, min(8 * lane_cost, MAX_PENALTY))
    cost_16 = broadcast(matrix, min(16 * lane_cost, MAX_PENALTY))
    last_cost = broadcast(matrix, min(lane_cost - gap_extend, MAX_PENALTY))
    for vector in range(2 * segments + 2):
        cells[vector] = zero
    best = carry = last_cell = zero
    previous = segments
    for column in range(len(target)):
        row, current = residues[column] * segments, previous + stride
        diagonal = shift_1(vector_max(last_cell, vector_subtract(carry, last_cost)), zero)
        model_gap = zero
        for segment in range(segments):
            match = vector_add(diagonal, scores[row + segment])
            diagonal = vector_max(cells[previous + segment], carry)
            carry = vector_subtract(carry, extension)
            best = vector_max(best, match)
            # Adjacent gaps score the same in either order, so neither needs to open from `model_gap`.
            cell = vector_max(match, cells[segment])
            opened = vector_subtract(cell, opening)
            cells[segment] = vector_max(vector_subtract(cells[segment], extension), opened)
            last_cell = cells[current + segment] = vector_max(cell, model_gap)
            model_gap = vector_max(vector_subtract(model_gap, extension), opened)
        carry = shift_1(model_gap, zero)
        carry = vector_max(carry, vector_subtract(shift_1(carry, zero), cost_1))
        carry = vector_max(carry, vector_subtract(shift_2(carry, zero), cost_2))
        carry = vector_max(carry, vector_subtract(shift_4(carry, zero), cost_4))
        if LANES > 8:
            carry = vector_max(carry, vector_subtract(shift_8(carry, zero), cost_8))
        if LANES > 16:
            carry = vector_max(carry, vector_subtract(shift_16(carry, zero), cost_16))
        cells[current + segments], cells[current + segments + 1] = carry, best
        previous = current
    score: int = reduce_max(best) - ZERO
    return score


@kernel
def score_pairs(
    table: AnyArray,
    model_residues: AnyArray,
    model_starts: AnyArray,
    target_residues: AnyArray,
    target_starts: AnyArray,
    models: AnyArray,
    targets: AnyArray,
    gap_open: int,
    gap_extend: int,
    striped: AnyArray,
    matrix: AnyArray,
    scores: AnyArray,
) -> int:
    """Write the score of each pair (models[i], targets[i]). Consecutive pairs of one model share its striping."""
    for pair in range(len(models)):
        start, length = model_starts[models[pair]], model_starts[models[pair] + 1] - model_starts[models[pair]]
        if pair == 0 or models[pair] != models[pair - 1]:
            stripe_model(table, model_residues, start, length, striped)
        target = target_residues[target_starts[targets[pair]] : target_starts[targets[pair] + 1]]
        scores[pair] = fill_matrix(striped, (length + LANES - 1) // LANES, target, gap_open, gap_extend, matrix, 0)
    return 0
