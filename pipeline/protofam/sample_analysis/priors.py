"""A sample's priors, estimated from its own rows by expectation maximization (Saerens et al. 2002).

Log ratios are binned first, so that the estimates do not depend on the order of the rows.
"""

import math
from typing import NamedTuple

import numpy as np

from protofam.arrays import BoolArray, FloatArray, IntArray
from protofam.calibration.regression import expit

# With a fixed member_fraction, this fraction of the non-members is taken to be homologous.
RELATED_FRACTION = 0.05
# Even among many related proteins, one homologue in 20 may be a member.
_MIN_MEMBER_LOGIT = -3.0
_MEMBER_PSEUDOCOUNT = 2
_SISTERLESS_PSEUDOCOUNT = 4
_REMOTE_FRACTIONS = np.linspace(0.2, 1, 5)
# The log-odds of membership that a family can have, and how far above the average of the families.
_FAMILY_LOGITS = np.array([-4, -2, -1, 0, 1, 2, 3, 4.5, 6.5])
_MAX_FAMILY_ADVANTAGE = 1.5
_BINS_PER_NAT = 16
_MAX_LOG_RATIO = 30
_MAX_ITERATIONS = 500


class Priors(NamedTuple):
    """The composition of a sample.

    Attributes:
        homology: The log-odds of homologous against unrelated proteins.
        membership: The log-odds of members against homologous non-members.
        remote_fraction: The fraction of the members that are as remote as a held-out clade. Calibration has half.
    """

    homology: float
    membership: float
    remote_fraction: float = 0.5


# The priors under which `score` is stated.
REFERENCE_PRIORS = Priors(0.0, 2.0)


def fix_priors(member_fraction: float) -> Priors:
    related, unrelated = RELATED_FRACTION * (1 - member_fraction), (1 - RELATED_FRACTION) * (1 - member_fraction)
    return Priors(math.log((member_fraction + related) / unrelated), math.log(member_fraction / related))


def reweight_members(log_ratios: FloatArray, near_logits: FloatArray, remote_fraction: float) -> FloatArray:
    """Return the log ratios of member to related for another mixture of near and remote members.

    Args:
        near_logits: The log ratio of a near to a remote member, for each row.
    """
    near = expit(near_logits)
    reweighted: FloatArray = log_ratios + np.log(
        2 * ((1 - remote_fraction) * near + remote_fraction * (1 - near)) + 1e-3
    )
    return reweighted


def estimate_priors(
    homology_logits: FloatArray, membership_logits: FloatArray, near_logits: FloatArray, family_prior_weight: float
) -> Priors:
    """Maximize the likelihood of a sample.

    Args:
        membership_logits, near_logits: Of its significant homologues alone.
        family_prior_weight: The fewer of the reference's families have sisters, the more members are presumed.
    """
    fits, pseudocount = [], _MEMBER_PSEUDOCOUNT + _SISTERLESS_PSEUDOCOUNT * family_prior_weight
    for fraction in _REMOTE_FRACTIONS.tolist():
        log_ratios = reweight_members(membership_logits, near_logits, fraction)
        logit, log_likelihood = estimate_prior_logit(log_ratios, pseudocount)
        fits.append((log_likelihood - 2 * (fraction - 0.5) ** 2, max(logit, _MIN_MEMBER_LOGIT), fraction))
    return Priors(estimate_prior_logit(homology_logits)[0], *max(fits)[1:])


def estimate_prior_logit(log_ratios: FloatArray, positive_pseudocount: float = 1) -> tuple[float, float]:
    """Return the prior log-odds of the positive class, and the log likelihood relative to all being negative."""
    bins, counts = np.unique(_assign_bins(log_ratios), return_counts=True)
    values, logit = bins / _BINS_PER_NAT, 0.0
    for _ in range(_MAX_ITERATIONS):
        positives = float((counts * expit(values + logit)).sum())
        logit, previous = math.log((positives + positive_pseudocount) / (len(log_ratios) - positives + 1)), logit
        if abs(logit - previous) < 1e-4:
            break
    return logit, float((counts * (np.logaddexp(0, values + logit) - np.logaddexp(0, logit))).sum())


def estimate_family_logits(
    log_ratios: FloatArray, families: IntArray, references: IntArray, is_used: BoolArray
) -> FloatArray:
    """Return each row's prior log-odds of membership, given the other rows of its best family.

    Related proteins gather around few families. Each family's member fraction is drawn from a distribution that is
    fitted to the sample (empirical Bayes). Rows with one nearest reference are correlated: n of them count as √n,
    and none informs the prior of another.

    Args:
        references: Each row's nearest reference, which determines its family.
        is_used: The rows that are significant homologues; the others only receive a prior.
    """
    _, first_rows, groups = np.unique(references, return_index=True, return_inverse=True)
    _, group_families = np.unique(families[first_rows], return_inverse=True)
    fractions, bin_count = expit(_FAMILY_LOGITS), 2 * _MAX_LOG_RATIO * _BINS_PER_NAT + 1
    keys, counts = np.unique(
        groups[is_used] * bin_count + _assign_bins(log_ratios[is_used]) + bin_count // 2, return_counts=True
    )
    key_groups, ratios = keys // bin_count, np.exp((keys % bin_count - bin_count // 2) / _BINS_PER_NAT)
    group_likelihoods = np.zeros((len(first_rows), len(fractions)))
    np.add.at(group_likelihoods, key_groups, counts[:, None] * np.log(fractions * ratios[:, None] + 1 - fractions))
    group_likelihoods /= np.sqrt(np.maximum(np.bincount(key_groups, counts, len(first_rows)), 1))[:, None]
    family_likelihoods = np.zeros((group_families.max(initial=0) + 1, len(fractions)))
    np.add.at(family_likelihoods, group_families, group_likelihoods)

    weights = np.full(len(fractions), 1 / len(fractions))
    observed = _exponentiate_rows(family_likelihoods[np.unique(group_families[key_groups])])
    for _ in range(_MAX_ITERATIONS):
        posteriors = observed * weights
        totals = (posteriors / posteriors.sum(axis=1, keepdims=True)).sum(axis=0) + 1 / len(fractions)
        weights, previous = totals / totals.sum(), weights
        if np.abs(weights - previous).max() < 1e-4:
            break
    posteriors = np.vstack(
        [_exponentiate_rows(family_likelihoods[group_families] - group_likelihoods) * weights, weights]
    )
    logits = np.log((posteriors * fractions).sum(axis=1) / (posteriors * (1 - fractions)).sum(axis=1))
    family_logits: FloatArray = np.minimum(logits[:-1], logits[-1] + _MAX_FAMILY_ADVANTAGE)[groups]
    return family_logits


def _assign_bins(log_ratios: FloatArray) -> IntArray:
    return np.rint(np.clip(log_ratios, -_MAX_LOG_RATIO, _MAX_LOG_RATIO) * _BINS_PER_NAT).astype(np.int64)


def _exponentiate_rows(log_likelihoods: FloatArray) -> FloatArray:
    likelihoods: FloatArray = np.exp(log_likelihoods - log_likelihoods.max(axis=1, keepdims=True))
    return likelihoods
