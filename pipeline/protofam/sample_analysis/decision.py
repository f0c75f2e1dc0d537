"""The one decision rule: probabilities, q-values and statuses of a sample's rows."""

from dataclasses import dataclass

import numpy as np

from protofam.arrays import BoolArray, FloatArray, IntArray, RecordArray
from protofam.calibration.regression import compute_softplus, expit
from protofam.sample_analysis.priors import (
    Priors,
    estimate_family_logits,
    estimate_prior_logit,
    estimate_priors,
    fix_priors,
    reweight_members,
)
from protofam.settings import PredictionConfig

STATUSES = ("assigned", "related", "ambiguous", "no_family", "invalid")
ASSIGNED, RELATED, AMBIGUOUS, NO_FAMILY, INVALID = range(len(STATUSES))
MIN_CALL_PROBABILITY = 2 / 3
PROBABILITY_DECIMALS = 4
Q_VALUE_DECIMALS = 5
# The fields that the rule reads; with a hierarchy, "ancestor_logits" (levels,) too.
LOGIT_FIELDS = (
    ("homology_logit", np.float32),  # The log likelihood ratio of homologous to unrelated.
    ("membership_logit", np.float32),  # That of member to homologous non-member.
    ("near_logit", np.float32),  # That of a near to a remote member.
    ("family_logit", np.float32),  # The log-odds of the best family against the others.
    ("family", np.int32),
    ("reference", np.int32),  # The best family's nearest reference.
    ("is_significant", np.bool_),
    ("is_excluded", np.bool_),  # Whether a negative is nearer than the best family.
)
_SURE_LOGIT = 1000.0
_MIN_PRIOR_ROW_LOGIT = -10


@dataclass(frozen=True)
class Decisions:
    """One entry per row. `ancestor_levels` is the index of the deepest reliable prefix, or -1."""

    priors: Priors
    probabilities: FloatArray
    q_values: FloatArray
    statuses: IntArray
    ancestor_levels: IntArray

    def __getitem__(self, rows: slice) -> Decisions:
        return Decisions(
            self.priors, self.probabilities[rows], self.q_values[rows], self.statuses[rows], self.ancestor_levels[rows]
        )


def compute_posterior_logits(
    rows: RecordArray, priors: Priors, config: PredictionConfig, family_prior_weight: float = 0
) -> FloatArray:
    """Return the log-odds (3, rows) of homology, of membership given homology, and of the best family.

    Args:
        family_prior_weight: How far the prior of membership moves from the sample's to that of the row's family.
    """
    log_ratios = reweight_members(rows["membership_logit"], rows["near_logit"], priors.remote_fraction)
    membership = log_ratios + priors.membership
    if config.family_breadth == "homology":
        membership += _SURE_LOGIT
    elif family_prior_weight:
        family_logits = estimate_family_logits(log_ratios, rows["family"], rows["reference"], _select_prior_rows(rows))
        membership += family_prior_weight * (family_logits - priors.membership)
    membership[rows["is_excluded"]] = -20
    return np.array([rows["homology_logit"] + priors.homology, membership, rows["family_logit"]], float)


def _select_prior_rows(rows: RecordArray) -> BoolArray:
    """Return a mask of the rows that estimate the prior of membership. Distant outliers would bias it downward."""
    is_selected: BoolArray = rows["is_significant"] & (rows["membership_logit"] > _MIN_PRIOR_ROW_LOGIT)
    return is_selected


def combine_logits(logits: FloatArray) -> FloatArray:
    """Return the log-odds that all of some independent events occur, given theirs along axis 0."""
    log_probabilities = -compute_softplus(-logits).sum(axis=0)
    combined: FloatArray = log_probabilities - np.log(-np.expm1(log_probabilities) + 1e-300)
    return combined


def compute_q_values(probabilities: FloatArray, config: PredictionConfig) -> FloatArray:
    """Return the mean of 1 − P over the rows that are at least as probable; with fixed priors, each row's own 1 − P."""
    errors = 1 - probabilities
    if config.member_fraction is None:
        errors, inverse, counts = np.unique(errors, return_inverse=True, return_counts=True)
        errors = (np.cumsum(errors * counts) / np.cumsum(counts))[inverse]
    return errors.round(Q_VALUE_DECIMALS)


def decide_sample(
    rows: RecordArray, config: PredictionConfig, family_prior_weight: float = 0, priors: Priors | None = None
) -> Decisions:
    """Decide the valid rows of one sample. The result does not depend on their order.

    Args:
        rows: Records with LOGIT_FIELDS.
        family_prior_weight: As for `compute_posterior_logits`.
        priors: By default they are estimated from `rows`. `member_fraction` overrides them.
    """
    if config.member_fraction is not None:
        priors, family_prior_weight = fix_priors(config.member_fraction), 0
    elif priors is None:
        homologues = rows[_select_prior_rows(rows)]
        priors = estimate_priors(
            rows["homology_logit"], homologues["membership_logit"], homologues["near_logit"], family_prior_weight
        )
    homology, membership, family = expit(compute_posterior_logits(rows, priors, config, family_prior_weight))
    probabilities = (homology * membership * family).round(PROBABILITY_DECIMALS)
    q_values = compute_q_values(probabilities, config)
    is_assigned = (q_values <= config.max_wrong) & (probabilities >= MIN_CALL_PROBABILITY)
    statuses = np.select([is_assigned, homology < 0.5, membership < 0.5], [ASSIGNED, NO_FAMILY, RELATED], AMBIGUOUS)
    ancestor_levels = np.full(len(rows), -1, np.int8)
    if "ancestor_logits" in (rows.dtype.names or ()):
        is_open = ((statuses == RELATED) | (statuses == AMBIGUOUS)) & ~rows["is_excluded"]
        ancestor_levels[is_open] = _choose_ancestor_levels(
            rows[is_open], homology[is_open], probabilities[is_open], config
        )
    return Decisions(priors, probabilities, q_values, statuses.astype(np.int8), ancestor_levels)


def _choose_ancestor_levels(
    rows: RecordArray, homology: FloatArray, best_family: FloatArray, config: PredictionConfig
) -> IntArray:
    """Choose each row's deepest prefix above the lowest threshold at which the mean error is at most `max_wrong`."""
    logits = rows["ancestor_logits"].astype(float)
    exists: BoolArray = logits > -np.inf
    if config.member_fraction is None:
        # Held-out families lie within the hierarchy more often than a proteome's homologues do.
        logits += min(estimate_prior_logit(logits[exists[:, 0], 0])[0], 0)
    errors = np.where(exists, 1 - best_family[:, None] - (homology - best_family)[:, None] * expit(logits), 1)
    errors = errors.round(PROBABILITY_DECIMALS)
    levels = (errors <= config.max_wrong).sum(axis=1) - 1
    for limit in np.geomspace(config.max_wrong, 1 - MIN_CALL_PROBABILITY, 60) if config.member_fraction is None else ():
        deeper = (errors <= limit).sum(axis=1) - 1
        chosen_errors = np.sort(errors[deeper >= 0, deeper[deeper >= 0]])
        if chosen_errors.sum() > config.max_wrong * len(chosen_errors):
            break
        levels = deeper
    return np.asarray(levels)
