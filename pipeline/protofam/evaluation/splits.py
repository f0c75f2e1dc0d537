"""Train-test splits. The label of a test sample never reaches training."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csgraph, csr_array
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from protofam.arrays import BoolArray, IntArray, rank_within_groups
from protofam.errors import InputError, log

MAX_LEAVE_FAMILY_OUT_SPLITS = 3
LABELLED_COUNTS_PER_FAMILY = (1, 2, 4, 8, 16, 32, 64)
UNLABELLED_COUNTS = (0, 25, 100, 400, 1600)


@dataclass(frozen=True)
class Split:
    """Sample indices. `unlabelled` is a subset of `test`, for semi-supervised methods."""

    train: IntArray
    test: IntArray
    unlabelled: IntArray


def iter_cross_validation_splits(
    labels: IntArray, fold_count: int, repeat_count: int, relative_mask: BoolArray | None, seed: int
) -> Iterator[Split]:
    """Yield repeated stratified folds, keeping the connected components of `relative_mask` together.

    Raises:
        InputError: If fewer than two folds are possible.
    """
    groups = None
    if relative_mask is not None:
        adjacency: Any = csr_array(relative_mask)
        groups = csgraph.connected_components(adjacency, directed=False)[1]
    max_fold_count = min(np.bincount(labels).max(), len(labels) if groups is None else groups.max() + 1)
    if max_fold_count < 2:
        raise InputError("cross-validation needs a family with at least two members that are not close relatives")
    if max_fold_count < fold_count:
        log.warning(f"the families are too small for folds={fold_count}; using {max_fold_count} folds")
    splitter_class = StratifiedKFold if groups is None else StratifiedGroupKFold
    for repeat in range(repeat_count):
        with warnings.catch_warnings(action="ignore"):  # A family may have fewer members than there are folds.
            splitter = splitter_class(min(fold_count, max_fold_count), shuffle=True, random_state=seed + repeat)
            splits = list(splitter.split(labels, labels, groups))
        yield from (Split(train, test, test) for train, test in splits if len(train) and len(test))


def iter_leave_family_out_splits(labels: IntArray, rng: np.random.Generator) -> Iterator[Split]:
    """Yield splits whose test set has all members of a fifth of the families, and a fifth of each other family."""
    families = rng.permutation(int(labels.max()) + 1)
    if len(families) > 1:
        for excluded_families in np.array_split(families, min(5, len(families)))[:MAX_LEAVE_FAMILY_OUT_SPLITS]:
            is_test = np.isin(labels, excluded_families) | (_draw_ranks(labels, rng) % 5 == 4)
            yield Split(np.flatnonzero(~is_test), np.flatnonzero(is_test), np.flatnonzero(is_test))


def iter_learning_curve_splits(labels: IntArray, rng: np.random.Generator) -> Iterator[Split]:
    """Yield each combination of a labelled and an unlabelled set size, with one test set."""
    ranks, family_sizes = _draw_ranks(labels, rng), np.bincount(labels)
    labelled_counts = [count for count in LABELLED_COUNTS_PER_FAMILY if count <= np.median(family_sizes) / 2] or [1]
    test = rng.permutation(np.flatnonzero(ranks >= labelled_counts[-1]))[: UNLABELLED_COUNTS[-1]]
    for labelled_count in labelled_counts:
        for unlabelled_count in sorted({min(count, len(test)) for count in UNLABELLED_COUNTS}):
            yield Split(np.flatnonzero(ranks < labelled_count), test, test[:unlabelled_count])


def _draw_ranks(labels: IntArray, rng: np.random.Generator) -> IntArray:
    """Return a random rank for each sample within its family."""
    order = rng.permutation(len(labels))
    return rank_within_groups(labels[order])[np.argsort(order)]
