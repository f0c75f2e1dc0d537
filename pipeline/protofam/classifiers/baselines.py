"""Schleif et al.'s baselines: kNN, and the SVM after clipping or flipping negative eigenvalues."""

import numpy as np
from scipy.linalg import eigh

from protofam.arrays import FloatArray, IntArray, rank_within_groups
from protofam.calibration.folds import assign_stratified_folds
from protofam.classifiers.predictors import LinearClassifier, NeighbourClassifier
from protofam.classifiers.svm import create_kernel_svm, fit_one_vs_rest

_K_GRID = (1, 3, 5, 7, 9)
_COST_GRID = np.arange(1, 11) / 4
_MAX_TUNING_SAMPLES = 600


def fit_knn(dissimilarities: FloatArray, labels: IntArray) -> NeighbourClassifier:
    """Fit k-nearest neighbours to `dissimilarities` (samples, samples), selecting k by leave-one-out accuracy."""
    off_diagonal = dissimilarities.copy()
    np.fill_diagonal(off_diagonal, 2 * np.abs(dissimilarities).max() + 1)
    candidates = [NeighbourClassifier(np.arange(len(labels)), labels, k) for k in _K_GRID if k == 1 or k < len(labels)]
    return max(
        candidates,
        key=lambda candidate: np.count_nonzero(candidate.compute_conformity(off_diagonal).argmax(axis=1) == labels),
    )


def double_centre(dissimilarities: FloatArray) -> FloatArray:
    """Return the similarities S = −JDJ / 2, with the centring matrix J = I − 11ᵀ/n."""
    means = dissimilarities.mean(axis=0)
    similarities: FloatArray = -0.5 * (dissimilarities - means - means[:, None] + means.mean())
    return similarities


def fit_spectral_svm(
    dissimilarities: FloatArray, labels: IntArray, rng: np.random.Generator, flip: bool
) -> LinearClassifier:
    """Fit an SVM to the double-centred `dissimilarities` (samples, samples), after spectral correction.

    Negative eigenvalues are negated if `flip`, and otherwise clipped to 0. A new sample's similarities pass through
    the same linear map as the training rows (Chen et al. 2009).
    """
    eigenvalues, eigenvectors = eigh(double_centre(dissimilarities), driver="evd", overwrite_a=True)
    signs = np.sign(eigenvalues) * (np.abs(eigenvalues) > 1e-6 * np.abs(eigenvalues).max())
    signs = signs if flip else np.maximum(signs, 0)
    embedding = eigenvectors * np.sqrt(signs * eigenvalues)
    kernel = embedding @ embedding.T
    coefficients, biases = fit_one_vs_rest(kernel, labels, _select_cost(kernel, labels, rng))
    weights = (coefficients.astype(eigenvectors.dtype) @ eigenvectors * signs) @ eigenvectors.T
    # The double centring of a new row is linear too, so it folds into the weights.
    weights = -0.5 * (weights - weights.mean(axis=1, keepdims=True))
    return LinearClassifier(np.arange(len(labels)), weights, biases - weights @ dissimilarities.mean(axis=0))


def _select_cost(kernel: FloatArray, labels: IntArray, rng: np.random.Generator) -> float:
    """Select C from the paper's grid on a held-out third of a subset. Ties go to the higher C."""
    order = rng.permutation(len(labels))
    order = order[rank_within_groups(labels[order]) < 60]
    subset = order[np.argsort(labels[order], kind="stable")][:_MAX_TUNING_SAMPLES]
    held_out_mask = assign_stratified_folds(labels[subset], 3, rng) == 0
    train, test = subset[~held_out_mask], subset[held_out_mask]
    if len(set(labels[train])) < 2 or 2 * len(set(labels[train])) > len(train):
        return 1.0

    def compute_accuracy(cost: float) -> float:
        classifier = create_kernel_svm(cost).fit(kernel[np.ix_(train, train)], labels[train])
        return float(np.mean(classifier.predict(kernel[np.ix_(test, train)]) == labels[test]))

    return float(max(_COST_GRID[::-1], key=compute_accuracy))
