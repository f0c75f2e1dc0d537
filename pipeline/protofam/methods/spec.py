"""Parses method names. No other module interprets them."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from protofam.arrays import FloatArray, IntArray
from protofam.classifiers.predictors import MatrixClassifier, NeighbourClassifier
from protofam.errors import InputError
lazy from protofam.classifiers import baselines, crpc, relational, space

type FitFunction = Callable[[FloatArray, IntArray, np.random.Generator], MatrixClassifier]


@dataclass(frozen=True)
class MethodSpec:
    """A parsed method name.

    Attributes:
        fit_classifier: Fits a paper's method to dissimilarities (labelled, labelled + unlabelled) and labels in which
            every class from 0 up occurs. None for `auto`, which needs sequences.
        uses_unlabelled: Whether the method can use an unlabelled set.
        requires_unlabelled: Whether the method is defined by its unlabelled set (`-se`).
        fixed_measure: Overrides the `measure` setting.
    """

    name: str
    fit_classifier: FitFunction | None = None
    uses_unlabelled: bool = False
    requires_unlabelled: bool = False
    fixed_measure: str | None = None

    @property
    def is_matrix_method(self) -> bool:
        """Whether the method is fitted to the full dissimilarity matrix."""
        return self.fit_classifier is not None


def parse_method(name: str) -> MethodSpec:
    """Return the specification of a method name, such as "auto", "crpc-3" or "space-svm-se-lp".

    Raises:
        InputError: If the name is unknown.
    """
    if name == "auto":
        return MethodSpec(name, uses_unlabelled=True)
    if match := re.fullmatch(r"(?P<conformal>c)?rpc(-(?P<k>[1-9]\d*))?", name):
        k = int(match["k"]) if match["k"] else None
        if match["conformal"]:
            return MethodSpec(name, lambda matrix, labels, rng: crpc.fit_crpc(matrix, labels, rng, k))
        return MethodSpec(name, lambda matrix, labels, _: relational.fit_rpc(matrix, labels, k))
    if match := re.fullmatch(r"space-(?P<base>svm|1nn)(?P<se>-se)?(?P<lp>-lp)?", name):
        fit = partial(_fit_space, use_svm=match["base"] == "svm", select_columns=bool(match["lp"]))
        return MethodSpec(name, fit, uses_unlabelled=bool(match["se"]), requires_unlabelled=bool(match["se"]))
    if name in ("svm-clip", "svm-flip"):
        flip = name == "svm-flip"
        return MethodSpec(name, lambda matrix, labels, rng: baselines.fit_spectral_svm(matrix, labels, rng, flip))
    if name == "knn":
        return MethodSpec(name, lambda matrix, labels, _: baselines.fit_knn(matrix, labels))
    if name == "best-hit":
        return MethodSpec(name, _fit_best_hit, fixed_measure="reciprocal")
    raise InputError(
        f"unknown method {name!r}: use auto, rpc, crpc, rpc-K, crpc-K, space-svm or space-1nn "
        "(each with -se, -lp or -se-lp), knn, svm-clip, svm-flip or best-hit"
    )


def _fit_space(
    points: FloatArray, labels: IntArray, _: np.random.Generator, *, use_svm: bool, select_columns: bool
) -> MatrixClassifier:
    columns = space.select_prototypes(points, labels) if select_columns else np.arange(points.shape[1])
    return (space.fit_space_svm if use_svm else space.fit_space_neighbour)(points, labels, columns)


def _fit_best_hit(_: FloatArray, labels: IntArray, __: np.random.Generator) -> MatrixClassifier:
    return NeighbourClassifier(np.arange(len(labels)), labels, k=0)
