"""Fitted classifiers as plain arrays.

Each reads the dissimilarities (samples, len(columns)) to its exemplars, whose indices in the training matrix are
`columns`, and returns conformities (samples, classes). A higher conformity is a better fit.
"""

from dataclasses import dataclass

import numpy as np

from protofam.arrays import FloatArray, IntArray, compute_max_by_label, compute_reproducible_matmul
from protofam.calibration.conformal import compute_best_rival


def _compute_min_by_class(distances: FloatArray, labels: IntArray) -> FloatArray:
    return -compute_max_by_label(-distances, labels, int(labels.max()) + 1)


def compute_relative_margin(distances: FloatArray) -> FloatArray:
    """Return (d⁻ − d⁺) / (|d⁻| + |d⁺|) for distances (samples, classes).

    d⁺ is the distance to the class, and d⁻ that to the nearest other class. Unlike Schleif et al.'s d⁺/d⁻, this is
    defined for zero and negative distances.
    """
    if distances.shape[1] == 1:
        return -distances
    rival_distances = -compute_best_rival(-distances)
    margins: FloatArray = (rival_distances - distances) / np.maximum(np.abs(rival_distances) + np.abs(distances), 1e-12)
    return margins


@dataclass(frozen=True)
class PrototypeClassifier:
    """Relational prototypes (Schleif et al. 2012).

    Attributes:
        alphas: The coefficients α (prototypes, columns) of equation 1.
        offsets: ½ αᵀDα for each prototype.
        labels: The class of each prototype.
    """

    columns: IntArray
    alphas: FloatArray
    offsets: FloatArray
    labels: IntArray

    def compute_distances(self, dissimilarities: FloatArray) -> FloatArray:
        """Return the out-of-sample form of equation 2, dᵀα − ½ αᵀDα, as (samples, prototypes)."""
        return compute_reproducible_matmul(dissimilarities, self.alphas) - self.offsets

    def compute_conformity(self, dissimilarities: FloatArray) -> FloatArray:
        return compute_relative_margin(_compute_min_by_class(self.compute_distances(dissimilarities), self.labels))


@dataclass(frozen=True)
class LinearClassifier:
    """One-versus-rest hyperplanes: `weights` (classes, columns) and `biases` (classes,)."""

    columns: IntArray
    weights: FloatArray
    biases: FloatArray

    def compute_conformity(self, dissimilarities: FloatArray) -> FloatArray:
        return compute_reproducible_matmul(dissimilarities, self.weights) + self.biases


@dataclass(frozen=True)
class NeighbourClassifier:
    """k-nearest neighbours: the vote fraction plus `margin_weight` times the relative margin, which breaks ties.

    With k = 0, the conformity is the relative margin alone (best hit).
    """

    columns: IntArray
    labels: IntArray
    k: int
    margin_weight: float = 0.01

    def compute_conformity(self, dissimilarities: FloatArray) -> FloatArray:
        margins = compute_relative_margin(_compute_min_by_class(dissimilarities, self.labels).astype(float))
        if not self.k:
            return margins
        neighbour_labels = self.labels[np.argpartition(dissimilarities, self.k - 1, axis=1)[:, : self.k]]
        votes = np.stack([np.bincount(row, minlength=margins.shape[1]) for row in neighbour_labels])
        # Dividing by k keeps one scale, because each calibration fold may select a different k.
        conformity: FloatArray = votes / self.k + self.margin_weight * margins
        return conformity


@dataclass(frozen=True)
class SpaceNeighbourClassifier:
    """Euclidean 1-nearest neighbour among the training `points` (samples, columns) in dissimilarity space."""

    columns: IntArray
    points: FloatArray
    labels: IntArray

    def compute_conformity(self, dissimilarities: FloatArray) -> FloatArray:
        # Centring avoids cancellation in |q|² + |p|² − 2 q·p.
        centre = self.points.mean(axis=0, dtype=float)
        queries, points = np.ascontiguousarray(dissimilarities - centre), self.points - centre
        squared_norms = (queries**2).sum(axis=1)[:, None] + (points**2).sum(axis=1)
        squared_distances = squared_norms - 2 * compute_reproducible_matmul(queries, points)
        return compute_relative_margin(np.sqrt(np.maximum(_compute_min_by_class(squared_distances, self.labels), 0)))


type MatrixClassifier = PrototypeClassifier | LinearClassifier | NeighbourClassifier | SpaceNeighbourClassifier
