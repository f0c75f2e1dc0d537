"""BLAST's Gumbel parameters, and its finite-size correction of E-values (Park et al. 2012, BMC Res Notes 5:286)."""

import math
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from protofam.arrays import FloatArray, IntArray

# Below this z-score the normal density underflows. The E-value is then 0 in any case.
_MIN_Z_SCORE = -25
# SciPy's erfc would add its import time to every prediction.
_compute_erfc = np.vectorize(math.erfc, otypes=[float])


class GumbelParameters(NamedTuple):
    """For a score S, the length of a random alignment has mean about `a` S and variance `alpha` S.

    Its lengths in the two sequences have covariance about `sigma` S.
    """

    lambda_: float
    k: float
    a: float
    alpha: float
    sigma: float
    ungapped_a: float
    ungapped_alpha: float


@cache
def read_gumbel_parameters() -> dict[tuple[str, int, int], GumbelParameters]:
    """Return the parameters of each (matrix, gap_open, gap_extend) that BLASTP supports."""
    lines = Path(__file__).with_name("gumbel_parameters.tsv").read_text(encoding="utf-8").splitlines()[2:]
    return {
        (matrix, int(gap_open), int(gap_extend)): GumbelParameters(*map(float, values))
        for matrix, gap_open, gap_extend, *values in map(str.split, lines)
    }


def get_default_gap_costs(matrix: str) -> tuple[int, int] | None:
    """Return BLASTP's default (gap_open, gap_extend) for `matrix`, or None if it lacks that matrix."""
    return next((key[1:] for key in read_gumbel_parameters() if key[0] == matrix), None)


def compute_log_area(
    parameters: GumbelParameters,
    first_gap_cost: int,
    scores: IntArray | int,
    query_lengths: IntArray | int,
    target_lengths: IntArray | int,
) -> FloatArray:
    """Return the logarithm of the expected number of cells in which an alignment of score S can start.

    With normally distributed alignment lengths I and J, the area is
    E[(m − I)⁺] E[(n − J)⁺] + cov(I, J) P(I < m) P(J < n). The arrays are broadcast.

    Args:
        first_gap_cost: The cost G of a gap of length 1. Each moment has the intercept 2 G (ungapped − gapped slope).
    """
    lambda_, _, a, alpha, sigma, ungapped_a, ungapped_alpha = parameters

    def compute_moment(slope: float, ungapped_slope: float) -> FloatArray:
        return np.asarray(slope * scores + 2 * first_gap_cost * (ungapped_slope - slope), float)

    mean_length = compute_moment(a, ungapped_a)
    deviation = np.sqrt(np.maximum(2 * alpha / lambda_, compute_moment(alpha, ungapped_alpha)))
    covariance = np.maximum(2 * sigma / lambda_, compute_moment(sigma, ungapped_alpha))

    def compute_effective_length(lengths: IntArray | int) -> tuple[FloatArray, FloatArray]:
        z_scores = np.maximum((lengths - mean_length) / deviation, _MIN_Z_SCORE)
        fit_probability = _compute_erfc(-z_scores / math.sqrt(2)) / 2
        density = np.exp(-(z_scores**2) / 2) / math.sqrt(2 * math.pi)
        return deviation * (z_scores * fit_probability + density), fit_probability

    query_length, query_probability = compute_effective_length(query_lengths)
    target_length, target_probability = compute_effective_length(target_lengths)
    log_area: FloatArray = np.log(query_length * target_length + covariance * query_probability * target_probability)
    return log_area
