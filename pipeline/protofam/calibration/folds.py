"""Stratified folds that accept classes of one or two samples."""

import numpy as np

from protofam.arrays import IntArray


def assign_stratified_folds(labels: IntArray, fold_count: int, rng: np.random.Generator) -> IntArray:
    """Return each sample's fold index, assigned round-robin within its class.

    scikit-learn's StratifiedKFold raises when every class is smaller than `fold_count`.
    """
    order = np.lexsort((rng.random(len(labels)), labels))
    folds = np.empty(len(labels), int)
    folds[order] = np.arange(len(labels)) % fold_count
    return folds
