"""Fits a paper's method and cross-fits its calibration set, for training, evaluation and the estimator alike."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from protofam.arrays import FloatArray, IntArray
from protofam.calibration.family_scores import FamilyScores
from protofam.calibration.folds import assign_stratified_folds
from protofam.calibration.regression import fit_softmax
from protofam.classifiers.predictors import MatrixClassifier
from protofam.errors import InputError
from protofam.methods.spec import MethodSpec

FOLD_COUNT = 5
_DEFAULT_CONFORMITY_SCALE = 0.3


class LabelledMatrix(NamedTuple):
    """`dissimilarities` of shape (labelled, labelled + unlabelled), and the rows' class indices."""

    dissimilarities: FloatArray
    labels: IntArray


class HeldOutConformity(NamedTuple):
    """The `conformity` (samples, classes) of the rows `indices`, from classifiers fitted without them."""

    indices: IntArray
    conformity: FloatArray


@dataclass(frozen=True)
class FittedClassifier:
    """A classifier fitted to a subset of a LabelledMatrix.

    Attributes:
        exemplar_indices: The matrix columns that the classifier reads.
        exemplar_labels: Their indices in `classes`; −1 if unlabelled.
        classes: The matrix's classes that occur in the subset.
    """

    classifier: MatrixClassifier
    exemplar_indices: IntArray
    exemplar_labels: IntArray
    classes: IntArray

    def compute_conformity(self, matrix: LabelledMatrix, row_indices: IntArray) -> FloatArray:
        """Return the conformity of the given rows for all classes of `matrix`; −inf for a class that was not fitted."""
        conformity = np.full((len(row_indices), matrix.labels.max() + 1), -np.inf)
        block = matrix.dissimilarities[np.ix_(row_indices, self.exemplar_indices)]
        conformity[:, self.classes] = self.classifier.compute_conformity(block)
        return conformity


def fit_matrix_method(
    method: MethodSpec,
    matrix: LabelledMatrix,
    train_indices: IntArray,
    unlabelled_indices: IntArray,
    rng: np.random.Generator,
    held_out_count: float = math.inf,
) -> tuple[FittedClassifier, HeldOutConformity]:
    """Fit `method` to the rows `train_indices`, and repeat the whole fit without each calibration fold.

    Args:
        held_out_count: No further fold is fitted once this many samples are held out.

    Raises:
        InputError: If the method needs sequences.
    """
    fit_classifier = method.fit_classifier
    if fit_classifier is None:
        raise InputError(f"method {method.name} needs sequences; for a matrix, use a method such as space-svm")

    def fit_subset(rows: IntArray, unlabelled: IntArray) -> FittedClassifier:
        classes, labels = np.unique(matrix.labels[rows], return_inverse=True)
        columns = np.concatenate([rows, unlabelled]) if method.uses_unlabelled else rows
        classifier = fit_classifier(matrix.dissimilarities[np.ix_(rows, columns)], labels, rng)
        column_labels = np.concatenate([labels, np.full(len(unlabelled), -1)])
        return FittedClassifier(classifier, columns[classifier.columns], column_labels[classifier.columns], classes)

    fitted = fit_subset(train_indices, unlabelled_indices)
    held_out = train_indices[:0]
    conformities: list[FloatArray] = [np.empty((0, matrix.labels.max() + 1))]
    if held_out_count:
        labels = matrix.labels[train_indices]
        # The only member of a class is never held out.
        folds = np.where(np.bincount(labels)[labels] > 1, assign_stratified_folds(labels, FOLD_COUNT, rng), -1)
        for fold in np.unique(folds[folds >= 0]):
            fold_rows = train_indices[folds == fold]
            # Queries are often in the unlabelled set, so the held-out samples join it too.
            unlabelled = np.concatenate([unlabelled_indices, fold_rows]) if len(unlabelled_indices) else held_out[:0]
            conformities.append(
                fit_subset(train_indices[folds != fold], unlabelled).compute_conformity(matrix, fold_rows)
            )
            held_out = np.concatenate([held_out, fold_rows])
            if len(held_out) >= held_out_count:
                break
    return fitted, HeldOutConformity(held_out, np.concatenate(conformities))


def fit_inverse_temperature(conformity: FloatArray, labels: IntArray) -> float:
    """Return the factor that makes held-out conformities (samples, classes) the logits of a softmax."""
    scores = FamilyScores.rank(conformity)
    rows, columns = np.nonzero(scores.families == labels[:, None])
    is_present = scores.families >= 0
    scale = float(np.std(scores.logits[is_present])) + 1e-6 if len(rows) else _DEFAULT_CONFORMITY_SCALE
    features = np.where(is_present, scores.logits / scale, 0)[rows, :, None]
    (weight,) = fit_softmax(features, is_present[rows], columns, np.array([3.0]), np.array([0.01]))
    return max(float(weight), 0.1) / scale
