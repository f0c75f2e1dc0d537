"""Recovers local alignments from the matrix of the striped kernel, breaking ties as parasail does."""

import numpy as np

from protofam.arrays import AnyArray
from protofam.kernels.striped import LANES, ZERO, fill_matrix, stripe_model
from protofam.native.intrinsics import kernel, reduce_max, view_elements, view_vectors


@kernel
def get_cell(matrix: AnyArray, segments: int, gap_extend: int, position: int, column: int) -> int:
    """The best score of an alignment that ends at a model `position` and a target `column`; both may be -1."""
    if position < 0:
        return 0
    lane = np.int64(np.uint32(position) // np.uint32(segments))
    segment, start = position - lane * segments, segments + (column + 1) * (segments + 2)
    cells = view_elements(matrix)
    carried = cells[(start + segments) * LANES + lane] - segment * gap_extend
    score: int = max(cells[(start + segment) * LANES + lane], carried) - ZERO
    return score


@kernel
def find_end(matrix: AnyArray, segments: int, gap_extend: int, score: int) -> tuple[int, int]:
    """The first position of the first column that reaches `score`."""
    column = position = 0
    while reduce_max(view_vectors(matrix)[(column + 3) * (segments + 2) - 3]) - ZERO < score:
        column += 1
    while get_cell(matrix, segments, gap_extend, position, column) < score:
        position += 1
    return position, column


@kernel
def find_gap(
    matrix: AnyArray, segments: int, gap_open: int, gap_extend: int, position: int, column: int, best_score: int
) -> tuple[int, int]:
    """The numbers of model positions and of target residues in the longest gap that explains a cell; one is 0."""
    score = get_cell(matrix, segments, gap_extend, position, column)
    limit = (best_score - score - gap_open) // gap_extend
    for length in range(min(position, limit), 0, -1):
        if get_cell(matrix, segments, gap_extend, position - length, column) == score + gap_open + length * gap_extend:
            return length, 0
    for length in range(min(column, limit), 0, -1):
        if get_cell(matrix, segments, gap_extend, position, column - length) == score + gap_open + length * gap_extend:
            return 0, length
    return 1, 0


@kernel
def trace_pairs(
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
    hits: AnyArray,
    rows: AnyArray,
    row_starts: AnyArray,
) -> int:
    """Write `hits` (pairs, 7): score, model start and end, target start and end, identities, alignment length.

    If `rows` is not empty, the target residue that is aligned to model position p goes to `rows[row_starts[i] + p]`.
    """
    for pair in range(len(models)):
        start, length = model_starts[models[pair]], model_starts[models[pair] + 1] - model_starts[models[pair]]
        if pair == 0 or models[pair] != models[pair - 1]:
            stripe_model(table, model_residues, start, length, striped)
        target = target_residues[target_starts[targets[pair]] : target_starts[targets[pair] + 1]]
        segments = (length + LANES - 1) // LANES
        best_score = fill_matrix(striped, segments, target, gap_open, gap_extend, matrix, segments + 2)
        position = column = -1
        if best_score > 0:
            position, column = find_end(matrix, segments, gap_extend, best_score)
        hits[pair, 0], hits[pair, 2], hits[pair, 4] = best_score, position + 1, column + 1
        score, identities, alignment_length = best_score, 0, 0
        while score > 0 and position >= 0 and column >= 0:
            row = np.int64(model_residues[start + position]) if len(model_residues) else start + position
            diagonal = get_cell(matrix, segments, gap_extend, position - 1, column - 1)
            if diagonal + table[row, target[column]] == score:
                if len(rows):
                    rows[row_starts[pair] + position] = target[column]
                identities += len(model_residues) > 0 and row == target[column]
                score, position, column, alignment_length = diagonal, position - 1, column - 1, alignment_length + 1
            else:
                positions, residues = find_gap(matrix, segments, gap_open, gap_extend, position, column, best_score)
                score += gap_open + (positions + residues) * gap_extend
                position, column = position - positions, column - residues
                alignment_length += positions + residues
        hits[pair, 1], hits[pair, 3] = position + 1, column + 1
        hits[pair, 5], hits[pair, 6] = identities, alignment_length
    return 0
