"""The relational prototype classifier (RPC) and its K-approximation: Schleif et al. 2012, sections 3 and 4.

`dissimilarities` is D (samples, samples), and `alphas` (prototypes, samples) holds the coefficients α.
"""

import numpy as np

from protofam.arrays import BoolArray, FloatArray, IntArray
from protofam.classifiers.predictors import PrototypeClassifier

ITERATION_COUNT = 10
# The L1 norm of the first update of each prototype's coefficients.
INITIAL_STEP_SIZE = 0.2


def compute_class_means(labels: IntArray) -> FloatArray:
    """Return the coefficients (classes, samples) of each class's mean."""
    member_mask = np.arange(labels.max() + 1)[:, None] == labels
    return normalize_coefficients(member_mask.astype(np.float32))


def normalize_coefficients(alphas: FloatArray) -> FloatArray:
    """Enforce the constraint of equation 1: each prototype's coefficients sum to 1."""
    normalized: FloatArray = alphas / alphas.sum(axis=1, keepdims=True)
    return normalized


def compute_relational_distances(dissimilarities: FloatArray, alphas: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return equation 2, Dα − ½ αᵀDα, as (samples, prototypes), and its second term as (prototypes,)."""
    products = dissimilarities @ alphas.T
    offsets = 0.5 * (products * alphas.T).sum(axis=0)
    return products - offsets, offsets


def compute_cost_and_gradient(distances: FloatArray, same_class_mask: BoolArray) -> tuple[float, FloatArray]:
    """Return E_RPC = Σ Φ((d⁺ − d⁻) / (d⁺ + d⁻)) and its gradient with respect to `distances` (samples, prototypes).

    Φ is the logistic function. The gradient is Φ′μ⁺ at the nearest prototype of the same class, and −Φ′μ⁻ at the
    nearest one of another class.
    """
    rows = np.arange(len(distances))
    nearest_same = np.where(same_class_mask, distances, np.inf).argmin(axis=1)
    nearest_other = np.where(same_class_mask, np.inf, distances).argmin(axis=1)
    # A pseudo-Euclidean distance can be zero or negative, where μ would have a pole.
    epsilon = 1e-6 * np.abs(distances).mean() + 1e-12
    d_plus, d_minus = (np.maximum(distances[rows, nearest], epsilon) for nearest in (nearest_same, nearest_other))
    phi = 1 / (1 + np.exp(-(d_plus - d_minus) / (d_plus + d_minus)))
    factor = phi * (1 - phi) * 2 / (d_plus + d_minus) ** 2
    gradient = np.zeros_like(distances)
    gradient[rows, nearest_same] = factor * d_minus * (d_plus > epsilon)
    gradient[rows, nearest_other] = -factor * d_plus * (d_minus > epsilon)
    return float(phi.sum(dtype=float)), gradient


def compute_coefficient_gradient(
    dissimilarities: FloatArray, alphas: FloatArray, distance_gradient: FloatArray
) -> FloatArray:
    """Return the gradient with respect to `alphas`, by the chain rule with the paper's d_ik − Σ_l d_lk α_l."""
    gradient: FloatArray = (distance_gradient.T - distance_gradient.sum(axis=0)[:, None] * alphas) @ dissimilarities
    return gradient


def run_gradient_descent(
    dissimilarities: FloatArray, labels: IntArray, alphas: FloatArray, prototype_labels: IntArray, support: BoolArray
) -> FloatArray:
    """Optimize the coefficients within `support` (prototypes, samples). A rejected step halves the step size."""
    same_class_mask = prototype_labels[None, :] == labels[:, None]
    if same_class_mask.all():
        return alphas

    def evaluate_cost(coefficients: FloatArray) -> tuple[float, FloatArray]:
        distances, _ = compute_relational_distances(dissimilarities, coefficients)
        return compute_cost_and_gradient(distances, same_class_mask)

    cost, distance_gradient = evaluate_cost(alphas)
    step_size = INITIAL_STEP_SIZE
    for _ in range(ITERATION_COUNT):
        gradient = compute_coefficient_gradient(dissimilarities, alphas, distance_gradient)
        gradient = support * (gradient - gradient.mean(axis=1, keepdims=True, where=support))
        direction = gradient / (np.abs(gradient).sum(axis=1, keepdims=True) + 1e-30)
        new_alphas = normalize_coefficients(alphas - step_size * direction)
        new_cost, new_gradient = evaluate_cost(new_alphas)
        if new_cost < cost:
            alphas, cost, distance_gradient = new_alphas, new_cost, new_gradient
        else:
            step_size /= 2
    return alphas


def select_k_approximation(distances: FloatArray, member_mask: BoolArray, k: int) -> BoolArray:
    """Return a mask (prototypes, samples) of the `k` members of each prototype's class that are nearest to it."""
    nearest = np.argsort(np.where(member_mask, distances.T, np.inf), axis=1, kind="stable")[:, :k]
    selected_mask = np.zeros_like(member_mask)
    np.put_along_axis(selected_mask, nearest, True, axis=1)
    return selected_mask & member_mask


def train_prototypes(
    dissimilarities: FloatArray, labels: IntArray, alphas: FloatArray, prototype_labels: IntArray, k: int | None
) -> PrototypeClassifier:
    """Train from the initial `alphas`. With `k`, K-approximate the prototypes and train again."""
    member_mask = prototype_labels[:, None] == labels
    alphas = run_gradient_descent(dissimilarities, labels, alphas, prototype_labels, member_mask)
    columns = np.arange(len(labels))
    if k:
        support = select_k_approximation(compute_relational_distances(dissimilarities, alphas)[0], member_mask, k)
        # Every exemplar is aligned anyway, so in the second fit every prototype may use it.
        shared_support = np.broadcast_to(support.any(axis=0), support.shape)
        alphas = normalize_coefficients(support.astype(alphas.dtype))
        alphas = run_gradient_descent(dissimilarities, labels, alphas, prototype_labels, shared_support)
        columns = np.flatnonzero(shared_support[0])
    _, offsets = compute_relational_distances(dissimilarities, alphas)
    return PrototypeClassifier(columns, alphas[:, columns], offsets, prototype_labels)


def fit_rpc(dissimilarities: FloatArray, labels: IntArray, k: int | None = None) -> PrototypeClassifier:
    """Fit one prototype per class, initialized at the class mean, with at most `k` exemplars each."""
    return train_prototypes(dissimilarities, labels, compute_class_means(labels), np.arange(labels.max() + 1), k)
