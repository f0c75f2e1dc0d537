"""Searches references against models that were fitted without them, to imitate each kind of query."""

from dataclasses import dataclass

import numpy as np

from protofam.alignment.aligner import Aligner
from protofam.arrays import BoolArray, IntArray, compute_starts, expand_ranges, rank_within_groups
from protofam.auto.family_fit import fit_families
from protofam.auto.family_models import merge_family_models
from protofam.auto.members import Members
from protofam.auto.observations import Observations, observe_in_batches
from protofam.auto.preparation import compute_distances, prepare_sequences
from protofam.auto.search import HomologySearch
from protofam.sequences.packed import PackedSequences

FOLD_COUNT = 5
CLADE_FOLD_COUNT = 3
# The sample sizes. They shrink for a model of more than _FULL_SAMPLE_COLUMNS, whose scan dominates the time.
MAX_MEMBERS = 6000
MAX_NON_MEMBERS = 2000
MAX_DECOYS = 500
_MIN_DECOYS = 100
_SHUFFLE_WINDOW = 30
MAX_CLADE_FAMILIES = 1000
_FULL_SAMPLE_COLUMNS = 1_500_000
_MIN_SAMPLE_FRACTION = 0.2
_MAX_QUERIES_PER_CLADE = 8


@dataclass(frozen=True)
class HeldOutSet:
    """The observations of the references `indices`."""

    indices: IntArray
    observations: Observations

    def select(self, rows: BoolArray) -> HeldOutSet:
        return HeldOutSet(self.indices[rows], self.observations[rows])


@dataclass(frozen=True)
class CrossFitter:
    """Holds references out of `search`, whose models were fitted to `members`.

    The references are in pseudo-random order, so the first ones are a fair sample.
    """

    search: HomologySearch
    members: Members
    aligner: Aligner
    seed: int

    @property
    def _labels(self) -> IntArray:
        return self.members.labels[: self.members.reference_count]

    def _scale_sample(self, size: int) -> int:
        return int(size * np.clip(_FULL_SAMPLE_COLUMNS / len(self.search.models.scores), _MIN_SAMPLE_FRACTION, 1))

    def _list_references(self, min_family_size: int) -> IntArray:
        labels = self._labels
        return np.flatnonzero((labels >= 0) & (self.search.models.member_counts[labels] >= min_family_size))

    def sample_members(self) -> IntArray:
        """Return the references that calibrate. The only member of a family cannot be held out."""
        return self._list_references(2)[: self._scale_sample(MAX_MEMBERS)]

    def hold_out_members(self, indices: IntArray) -> HeldOutSet:
        """Hold out the references `indices` in stratified folds."""
        labels = self._labels[indices]
        folds = (rank_within_groups(labels) + labels + self.seed) % FOLD_COUNT
        return self._search_folds([(indices[folds == fold],) * 2 for fold in range(FOLD_COUNT)])

    def hold_out_clades(self) -> HeldOutSet:
        """Hold out the half of a family that is nearest to a member: a new proteome is remote from all references."""
        references, models, sequences = self._list_references(3), self.search.models, self.search.references
        ranks = rank_within_groups(self._labels[references])
        families = self._labels[references[ranks == 0]][: self._scale_sample(MAX_CLADE_FAMILIES)]
        folds = []
        for fold in range(CLADE_FOLD_COUNT):
            pivots = references[(ranks == fold) & np.isin(self._labels[references], families)]
            sizes = models.member_counts[self._labels[pivots]]
            others = models.members[expand_ranges(models.member_starts[self._labels[pivots]], sizes)]
            pivots, groups = np.repeat(pivots, sizes), np.repeat(compute_starts(sizes)[:-1], sizes)
            scores = self.aligner.score_pairs(sequences.packed, sequences.packed, pivots, others)
            distances = compute_distances(
                scores, np.minimum(sequences.self_scores[pivots], sequences.self_scores[others])
            )
            others = others[np.lexsort((others, distances - (pivots == others), groups))]
            nearness, sizes = np.arange(len(others)) - groups, np.repeat(sizes, sizes)
            folds.append(
                (others[nearness < (sizes + 1) // 2], others[nearness < (sizes // 6).clip(1, _MAX_QUERIES_PER_CLADE)])
            )
        return self._search_folds(folds)

    def hold_out_families(self) -> HeldOutSet:
        """Search references with their whole family absent, sampled evenly by family."""
        indices = self._sample_by_family(MAX_NON_MEMBERS if len(self.search.models.families) > 1 else 0)
        queries = self.search.references.select(indices)
        return HeldOutSet(indices, observe_in_batches(self.search, queries, self.aligner, self._labels[indices]))

    def search_decoys(self) -> Observations:
        """Search reversed references, which keep their composition and lose their ancestry."""
        indices = self._sample_by_family(MAX_DECOYS)
        reversed_count, indices = len(indices), np.resize(indices, max(len(indices), _MIN_DECOYS))
        packed = self.search.references.packed.select(indices).reverse()
        # A small reference is repeated with residues moved by a few positions, which keeps the local composition.
        rows = np.repeat(np.arange(len(indices)), packed.lengths)
        shifts = (rows >= reversed_count) * _SHUFFLE_WINDOW * np.random.default_rng(self.seed).random(len(rows))
        shuffled = PackedSequences(packed.residues[np.lexsort((np.arange(len(rows)) + shifts, rows))], packed.starts)
        decoys = prepare_sequences(shuffled, self.aligner.table)
        excluded = self._labels[indices] if len(self.search.models.families) > 1 else None
        return observe_in_batches(self.search, decoys, self.aligner, excluded)

    def _sample_by_family(self, size: int) -> IntArray:
        references = self._list_references(1)
        return references[
            np.argsort(rank_within_groups(self._labels[references]), kind="stable")[: self._scale_sample(size)]
        ]

    def _search_folds(self, folds: list[tuple[IntArray, IntArray]]) -> HeldOutSet:
        """For each fold, refit the families without its first list of references, and search its second."""
        parts = []
        for removed, indices in folds:
            search = self.search
            if len(removed):
                families = np.unique(self._labels[removed])
                refitted = fit_families(self.members.exclude(removed), families, search.parameters, self.aligner)
                search = search.replace_models(merge_family_models([search.models, refitted]))
            parts.append(observe_in_batches(search, search.references.select(indices), self.aligner))
        return HeldOutSet(np.concatenate([indices for _, indices in folds]), Observations.concatenate(parts))
