"""Classifiers in dissimilarity space (Dinh et al. 2012).

`points` (samples, representation set) holds the dissimilarities, and may have columns of unlabelled samples.
"""

import numpy as np
from scipy.optimize import linprog

from protofam.arrays import FloatArray, IntArray
from protofam.classifiers.predictors import LinearClassifier, SpaceNeighbourClassifier
from protofam.classifiers.svm import fit_one_vs_rest

COST = 1.0
_BATCH_SIZE = 50
_TOLERANCE = 1e-6


def fit_space_svm(points: FloatArray, labels: IntArray, columns: IntArray) -> LinearClassifier:
    """Fit one-versus-rest linear SVMs to the given `columns` of `points`."""
    centre = points.mean(axis=0)[columns]
    centred = points[:, columns] - centre
    coefficients, biases = fit_one_vs_rest(centred @ centred.T, labels, COST)
    weights = coefficients.astype(centred.dtype) @ centred
    return LinearClassifier(columns, weights, biases - weights @ centre)


def fit_space_neighbour(points: FloatArray, labels: IntArray, columns: IntArray) -> SpaceNeighbourClassifier:
    """Fit the 1-nearest-neighbour classifier to the given `columns` of `points`."""
    return SpaceNeighbourClassifier(columns, points[:, columns], labels)


def select_prototypes(points: FloatArray, labels: IntArray) -> IntArray:
    """Return the columns with a non-zero weight in any class's sparse hyperplane, or else one member per class."""
    hyperplanes = [fit_sparse_hyperplane(points, np.where(labels == label, 1, -1)) for label in range(labels.max() + 1)]
    selected = np.flatnonzero((np.abs(hyperplanes) > _TOLERANCE).any(axis=0))
    return selected if len(selected) else np.unique(labels, return_index=True)[1]


def fit_sparse_hyperplane(points: FloatArray, signs: IntArray) -> FloatArray:
    """Return the w that minimises ‖w‖₁ + C Σ ξᵢ subject to yᵢ (w · dᵢ + b) ≥ 1 − ξᵢ.

    `signs` holds the labels yᵢ = ±1. The linear programme is solved by row and column generation: violated
    constraints and columns with negative reduced cost are added until none remain, which gives the full optimum.
    """
    rows = np.concatenate([np.flatnonzero(signs == sign)[:_BATCH_SIZE] for sign in (1, -1)])
    columns = np.flatnonzero(signs == 1)[:_BATCH_SIZE]
    # For a small class, C = 1 would make w = 0 optimal.
    cost = COST * max(1, 10 / int(np.unique_counts(signs).counts.min()))
    while True:
        weights, bias, duals = _solve_restricted_problem(points[np.ix_(rows, columns)], signs[rows], cost)
        slacks = 1 - signs * (points[:, columns] @ weights + bias)
        dual_violations = np.abs((duals * signs[rows]) @ points[rows]) - 1
        new_rows, new_columns = _select_violations(slacks, rows), _select_violations(dual_violations, columns)
        if not len(new_rows) and not len(new_columns):
            hyperplane = np.zeros(points.shape[1])
            hyperplane[columns] = weights
            return hyperplane
        rows, columns = np.concatenate([rows, new_rows]), np.concatenate([columns, new_columns])


def _select_violations(violations: FloatArray, active_indices: IntArray) -> IntArray:
    violations[active_indices] = 0
    largest = np.argsort(-violations, kind="stable")[:_BATCH_SIZE]
    violated: IntArray = largest[violations[largest] > _TOLERANCE]
    return violated


def _solve_restricted_problem(points: FloatArray, signs: IntArray, cost: float) -> tuple[FloatArray, float, FloatArray]:
    row_count, column_count = points.shape
    signed = signs[:, None] * points
    # w and b are each the difference of two non-negative variables.
    costs = np.concatenate([np.ones(2 * column_count), np.full(row_count, cost), [0, 0]])
    constraints: FloatArray = -np.column_stack([signed, -signed, np.eye(row_count), signs, -signs]).astype(float)
    result = linprog(costs, constraints, -np.ones(row_count))
    if result.x is None:
        raise ArithmeticError(f"the linear programme failed: {result.message}")
    return (
        result.x[:column_count] - result.x[column_count : 2 * column_count],
        result.x[-2] - result.x[-1],
        -result["ineqlin"].marginals,
    )
