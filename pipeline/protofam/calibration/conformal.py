"""Conformal prediction (Schleif et al. 2012) from conformity scores of shape (samples, classes)."""

import numpy as np

from protofam.arrays import FloatArray, IntArray


def compute_best_rival(conformity: FloatArray) -> FloatArray:
    """Return, for each sample and class, the maximum conformity of the other classes; 0 for a single class."""
    if conformity.shape[1] == 1:
        return np.zeros_like(conformity)
    second, first = np.partition(conformity, -2, axis=1)[:, -2:].T
    rivals: FloatArray = np.where(conformity == first[:, None], second[:, None], first[:, None])
    return rivals


def compute_margins(conformity: FloatArray) -> FloatArray:
    """Return the negated nonconformity: each class's conformity minus that of its best rival."""
    return conformity - np.nan_to_num(compute_best_rival(conformity), neginf=0)


def compute_label_margins(conformity: FloatArray, labels: IntArray) -> FloatArray:
    """Return the margin of each sample's true class, shape (samples,)."""
    return compute_margins(conformity)[np.arange(len(labels)), labels]


def compute_calibration_margins(conformity: FloatArray, labels: IntArray) -> FloatArray:
    """Return the true-class margins of a calibration set, sorted as `compute_p_values` requires."""
    return np.sort(compute_label_margins(conformity, labels))


def compute_p_values(conformity: FloatArray, calibration_margins: FloatArray) -> FloatArray:
    """Return the conformal p-values (the paper's r): (#{calibration margins <= margin} + 1) / (n + 1)."""
    ranks = np.searchsorted(calibration_margins, compute_margins(conformity), side="right")
    p_values: FloatArray = (ranks + 1) / (len(calibration_margins) + 1)
    return p_values


def compute_confidence_and_credibility(p_values: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return 1 − the second largest p-value (equation 4) and the largest p-value (equation 5) of each sample."""
    return 1 - compute_best_rival(p_values).min(axis=1), p_values.max(axis=1)
