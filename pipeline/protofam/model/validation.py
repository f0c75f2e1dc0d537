"""A model's performance on its held-out references."""

from collections import Counter
from dataclasses import dataclass
from typing import Self

import numpy as np

from protofam.arrays import FloatArray, IntArray, StringArray
from protofam.calibration.conformal import compute_p_values
from protofam.calibration.family_scores import FamilyScores
from protofam.calibration.regression import expit
from protofam.errors import format_truncated_list
from protofam.sequences.reference import Reference
from protofam.settings import PredictionConfig

WEAK_FAMILY_RECALL = 0.8
ERROR_RATES = (0.01, 0.02, 0.05, 0.1, 0.2)
_MAX_LISTED = 200
_PROBABILITY_BIN_EDGES = (0.1, 0.3, 0.5, 0.7, 0.9, 0.99)


@dataclass(frozen=True)
class ValidationMetrics:
    """Held-out performance. The counts are per family.

    Attributes:
        correct_counts: Held-out members whose best family is their own.
        covered_counts: Held-out members whose prediction set, at the default error rate, contains their family.
        confusions: (true family, predicted family, count).
        set_sizes: The mean prediction set size at each of ERROR_RATES.
        reliability: (mean probability of the best family among the families, accuracy, count) for each probability bin.
    """

    member_counts: IntArray
    held_out_counts: IntArray
    correct_counts: IntArray
    covered_counts: IntArray
    confusions: list[tuple[str, str, int]]
    set_sizes: list[float]
    reliability: list[tuple[float, float, int]]

    @classmethod
    def compute(cls, reference: Reference, indices: IntArray, scores: FamilyScores, margins: FloatArray) -> Self:
        """Summarize the `scores` of the held-out references `indices`, under the sorted calibration `margins`."""
        names, labels, predicted = reference.families, reference.labels[indices], scores.best_family
        p_values, is_correct = compute_p_values(scores.logits, margins) * (scores.families >= 0), predicted == labels
        is_covered = ((p_values > PredictionConfig.error_rate) & (scores.families == labels[:, None])).any(
            axis=1
        ) | is_correct
        confusions = Counter(zip(names[labels[~is_correct]], names[predicted[~is_correct]], strict=True))
        probabilities = expit(scores.compute_best_logits())
        bins = np.digitize(probabilities, _PROBABILITY_BIN_EDGES)
        set_sizes = [np.maximum((p_values > rate).sum(axis=1), 1) for rate in ERROR_RATES]
        return cls(
            member_counts=np.bincount(reference.labels, minlength=len(names)),
            held_out_counts=np.bincount(labels, minlength=len(names)),
            correct_counts=np.bincount(labels[is_correct], minlength=len(names)),
            covered_counts=np.bincount(labels[is_covered], minlength=len(names)),
            confusions=[(*pair, count) for pair, count in confusions.most_common(_MAX_LISTED)],
            set_sizes=[float(sizes.sum() / max(len(sizes), 1)) for sizes in set_sizes],
            reliability=[
                (float(probabilities[bins == index].mean()), float(is_correct[bins == index].mean()), int(count))
                for index, count in zip(*np.unique(bins, return_counts=True), strict=True)
            ],
        )

    @property
    def accuracy(self) -> float | None:
        """None if no reference was held out."""
        return float(self.correct_counts.sum() / self.held_out_counts.sum()) if self.held_out_counts.any() else None

    @property
    def weak_families(self) -> IntArray:
        """The families with a recall below WEAK_FAMILY_RECALL, lowest first."""
        families = np.flatnonzero(self.correct_counts < WEAK_FAMILY_RECALL * self.held_out_counts)
        return families[np.argsort(self.correct_counts[families] / self.held_out_counts[families], kind="stable")]

    def list_caveats(self, families: StringArray) -> list[str]:
        """Describe the limitations that follow from a small reference."""
        held_out_count, caveats = int(self.held_out_counts.sum()), []
        if len(families) == 1:
            caveats.append("With one family, the model only separates members from non-members.")
        if len(singleton_families := families[self.member_counts == 1]):
            names = format_truncated_list(singleton_families)
            caveats.append(f"Singleton families cannot be validated, so no guarantee covers them: {names}.")
        if held_out_count < 100:
            caveats.append(f"Probabilities are imprecise: the calibration set has {held_out_count} proteins.")
        if (self.member_counts == 2).any():
            caveats.append("A family of two is validated against one member, so its metrics are pessimistic.")
        return caveats

    def list_summary_lines(self, families: StringArray, suspected_mislabels: list[tuple[str, str, str]]) -> list[str]:
        weak = [f"{families[i]} ({self.correct_counts[i]}/{self.held_out_counts[i]})" for i in self.weak_families]
        confusions = [f"{family} as {predicted} ({count})" for family, predicted, count in self.confusions]
        mislabels = [f"{name} ({label}, predicted {predicted})" for name, label, predicted in suspected_mislabels]
        accuracy = "unknown" if self.accuracy is None else f"{self.accuracy:.1%} of {self.held_out_counts.sum():,}"
        return [
            f"Held-out accuracy: {accuracy}",
            f"Weak families: {format_truncated_list(weak) or 'none'}",
            f"Misclassified: {format_truncated_list(confusions) or 'none'}",
            f"Suspected mislabels: {format_truncated_list(mislabels) or 'none'}",
            *self.list_caveats(families),
        ]
