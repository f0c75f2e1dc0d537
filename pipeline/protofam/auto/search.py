"""The cascade that finds each query's candidate families: seeds, an ungapped scan, and gapped alignments."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from protofam.alignment.aligner import Aligner
from protofam.alignment.pairs import MAX_TRACEBACK_CELLS, StripedModels
from protofam.alignment.scan import UngappedScanner
from protofam.alignment.seed_index import SeedIndex
from protofam.arrays import (
    BoolArray,
    FloatArray,
    IntArray,
    RecordArray,
    compute_group_maxima,
    expand_ranges,
    find_group_maxima,
    rank_within_groups,
    split_by_cost,
)
from protofam.auto.family_models import FamilyModels
from protofam.auto.parameters import SearchParameters
from protofam.auto.preparation import PreparedSequences
from protofam.calibration.regression import compute_softplus
from protofam.native.loader import call_kernel
from protofam.sequences.packed import PackedSequences

CANDIDATE = np.dtype([
    ("family", np.int32),  # -1 pads a row.
    ("profile", np.int32),  # The family's best profile.
    ("significance", np.float32),  # Of that profile.
    ("reverse_significance", np.float32),  # Of the reversed query against it.
    ("support", np.float32),  # A concave sum over the hits to all of the family's profiles.
    ("profile_coverage", np.float32),  # The fraction of the profile's conservation in the alignment.
    ("query_start", np.int32),  # Of that alignment; the range is empty if it was not traced.
    ("query_end", np.int32),
    ("is_leader", bool),  # Whether the alignment is a partial one of the N-termini.
    ("reference", np.int32),  # The family's nearest reference.
    ("score", np.int32),  # Against that reference; 0 if it was not aligned.
    ("reference_significance", np.float32),
])  # fmt: skip
# Batches of about this many scan cells take a tenth of a second.
_CELLS_PER_BATCH = 2e10
_BATCH_RESIDUE_RANGE = (20_000, 1_000_000)


def correct_significance(candidates: RecordArray) -> FloatArray:
    """Subtract what the reversed query scores beyond chance; it shares the composition and the periodicity."""
    corrected: FloatArray = candidates["significance"] - compute_softplus(candidates["reverse_significance"] - 4.0)
    return corrected


class _ReferenceHits(NamedTuple):
    queries: IntArray
    references: IntArray
    scores: IntArray


@dataclass(frozen=True)
class HomologySearch:
    """The references and the models of all families. A query's result does not depend on the other queries."""

    parameters: SearchParameters
    references: PreparedSequences
    models: FamilyModels
    seed_index: SeedIndex

    @classmethod
    def build(
        cls, parameters: SearchParameters, references: PreparedSequences, labels: IntArray, models: FamilyModels
    ) -> HomologySearch:
        seed_index = SeedIndex.build(references.packed, labels, parameters.seeds)
        return cls(parameters, references, models, seed_index).replace_models(models)

    def replace_models(self, models: FamilyModels) -> HomologySearch:
        """Return a search that finds only the members of `models`, which must be among those of this search."""
        is_excluded = np.ones(len(self.references), bool)
        is_excluded[models.members] = False
        return replace(self, models=models, seed_index=self.seed_index.exclude(is_excluded))

    @property
    def log_profile_count(self) -> float:
        """Subtracting this from a pair's significance gives that against all profiles."""
        return float(np.log(len(self.models.profile_lengths)))

    @property
    def batch_residues(self) -> int:
        return int(np.clip(_CELLS_PER_BATCH / len(self.models.scores), *_BATCH_RESIDUE_RANGE))

    def split_batches(self, queries: PackedSequences) -> list[IntArray]:
        """Return the indices of batches that are worth one thread's task."""
        return [np.arange(rows.start, rows.stop) for rows in split_by_cost(queries.lengths, self.batch_residues)]

    def find_candidates(
        self,
        queries: PreparedSequences,
        aligner: Aligner,
        excluded_families: IntArray | None = None,
        required_families: IntArray | None = None,
    ) -> RecordArray:
        """Return CANDIDATE records (queries, candidate_count), on the calling thread.

        Args:
            excluded_families: For each query, a family to treat as absent. There must be another.
            required_families: For each query, a family that becomes its first candidate, or -1.
        """
        models, parameters, packed = self.models, self.parameters, queries.packed
        excluded = np.full(len(queries), -1) if excluded_families is None else excluded_families.astype(np.int64)
        hits = self._align_seed_hits(packed, excluded, aligner)
        seed_significances = self._compute_reference_significance(packed, hits, aligner)
        is_close = compute_group_maxima(hits.queries, seed_significances, len(queries)) >= parameters.close_significance

        pairs = [
            self._scan(packed, np.flatnonzero(~is_close), excluded),
            (hits.queries, self._home_profiles[hits.references]),
        ]
        if required_families is not None:
            counts = models.profile_counts[required_families].clip(max=parameters.min_scan_limit) * (
                required_families >= 0
            )
            pairs.append(
                (
                    np.repeat(np.arange(len(queries)), counts),
                    expand_ranges(models.profile_starts[required_families], counts),
                )
            )
        rows, profiles = map(np.concatenate, zip(*pairs, strict=True))
        rows, candidates = self._align_profiles(packed, rows, profiles, aligner)
        self._record_nearest(packed, rows, candidates, hits, aligner)

        priorities = np.maximum(candidates["significance"], candidates["reference_significance"])
        if required_families is not None:
            priorities[candidates["family"] == required_families[rows]] = np.inf
        order = np.lexsort((-priorities, rows))
        ranks = rank_within_groups(rows[order])
        kept, ranks = order[ranks < parameters.candidate_count], ranks[ranks < parameters.candidate_count]
        rows, candidates = rows[kept], candidates[kept]
        self._refine_candidates(packed, rows, ranks, candidates, aligner)
        table = np.zeros((len(queries), parameters.candidate_count), CANDIDATE)
        table["family"] = -1
        table[rows, ranks] = candidates
        return table

    @cached_property
    def _profiles(self) -> StripedModels:
        parameters = self.parameters
        return StripedModels(self.models.scores, self.models.column_starts, parameters.gap_open, parameters.gap_extend)

    @cached_property
    def scanner(self) -> UngappedScanner:
        return UngappedScanner.build(self.models.scores, self.models.column_starts)

    @cached_property
    def _home_profiles(self) -> IntArray:
        """The best profile of each reference."""
        models, profiles = self.models, np.zeros(len(self.references), np.int64)
        profiles[models.members] = np.repeat(models.profile_starts[:-1], models.member_counts) + models.member_profiles
        return profiles

    @cached_property
    def _cumulative_conservation(self) -> IntArray:
        return np.concatenate([[0], np.cumsum(self.models.conservation, dtype=np.int64)])

    def _compute_reference_significance(
        self, queries: PackedSequences, hits: _ReferenceHits, aligner: Aligner
    ) -> FloatArray:
        search_space = queries.lengths[hits.queries] * self.references.packed.lengths[hits.references]
        return -aligner.scoring.compute_log_evalue(hits.scores, search_space)

    def _align_seed_hits(self, queries: PackedSequences, excluded: IntArray, aligner: Aligner) -> _ReferenceHits:
        parameters, references = self.parameters, self.references.packed
        rows, targets, scores = self.seed_index.search(queries, excluded, aligner.table)
        significances = -aligner.scoring.compute_log_evalue(scores, queries.lengths[rows] * len(references.residues))
        is_kept = significances > parameters.min_seed_significance
        is_kept &= scores >= parameters.min_seed_fraction * compute_group_maxima(rows, scores, len(queries))[rows]
        rows, targets = rows[is_kept], targets[is_kept]
        return _ReferenceHits(rows, targets, aligner.score_pairs(queries, references, rows, targets))

    def _scan(self, queries: PackedSequences, rows: IntArray, excluded: IntArray) -> tuple[IntArray, IntArray]:
        """Return the queries and the profiles of the pairs that pass the ungapped filter."""
        if not len(rows):
            return rows, rows
        parameters, lengths = self.parameters, self.models.profile_lengths
        limit = int(
            np.clip(parameters.scan_fraction * len(lengths), parameters.min_scan_limit, parameters.max_scan_limit)
        )
        # The kernel ranks in sixteenths of a score unit.
        units_per_nat = 16 / parameters.ungapped_lambda
        offsets = np.rint(units_per_nat * np.log(lengths)).astype(np.int64)
        thresholds = parameters.min_scan_significance + np.log(parameters.ungapped_k * queries.lengths[rows])
        selected = np.full((len(rows), limit), -1, np.int64)
        call_kernel(
            "selection.select_profiles",
            *(self.scanner.compute_scores(queries.select(rows)), offsets, self.models.profile_families, excluded[rows]),
            *(np.rint(units_per_nat * thresholds).astype(np.int64), parameters.min_scan_count),
            *(np.empty(limit, np.int64), selected),
        )
        return rows[np.nonzero(selected >= 0)[0]], selected[selected >= 0]

    def _align_profiles(
        self, queries: PackedSequences, rows: IntArray, profiles: IntArray, aligner: Aligner
    ) -> tuple[IntArray, RecordArray]:
        """Return one candidate per query and family, in ascending order of both, and the query of each."""
        models = self.models
        rows, profiles = np.divmod(
            np.unique(rows * len(models.profile_lengths) + profiles), len(models.profile_lengths)
        )
        aligner.aligned_count += len(rows)
        significances = self._score_profiles(queries, rows, profiles)
        cap = self.log_profile_count + self.parameters.max_tentative_significance
        significances = np.where(models.is_tentative[profiles], np.minimum(significances, cap), significances)
        keys = rows * len(models.families) + models.profile_families[profiles]
        best = find_group_maxima(keys, significances)
        candidates, families = np.zeros(len(best), CANDIDATE), models.profile_families[profiles[best]]
        candidates["family"], candidates["profile"] = families, profiles[best]
        candidates["significance"] = significances[best]
        support = np.log1p(np.logaddexp(0, significances - 6) / 2)
        candidates["support"] = np.bincount(np.searchsorted(keys[best], keys), support)
        candidates["reference"] = models.members[models.member_starts[families] + models.first_members[profiles[best]]]
        return rows[best], candidates

    def _score_profiles(self, queries: PackedSequences, rows: IntArray, profiles: IntArray) -> FloatArray:
        scores = self._profiles.score_pairs(queries, profiles, rows)
        return self.parameters.compute_significance(
            scores, self.models.profile_lengths[profiles], queries.lengths[rows]
        )

    def _record_nearest(
        self, queries: PackedSequences, rows: IntArray, candidates: RecordArray, hits: _ReferenceHits, aligner: Aligner
    ) -> None:
        """Update each candidate with the best of `hits` in its family, if that scores higher."""
        family_count = len(self.models.families)
        keys = hits.queries * family_count + self.seed_index.labels[hits.references]
        best = find_group_maxima(keys, hits.scores)
        candidate_keys = rows * family_count + candidates["family"]
        order = np.argsort(candidate_keys)
        indices = order[np.searchsorted(candidate_keys, keys[best], sorter=order)]
        is_higher = hits.scores[best] > candidates["score"][indices]
        indices, hits = indices[is_higher], _ReferenceHits(*(array[best[is_higher]] for array in hits))
        candidates["reference"][indices], candidates["score"][indices] = hits.references, hits.scores
        candidates["reference_significance"][indices] = self._compute_reference_significance(queries, hits, aligner)

    def _refine_candidates(
        self, queries: PackedSequences, rows: IntArray, ranks: IntArray, candidates: RecordArray, aligner: Aligner
    ) -> None:
        """Trace the promising candidates, align them in reverse, and align their nearest references."""
        parameters = self.parameters
        significances = candidates["significance"] - self.log_profile_count
        best = compute_group_maxima(rows, significances, len(queries), -np.inf)[rows]
        is_rival = (significances >= parameters.detail_significance) & (
            significances >= parameters.rival_fraction * best
        )
        is_promising = is_rival | (significances >= best - parameters.detail_margin)
        is_promising &= (best >= parameters.detail_significance) & (ranks < parameters.detail_count)
        is_detailed = is_promising | (candidates["score"] > 0)
        candidates[is_detailed] = self._trace_profiles(queries, rows[is_detailed], candidates[is_detailed])

        corrected = correct_significance(candidates) - self.log_profile_count
        is_homologue = compute_group_maxima(rows, corrected, len(queries))[rows] >= parameters.neighbour_significance
        is_searched = is_homologue & (is_rival | (ranks == 0)) & (ranks < parameters.neighbour_family_count)
        # Seeds reliably find the nearest reference if it scores about half of the query's self-score.
        is_found = candidates["reference_significance"] >= np.maximum(
            parameters.close_significance, 0.75 * queries.lengths[rows]
        )
        counts = np.where(is_searched, parameters.neighbour_count, 1) * (is_detailed & ~is_found)
        self._record_nearest(
            queries, rows, candidates, self._align_neighbours(queries, rows, candidates, counts, aligner), aligner
        )

    def _align_neighbours(
        self, queries: PackedSequences, rows: IntArray, candidates: RecordArray, counts: IntArray, aligner: Aligner
    ) -> _ReferenceHits:
        """Align each candidate's query to up to `counts` members of its family, from its profile's centre on."""
        models = self.models
        counts = np.minimum(counts, models.member_counts[candidates["family"]])
        rows, families = np.repeat(rows, counts), np.repeat(candidates["family"], counts)
        offsets = expand_ranges(models.first_members[candidates["profile"]], counts) % models.member_counts[families]
        references = models.members[models.member_starts[families] + offsets]
        return _ReferenceHits(rows, references, aligner.score_pairs(queries, self.references.packed, rows, references))

    def _trace_profiles(self, queries: PackedSequences, rows: IntArray, candidates: RecordArray) -> RecordArray:
        profiles, lengths = candidates["profile"], queries.lengths[rows]
        indices, (unique_rows, inverse) = np.arange(len(rows)), np.unique(rows, return_inverse=True)
        candidates["reverse_significance"] = self._score_profiles(
            queries.select(unique_rows).reverse(), inverse, profiles
        )
        # A pair that is too large to trace counts as fully covered.
        candidates["profile_coverage"], candidates["query_end"] = 1, lengths
        indices = indices[lengths * self.models.profile_lengths[profiles] <= MAX_TRACEBACK_CELLS]
        profiles, lengths = profiles[indices], lengths[indices]
        hits, _ = self._profiles.trace_pairs(queries, profiles, rows[indices])
        starts, weights = self.models.column_starts, self._cumulative_conservation
        covered = weights[starts[profiles] + hits["query_end"]] - weights[starts[profiles] + hits["query_start"]]
        coverage = covered / (weights[starts[profiles + 1]] - weights[starts[profiles]])
        candidates["profile_coverage"][indices] = coverage
        candidates["query_start"][indices], candidates["query_end"][indices] = hits["target_start"], hits["target_end"]
        is_terminal: BoolArray = np.maximum(hits["query_end"], hits["target_end"]) <= self.parameters.leader_length
        candidates["is_leader"][indices] = is_terminal & (coverage < 0.5) & (lengths > self.parameters.leader_length)
        return candidates
