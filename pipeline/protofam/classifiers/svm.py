"""scikit-learn's SVM, reduced to the coefficients that prediction needs."""

import numpy as np
from sklearn import config_context
from sklearn.svm import SVC

from protofam.arrays import FloatArray, IntArray

# An indefinite or badly scaled kernel can prevent convergence.
_MAX_ITERATIONS = 1_000_000


def create_kernel_svm(cost: float) -> SVC:
    return SVC(C=cost, kernel="precomputed", max_iter=_MAX_ITERATIONS)


def fit_one_vs_rest(kernel: FloatArray, labels: IntArray, cost: float) -> tuple[FloatArray, FloatArray]:
    """Return the dual coefficients (classes, samples) and biases (classes,) for `kernel` (samples, samples)."""
    class_count = labels.max() + 1
    coefficients, biases = np.zeros((class_count, len(labels))), np.zeros(class_count)
    kernel = np.ascontiguousarray(kernel, float)
    with config_context(assume_finite=True):
        for label in range(class_count if class_count > 1 else 0):
            classifier = create_kernel_svm(cost).fit(kernel, labels == label)
            coefficients[label, classifier.support_] = classifier.dual_coef_[0]
            biases[label] = classifier.intercept_[0]
    return coefficients, biases
