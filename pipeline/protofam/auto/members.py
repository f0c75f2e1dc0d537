"""The sequences that family models are fitted to."""

from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from protofam.arrays import BoolArray, IntArray
from protofam.auto.preparation import PreparedSequences


@dataclass(frozen=True)
class Recruitment:
    """How each unlabelled sequence joined a family.

    Attributes:
        anchors: The reference that it owes its family to; -1 if it joined none.
        starts, lengths: The part that aligned to the family. The rest may hold other domains, and is not used.
        is_tentative: Whether it is too remote to count as a member. It then only helps to rank the families.
    """

    anchors: IntArray
    starts: IntArray
    lengths: IntArray
    is_tentative: BoolArray

    @classmethod
    def create_empty(cls, count: int) -> Recruitment:
        return cls(np.full(count, -1), np.zeros(count, np.int64), np.ones(count, np.int64), np.zeros(count, bool))

    def select(self, rows: IntArray | BoolArray) -> Recruitment:
        return Recruitment(*(getattr(self, field.name)[rows] for field in fields(self)))


@dataclass(frozen=True)
class Members:
    """The references, followed by the unlabelled sequences that `recruitment` describes.

    Unlabelled sequences enter profiles, but neither a family's breadth nor its list of members.

    Attributes:
        labels: The family of each sequence; -1 excludes it from every model.
    """

    sequences: PreparedSequences
    labels: IntArray
    recruitment: Recruitment

    @property
    def reference_count(self) -> int:
        return len(self.labels) - len(self.recruitment.anchors)

    @cached_property
    def references(self) -> PreparedSequences:
        is_all = self.reference_count == len(self.sequences)
        return self.sequences if is_all else self.sequences.select(np.arange(self.reference_count))

    @cached_property
    def is_tentative(self) -> BoolArray:
        return np.append(np.zeros(self.reference_count, bool), self.recruitment.is_tentative)

    def select_regions(self, indices: IntArray) -> PreparedSequences:
        """Return the sequences `indices`, with each unlabelled one cut to its recruited part."""
        sequences, rows = self.sequences.select(indices), indices - self.reference_count
        if (rows < 0).all():
            return sequences
        offsets, lengths = sequences.packed.starts[:-1].copy(), sequences.packed.lengths.copy()
        offsets[rows >= 0] += self.recruitment.starts[rows[rows >= 0]]
        lengths[rows >= 0] = self.recruitment.lengths[rows[rows >= 0]]
        return replace(sequences, packed=sequences.packed.extract(offsets, lengths))

    def exclude(self, references: IntArray) -> Members:
        """Remove the labels of `references`, and of the unlabelled sequences that depend on them."""
        anchors = np.append(np.arange(self.reference_count), self.recruitment.anchors)
        return replace(self, labels=np.where(np.isin(anchors, references), -1, self.labels))
