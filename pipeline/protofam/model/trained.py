"""The trained model."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from protofam.alignment.scoring import Scoring
from protofam.arrays import FloatArray, IntArray, StringArray
from protofam.auto.family_models import FamilyModels
from protofam.auto.likelihood import LikelihoodModel
from protofam.auto.members import Recruitment
from protofam.auto.parameters import SearchParameters
from protofam.auto.preparation import prepare_sequences
from protofam.auto.search import HomologySearch
from protofam.methods.scorer import Scorer
from protofam.model.negatives import NegativeIndex
from protofam.model.stored_sequences import StoredSequences
from protofam.model.validation import ValidationMetrics
from protofam.sequences.hierarchy import Hierarchy


@dataclass(frozen=True)
class TrainedModel:
    """Everything that prediction and an update need.

    Attributes:
        settings: A record of the training settings. Prediction does not read it.
        origin: The protofam version and the checksums of the training data.
        families: The family names; labels index into this array.
        reference_residues: The total length of the reference: the database size of E-values.
        references: All references, unless the model comes from format 1, which kept only exemplars.
        corrected_labels: For a suspected mislabel, the family that it fits; otherwise -1.
        unlabelled: The unlabelled sequences that the model uses, with the family whose profiles each one joined.
        recruitment: How each of those joined.
        negatives: Known non-members, with their best families.
        margins: The sorted conformal margins of the held-out references.
        uncalibrated_count: The references that updates have added since the last calibration.
    """

    settings: dict[str, Any]
    origin: dict[str, str]
    scoring: Scoring
    families: StringArray
    hierarchy_separator: str | None
    reference_residues: int
    references: StoredSequences
    corrected_labels: IntArray
    unlabelled: StoredSequences
    recruitment: Recruitment
    negatives: StoredSequences
    search_parameters: SearchParameters
    family_models: FamilyModels
    likelihood: LikelihoodModel
    scorer: Scorer
    margins: FloatArray
    metrics: ValidationMetrics
    uncalibrated_count: int = 0

    @property
    def reference_count(self) -> int:
        """The size of the reference that the model was trained on."""
        return int(self.metrics.member_counts.sum())

    @cached_property
    def search(self) -> HomologySearch:
        references = prepare_sequences(self.references.packed, self.scoring.substitution_table)
        return HomologySearch.build(self.search_parameters, references, self.references.labels, self.family_models)

    @cached_property
    def negative_index(self) -> NegativeIndex | None:
        return NegativeIndex.build(self.negatives, self.search_parameters) if len(self.negatives) else None

    @cached_property
    def hierarchy(self) -> Hierarchy | None:
        return Hierarchy.build(self.families, self.hierarchy_separator) if self.hierarchy_separator else None

    @cached_property
    def reference_indices(self) -> dict[str, int]:
        """The index of each reference, by sequence."""
        return {sequence: index for index, sequence in enumerate(self.references.packed.to_strings())}

    def build_indexes(self) -> None:
        """Build what is otherwise built on first use, so that threads do not each build it."""
        _ = self.search.scanner, self.reference_indices, self.negative_index, self.hierarchy

    def list_suspected_mislabels(self) -> list[tuple[str, str, str]]:
        """Return the id, the label and the better-fitting family of each, sorted by label and id."""
        indices = np.flatnonzero(self.corrected_labels >= 0)
        labels, corrected = (
            self.families[self.references.labels[indices]],
            self.families[self.corrected_labels[indices]],
        )
        return sorted(
            zip(self.references.ids[indices], labels, corrected, strict=True), key=lambda row: (row[1], row[0])
        )

    def format_summary(self) -> str:
        """Describe the model's size and its held-out performance."""
        headline = (
            f"Method {self.settings['method']}: {self.reference_count:,} references in {len(self.families):,} "
            f"families, {len(self.family_models.profile_lengths):,} profiles"
        )
        return "\n".join([headline, *self.metrics.list_summary_lines(self.families, self.list_suspected_mislabels())])
