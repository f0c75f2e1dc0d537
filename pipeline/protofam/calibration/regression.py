"""Logistic and softmax regressions that shrink toward prior weights and tolerate label noise."""

from collections.abc import Callable

import numpy as np
lazy from scipy.optimize import minimize

from protofam.arrays import BoolArray, FloatArray, IntArray

# The likelihood that the softmax regression grants to a wrong label.
_LOG_LABEL_NOISE = -6


def compute_softplus(values: FloatArray) -> FloatArray:
    """Return ln(1 + exp(x))."""
    softplus: FloatArray = np.logaddexp(0, values)
    return softplus


def expit(logits: FloatArray) -> FloatArray:
    """The logistic function; importing SciPy's would slow down every prediction."""
    probabilities: FloatArray = np.exp(-compute_softplus(-logits))
    return probabilities


def compute_linear_scores(features: FloatArray, weights: FloatArray) -> FloatArray:
    """Return `features @ weights` with a rounding that does not depend on the number of rows."""
    scores: FloatArray = (features * weights).sum(axis=-1)
    return scores


def _minimize_with_prior(
    compute_loss: Callable[[FloatArray], tuple[float, FloatArray]],
    prior: FloatArray,
    precisions: FloatArray,
    signed_count: int,
) -> FloatArray:
    """Minimize loss(w) + Σ precision (w − prior)², with w >= 0 past the first `signed_count` weights."""

    def compute_objective(weights: FloatArray) -> tuple[float, FloatArray]:
        loss, gradient = compute_loss(weights)
        return loss + float(precisions @ (weights - prior) ** 2), gradient + 2 * precisions * (weights - prior)

    bounds = [(-np.inf if index < signed_count else 0, np.inf) for index in range(len(prior))]
    return np.round(minimize(compute_objective, prior, jac=True, method="L-BFGS-B", bounds=bounds).x, 4)


def fit_logistic(
    features: FloatArray,
    is_positive: BoolArray,
    sample_weights: FloatArray,
    prior: FloatArray,
    signed_count: int,
    label_noise: float,
) -> FloatArray:
    """Return the weights of a logistic regression whose first feature is the intercept.

    Shrinkage flattens the logits, so a second fit rescales them under a weaker prior (Platt 1999).

    Args:
        signed_count: The weights past this many are not negative, so more evidence never lowers the odds.
        label_noise: The likelihood of a sample is at least this, which bounds the influence of a wrong label.
    """
    signs = np.where(is_positive, 1.0, -1.0)

    def fit(design: FloatArray, start: FloatArray, precisions: FloatArray, free_count: int) -> FloatArray:
        def compute_loss(weights: FloatArray) -> tuple[float, FloatArray]:
            fits = expit(signs * (design @ weights))
            likelihoods = label_noise + (1 - label_noise) * fits
            slopes = sample_weights * (1 - label_noise) * fits * (1 - fits) / likelihoods * signs
            return float(-sample_weights @ np.log(likelihoods)), -slopes @ design

        return _minimize_with_prior(compute_loss, start, precisions, free_count)

    weights = fit(features, prior, 0.5 / (0.5 + 0.3 * np.abs(prior)) ** 2, signed_count)
    logits = np.column_stack([features[:, 0], features @ weights])
    offset, scale = fit(logits, np.array([0.0, 1.0]), np.array([0.5, 4.0]), 1)
    rescaled: FloatArray = scale * weights + offset * (np.arange(len(weights)) == 0)
    return rescaled


def fit_softmax(
    features: FloatArray, is_present: BoolArray, true_columns: IntArray, prior: FloatArray, precisions: FloatArray
) -> FloatArray:
    """Return the non-negative weights under which a softmax over each row's present columns finds `true_columns`.

    Args:
        features: Shape (samples, columns, weights).
    """
    rows, design = np.arange(len(true_columns)), features.astype(float)

    def compute_loss(weights: FloatArray) -> tuple[float, FloatArray]:
        logits = np.where(is_present, design @ weights, -np.inf)
        logits -= logits.max(axis=1, keepdims=True)
        logits -= np.log(np.exp(logits).sum(axis=1, keepdims=True))
        likelihoods = np.logaddexp(logits[rows, true_columns], _LOG_LABEL_NOISE)
        residuals = design[rows, true_columns] - np.einsum("nk,nkf->nf", np.exp(logits), design)
        return float(-likelihoods.sum()), -np.exp(logits[rows, true_columns] - likelihoods) @ residuals

    return _minimize_with_prior(compute_loss, prior, precisions, 0)
