"""The conformal relational prototype classifier (CRPC): Schleif et al. 2012, Algorithm 1."""

import numpy as np

from protofam.arrays import BoolArray, FloatArray, IntArray
from protofam.calibration.conformal import compute_confidence_and_credibility, compute_label_margins, compute_p_values
from protofam.calibration.folds import assign_stratified_folds
from protofam.classifiers.predictors import PrototypeClassifier
from protofam.classifiers.relational import compute_class_means, normalize_coefficients, train_prototypes

MAX_ROUNDS = 10
MAX_ROUNDS_WITHOUT_IMPROVEMENT = 2
MIN_UNCERTAIN_SAMPLES = 2
# Bounds the number of alignments under K-approximation.
MAX_PROTOTYPES_PER_CLASS = 3
_SEED_NEIGHBOUR_COUNT = 3


def find_uncertain_samples(conformity: FloatArray, labels: IntArray, calibration_margins: FloatArray) -> BoolArray:
    """Return the set B of equation 6: confidence <= 1 − 1/L or credibility <= 1/L, for L classes.

    Credibility is uniformly distributed, so the equation alone selects 1/L of the samples for any model. A sample
    must therefore also have a true-class margin below a quarter of the median.
    """
    threshold = 1 / conformity.shape[1]
    confidence, credibility = compute_confidence_and_credibility(compute_p_values(conformity, calibration_margins))
    has_low_margin = compute_label_margins(conformity, labels) < np.median(calibration_margins) / 4
    uncertain_mask: BoolArray = ((confidence <= 1 - threshold) | (credibility <= threshold)) & has_low_margin
    return uncertain_mask


def fit_crpc(
    dissimilarities: FloatArray, labels: IntArray, rng: np.random.Generator, k: int | None = None
) -> PrototypeClassifier:
    """Add prototypes at uncertain samples while accuracy improves, then train them on all samples.

    Args:
        dissimilarities: D (samples, samples).
        labels: Class indices; every class from 0 up occurs.
        rng: Draws the held-out fifth (the paper's T2).
        k: The number of exemplars per prototype; None keeps all.
    """
    held_out_mask = (assign_stratified_folds(labels, 5, rng) == 0) & (np.bincount(labels)[labels] > 1)
    train_indices = np.flatnonzero(~held_out_mask)
    train_block = dissimilarities[np.ix_(train_indices, train_indices)]
    seeds: IntArray = np.empty(0, int)
    best_seeds, best_accuracy, rounds_without_improvement = seeds, -1.0, 0
    for _ in range(MAX_ROUNDS if labels.max() > 0 else 0):
        initial = _initialize_prototypes(dissimilarities, labels, seeds, train_indices)
        classifier = train_prototypes(train_block, labels[train_indices], *initial, k)
        conformity = classifier.compute_conformity(dissimilarities[:, train_indices[classifier.columns]])
        accuracy = np.mean(conformity.argmax(axis=1) == labels)
        rounds_without_improvement += 1
        if accuracy > best_accuracy:
            best_seeds, best_accuracy, rounds_without_improvement = seeds, accuracy, 0
        train_margins = np.sort(compute_label_margins(conformity, labels)[train_indices])
        uncertain_mask = find_uncertain_samples(conformity, labels, train_margins)
        new_seeds = _select_medoids(dissimilarities, labels, uncertain_mask, seeds)
        has_converged = rounds_without_improvement >= MAX_ROUNDS_WITHOUT_IMPROVEMENT
        if has_converged or uncertain_mask.sum() < MIN_UNCERTAIN_SAMPLES or not len(new_seeds):
            break
        seeds = np.concatenate([seeds, new_seeds])
    initial = _initialize_prototypes(dissimilarities, labels, best_seeds, np.arange(len(labels)))
    return train_prototypes(dissimilarities, labels, *initial, k)


def _select_medoids(
    dissimilarities: FloatArray, labels: IntArray, uncertain_mask: BoolArray, seeds: IntArray
) -> IntArray:
    """Return the medoid of the uncertain samples of each class that is below its prototype limit."""
    candidates = np.setdiff1d(np.flatnonzero(uncertain_mask), seeds)
    max_seed_counts = np.minimum(np.bincount(labels), MAX_PROTOTYPES_PER_CLASS) - 1
    medoids = []
    for label in np.unique(labels[candidates]):
        if np.count_nonzero(labels[seeds] == label) < max_seed_counts[label]:
            members = candidates[labels[candidates] == label]
            medoids.append(members[dissimilarities[np.ix_(members, members)].sum(axis=0).argmin()])
    return np.array(medoids, int)


def _initialize_prototypes(
    dissimilarities: FloatArray, labels: IntArray, seeds: IntArray, indices: IntArray
) -> tuple[FloatArray, IntArray]:
    """Return coefficients over `indices`, and labels: the class means, then the mean of each seed's neighbours."""
    alphas = [compute_class_means(labels[indices])]
    for seed in seeds:
        members = np.flatnonzero(labels[indices] == labels[seed])
        nearest = members[np.argsort(dissimilarities[seed, indices[members]], kind="stable")[:_SEED_NEIGHBOUR_COUNT]]
        alphas.append(normalize_coefficients(np.isin(np.arange(len(indices)), nearest)[None].astype(np.float32)))
    return np.concatenate(alphas), np.concatenate([np.arange(labels.max() + 1), labels[seeds]])
