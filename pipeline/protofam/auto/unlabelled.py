"""Semi-supervised profiles: unlabelled homologues join a family's profiles, as in PSI-BLAST and jackhmmer."""

import numpy as np

from protofam.alignment.aligner import Aligner
from protofam.arrays import rank_within_groups
from protofam.auto.family_fit import fit_families
from protofam.auto.family_models import merge_family_models
from protofam.auto.features import MEMBERSHIP_PRIOR
from protofam.auto.members import Members
from protofam.auto.observations import PRIOR_RANKING_WEIGHTS, observe_in_batches
from protofam.auto.search import HomologySearch
from protofam.calibration.regression import compute_linear_scores

ROUND_COUNT = 3
MIN_FAMILY_LOGIT = 3
# A recruit below either of these is tentative.
MIN_MEMBER_SIGNIFICANCE = 12
MIN_MEMBERSHIP_LOGIT = 0
MAX_RECRUITS_PER_ROUND = 64


def recruit_unlabelled(search: HomologySearch, members: Members, aligner: Aligner) -> tuple[HomologySearch, Members]:
    """Give the unlabelled sequences that clearly belong to one family its label, and refit those families."""
    pending, weights = np.arange(len(members.recruitment.anchors)), np.array(list(MEMBERSHIP_PRIOR.values()))
    for _ in range(ROUND_COUNT if len(pending) else 0):
        observations = observe_in_batches(search, members.sequences.select(members.reference_count + pending), aligner)
        is_clear = observations.rank_families(PRIOR_RANKING_WEIGHTS).compute_best_logits() >= MIN_FAMILY_LOGIT
        # A hit to a tentative profile reaches this bound exactly, less its correction for composition.
        rows = np.flatnonzero(
            is_clear & (observations.significances >= search.parameters.max_tentative_significance - 0.5)
        )
        chosen = rows[rank_within_groups(observations.best["family"][rows]) < MAX_RECRUITS_PER_ROUND]
        if not len(chosen):
            break
        recruits, observations, best = pending[chosen], observations[chosen], observations.best[chosen]
        labels, recruitment = (
            members.labels.copy(),
            members.recruitment.select(np.arange(len(members.recruitment.anchors))),
        )
        labels[members.reference_count + recruits], recruitment.anchors[recruits] = best["family"], best["reference"]
        recruitment.starts[recruits] = best["query_start"]
        recruitment.lengths[recruits] = np.maximum(best["query_end"] - best["query_start"], 1)
        is_member = compute_linear_scores(observations.membership_features, weights) >= MIN_MEMBERSHIP_LOGIT
        recruitment.is_tentative[recruits] = ~is_member | (observations.significances < MIN_MEMBER_SIGNIFICANCE)
        members = Members(members.sequences, labels, recruitment)
        refitted = fit_families(members, np.unique(best["family"]), search.parameters, aligner)
        search = search.replace_models(merge_family_models([search.models, refitted]))
        pending = np.delete(pending, rows)
    return search, members
