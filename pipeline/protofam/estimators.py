"""The papers' classifiers as a scikit-learn estimator on precomputed dissimilarities."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from protofam.arrays import AnyArray, BoolArray, FloatArray
from protofam.calibration.conformal import compute_calibration_margins, compute_p_values
from protofam.methods.matrix_fit import LabelledMatrix, fit_matrix_method
from protofam.methods.spec import parse_method
from protofam.settings import PredictionConfig


class DissimilarityClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A conformal classifier on precomputed dissimilarities.

    For prediction, X has shape (new samples, the columns given to `fit`).

    Args:
        method: Any method name but "auto".
        conformal: Whether to calibrate, which takes five further fits and enables `predict_p` and `predict_set`.
        random_state: The seed for fold assignment.

    Attributes:
        classes_: The class labels.
        exemplars_: The indices of the columns that prediction reads.
    """

    # Tells scikit-learn that pairwise input holds distances, not a kernel.
    metric = "precomputed"

    def __init__(self, method: str = "crpc", conformal: bool = True, random_state: int = 0) -> None:
        self.method = method
        self.conformal = conformal
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = True
        return tags

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit to X (samples, samples). For an `-se` method, columns of unlabelled samples may follow.

        Raises:
            ValueError: If `method` or the shape of X is invalid.
        """
        method = parse_method(self.method)
        dissimilarities, targets = validate_data(self, X, y, dtype=[np.float64, np.float32])
        check_classification_targets(targets)
        row_count, column_count = dissimilarities.shape
        if column_count < row_count or (column_count > row_count and not method.uses_unlabelled):
            raise ValueError(
                f"X must be square, with further columns only for an -se method; got shape {dissimilarities.shape}"
            )
        self.classes_, labels = np.unique(targets, return_inverse=True)
        fitted, held_out = fit_matrix_method(
            method,
            LabelledMatrix(dissimilarities, labels),
            np.arange(row_count),
            np.arange(row_count, column_count),
            np.random.default_rng(self.random_state),
            np.inf if self.conformal else 0,
        )
        self.classifier_, self.exemplars_ = fitted.classifier, fitted.exemplar_indices
        if self.conformal:
            self.margins_ = compute_calibration_margins(held_out.conformity, labels[held_out.indices])
        return self

    def _compute_conformity(self, X: ArrayLike) -> FloatArray:
        check_is_fitted(self)
        return self.classifier_.compute_conformity(validate_data(self, X, dtype=float, reset=False)[:, self.exemplars_])

    def decision_function(self, X: ArrayLike) -> FloatArray:
        """Return the conformities (samples, classes); for two classes, their difference (samples,)."""
        conformity = self._compute_conformity(X)
        return conformity[:, 1] - conformity[:, 0] if len(self.classes_) == 2 else conformity

    def predict(self, X: ArrayLike) -> AnyArray:
        """Return the class of highest conformity for each sample."""
        class_indices = self._compute_conformity(X).argmax(axis=1)
        predicted: AnyArray = self.classes_[class_indices]
        return predicted

    def predict_p(self, X: ArrayLike) -> FloatArray:
        """Return the conformal p-values (samples, classes)."""
        check_is_fitted(self, "margins_", msg="fit %(name)s with conformal=True first")
        return compute_p_values(self._compute_conformity(X), self.margins_)

    def predict_set(self, X: ArrayLike, error_rate: float = PredictionConfig.error_rate) -> BoolArray:
        """Return the prediction sets as a mask (samples, classes): p-value > `error_rate`.

        Raises:
            ValueError: Unless 0 < `error_rate` < 1.
        """
        return self.predict_p(X) > PredictionConfig(error_rate=error_rate).error_rate
