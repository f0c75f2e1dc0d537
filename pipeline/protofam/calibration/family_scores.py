"""A method's ranking of the families: the interface between a method and its calibration."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from protofam.arrays import BoolArray, FloatArray, IntArray
from protofam.calibration.conformal import compute_margins

MAX_RANKED_FAMILIES = 12
MAX_LOGIT = 50.0


@dataclass(frozen=True)
class FamilyScores:
    """Each sample's best families and their softmax logits, in descending order.

    Both arrays have the shape (samples, MAX_RANKED_FAMILIES), and are padded with -1 and −inf.
    """

    families: IntArray
    logits: FloatArray

    @classmethod
    def rank(cls, logits: FloatArray, families: IntArray | None = None) -> FamilyScores:
        """Keep the highest of `logits` (samples, columns). Without `families`, the columns are the families."""
        order = np.argsort(-logits, axis=1, kind="stable")[:, :MAX_RANKED_FAMILIES]
        top = np.take_along_axis(logits, order, axis=1).astype(np.float32)
        ranked = np.where(top > -np.inf, order if families is None else np.take_along_axis(families, order, axis=1), -1)
        padding = ((0, 0), (0, MAX_RANKED_FAMILIES - order.shape[1]))
        return cls(np.pad(ranked, padding, constant_values=-1), np.pad(top, padding, constant_values=-np.inf))

    @classmethod
    def concatenate(cls, parts: Sequence[FamilyScores]) -> FamilyScores:
        return cls(np.concatenate([part.families for part in parts]), np.concatenate([part.logits for part in parts]))

    def __getitem__(self, rows: IntArray | BoolArray | slice) -> FamilyScores:
        return FamilyScores(self.families[rows], self.logits[rows])

    @property
    def best_family(self) -> IntArray:
        return self.families[:, 0]

    def compute_best_logits(self) -> FloatArray:
        """Return the log-odds of the best family against all others."""
        others = np.exp(self.logits[:, 1:].astype(float) - self.logits[:, :1]).sum(axis=1)
        best_logits: FloatArray = -np.log(np.maximum(others, np.exp(-MAX_LOGIT)))
        return best_logits

    def compute_label_margins(self, labels: IntArray) -> FloatArray:
        """Return the conformal margin of each sample's true family; −inf if it is not ranked."""
        margins: FloatArray = np.where(self.families == labels[:, None], compute_margins(self.logits), -np.inf).max(
            axis=1
        )
        return margins


def promote_columns(logits: FloatArray, columns: IntArray) -> None:
    """Raise each row's entry in `columns` to MAX_LOGIT above all others, in place; -1 leaves the row alone."""
    rows = np.flatnonzero(columns >= 0)
    logits[rows, columns[rows]] = logits[rows].max(axis=1) + MAX_LOGIT
