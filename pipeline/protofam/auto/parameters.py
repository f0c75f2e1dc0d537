"""The constants of the search. A model file stores them, so a later release can change the defaults."""

from dataclasses import dataclass, field

import numpy as np

from protofam.alignment.seed_index import SeedParameters
from protofam.arrays import FloatArray, IntArray


@dataclass(frozen=True)
class SearchParameters:
    """A significance is −ln E of one pair, in nats; profile scores are in quarter bits.

    Attributes:
        gap_open, gap_extend: The gap costs of profiles.
        gapped_lambda, gapped_k, ungapped_lambda, ungapped_k: The Gumbel parameters of profile scores.
        min_seed_significance: Of a seed hit's diagonal against all references, for it to be aligned.
        min_seed_fraction: Of the query's best diagonal score, likewise.
        close_significance: A query with such a reference skips the scan.
        scan_fraction, min_scan_limit, max_scan_limit: The fraction of the profiles that may pass the scan, and the
            bounds on their number.
        min_scan_significance: The ungapped significance that passes; the best `min_scan_count` always do.
        candidate_count: The families kept per query.
        detail_significance: A query needs this against all profiles for its candidates to be traced and reversed.
        detail_count, detail_margin, rival_fraction: Those within this margin or fraction of the best are.
        neighbour_significance: With this, it is aligned to `neighbour_count` members of its best families.
        homology_threshold: The significance against all profiles above which a hit is taken as homology.
        max_tentative_significance: A hit to the profile of a tentative recruit counts as at most this, likewise.
        leader_length: A partial hit within this many N-terminal residues is a signal peptide or a tag.
    """

    seeds: SeedParameters = field(default_factory=SeedParameters)
    gap_open: int = 21
    gap_extend: int = 1
    gapped_lambda: float = 0.145
    gapped_k: float = 0.02
    ungapped_lambda: float = 0.173
    ungapped_k: float = 0.2
    min_seed_significance: float = -2.0
    min_seed_fraction: float = 0.15
    close_significance: float = 70.0
    scan_fraction: float = 0.025
    min_scan_limit: int = 16
    max_scan_limit: int = 128
    min_scan_significance: float = 1.7
    min_scan_count: int = 2
    candidate_count: int = 12
    detail_significance: float = 1.0
    detail_count: int = 6
    detail_margin: float = 4.0
    rival_fraction: float = 0.3
    neighbour_significance: float = 5.0
    neighbour_count: int = 24
    neighbour_family_count: int = 3
    homology_threshold: float = 9.0
    max_tentative_significance: float = 4.5
    leader_length: int = 40

    def compute_significance(self, scores: IntArray, profile_lengths: IntArray, query_lengths: IntArray) -> FloatArray:
        """Return λS − ln(K m n) for gapped profile scores S (Karlin and Altschul 1990)."""
        significances: FloatArray = self.gapped_lambda * scores - np.log(
            self.gapped_k * profile_lengths * query_lengths
        )
        return significances
