"""The likelihood ratios of homology, membership and ancestry, fitted to held-out references."""

from dataclasses import dataclass

import numpy as np

from protofam.arrays import BoolArray, FloatArray, IntArray
from protofam.auto.ancestors import ANCESTOR_PRIOR, ANCESTOR_SIGNED_COUNT, compute_ancestor_features
from protofam.auto.features import HOMOLOGY_PRIOR, MEMBERSHIP_PRIOR
from protofam.auto.held_out import HeldOutSet
from protofam.auto.observations import PRIOR_RANKING_WEIGHTS, Observations
from protofam.calibration.family_scores import MAX_LOGIT
from protofam.calibration.regression import compute_linear_scores, compute_softplus, fit_logistic, fit_softmax
from protofam.sequences.hierarchy import Hierarchy

# The references of a family are correlated, so a class counts as at most this many independent samples.
_MAX_EFFECTIVE_SIZE = 1500
_MAX_NEARNESS_SIZE = 200
_SAMPLES_PER_FAMILY = 2
_EXCEPTION_COUNT = 12
_HOMOLOGY_LABEL_NOISE = 0.005
_MEMBERSHIP_LABEL_NOISE = 0.015
_ANCESTOR_LABEL_NOISE = 0.01
# A query is an outlier if it exceeds its family's width by more than these quantiles of held-out members and clades.
_WIDTH_QUANTILES = (0.99, 0.97)
_MIN_WIDTH_LIMIT = 0.9
_OUTLIER_SLOPE = 7


@dataclass(frozen=True)
class CalibrationSet:
    """Held-out members, members of held-out clades, members of held-out families, and reversed references."""

    members: HeldOutSet
    clades: HeldOutSet
    non_members: HeldOutSet
    decoys: Observations


@dataclass(frozen=True)
class LikelihoodModel:
    """The weights of the features of `auto.features` and `auto.ancestors`.

    Attributes:
        width_limit: The excess over its family's width that few held-out members have. Without sister families the
            regression has no negatives, so a query beyond this limit is penalized as an outlier.
        near_weights: The intercept and slope of the log ratio of a near to a remote member, in the membership logit.
        family_prior_weight: How far a sample's prior of membership may differ between families. Where most held-out
            families have a sister in the reference, no family is presumed free of them.
        homology_threshold, tail_slope: Above this significance, the log ratio of homology also grows linearly, as
            the tail of the Gumbel distribution implies and a small calibration set cannot show.
    """

    homology_weights: FloatArray
    membership_weights: FloatArray
    width_limit: float
    ancestor_weights: FloatArray
    near_weights: FloatArray
    family_prior_weight: float
    homology_threshold: float
    tail_slope: float = 0.7

    def compute_homology_logits(self, observations: Observations) -> FloatArray:
        """Return ln P(evidence | homologous) / P(evidence | unrelated)."""
        tail = self.tail_slope * compute_softplus(observations.significances - self.homology_threshold)
        return np.minimum(
            compute_linear_scores(observations.homology_features, self.homology_weights) + tail, MAX_LOGIT
        )

    def compute_membership_logits(self, observations: Observations) -> FloatArray:
        """Return ln P(evidence | member) / P(evidence | homologous non-member)."""
        excess = np.maximum(_get_width_excess(observations) - self.width_limit, 0)
        logits = compute_linear_scores(observations.membership_features, self.membership_weights)
        logits -= self.family_prior_weight * _OUTLIER_SLOPE * excess
        return logits

    def compute_near_logits(self, membership_logits: FloatArray) -> FloatArray:
        """Return ln P(evidence | held-out member) / P(evidence | member of a held-out clade)."""
        near_logits: FloatArray = self.near_weights[0] + self.near_weights[1] * membership_logits
        return near_logits

    def compute_ancestor_logits(self, observations: Observations, hierarchy: Hierarchy) -> FloatArray:
        """Return the log-odds (queries, levels) that a homologous non-member is under each prefix; −inf if none."""
        is_ancestor, features = _compute_ancestor_features(observations, hierarchy)
        logits = np.where(is_ancestor, compute_linear_scores(features, self.ancestor_weights), -np.inf)
        return np.minimum.accumulate(logits, axis=1)


def fit_ranking_weights(members: HeldOutSet, labels: IntArray) -> FloatArray:
    """Fit the softmax that ranks the candidate families."""
    families = members.observations.candidates["family"]
    rows, columns = np.nonzero(families == labels[members.indices, None])
    precisions = 2 / (0.3 + 0.5 * PRIOR_RANKING_WEIGHTS) ** 2
    features = members.observations.ranking_features[rows]
    return fit_softmax(features, families[rows] >= 0, columns, PRIOR_RANKING_WEIGHTS, precisions)


def fit_likelihood_model(
    calibration: CalibrationSet, labels: IntArray, threshold: float, hierarchy: Hierarchy | None
) -> LikelihoodModel:
    """Fit the three regressions. The classes of the first two have equal weight, so their logits are log ratios."""
    positives = [
        held_out.select(held_out.observations.best["family"] == labels[held_out.indices])
        for held_out in (calibration.members, calibration.clades)
    ]
    is_related = calibration.non_members.observations.significances > threshold
    related = calibration.non_members.select(is_related)
    unrelated = Observations.concatenate([calibration.non_members.observations[~is_related], calibration.decoys])
    homologous = [held_out.select(held_out.observations.significances > threshold) for held_out in positives]
    family_prior_weight = max(1 - 2 * len(related.indices) / max(len(is_related), 1), 0)
    membership_weights = _fit_membership(homologous, related, labels, family_prior_weight)
    return LikelihoodModel(
        _fit_homology([held_out.observations for held_out in positives], unrelated),
        membership_weights,
        _fit_width_limit(homologous),
        _fit_ancestors(related, labels, hierarchy),
        _fit_nearness(homologous, membership_weights, labels),
        max(1 - 2 * len(related.indices) / max(len(is_related), 1), 0),
        threshold,
    )


def _fit_homology(positives: list[Observations], negatives: Observations) -> FloatArray:
    size, positives = min(len(positives[0]), _MAX_EFFECTIVE_SIZE), [part for part in positives if len(part)]
    weights = [np.full(len(part), size / len(positives) / len(part)) for part in positives]
    features = np.concatenate([part.homology_features for part in (*positives, negatives)])
    is_positive = np.arange(len(features)) < len(features) - len(negatives)
    sample_weights = np.concatenate([*weights, np.full(len(negatives), size / len(negatives))])
    return fit_logistic(features, is_positive, sample_weights, _to_array(HOMOLOGY_PRIOR), 1, _HOMOLOGY_LABEL_NOISE)


def _fit_membership(
    positives: list[HeldOutSet], negatives: HeldOutSet, labels: IntArray, family_prior_weight: float
) -> FloatArray:
    # A few exceptional sisters must not outweigh the prior for all other families.
    count = len(np.unique(labels[negatives.indices]))
    size = min(
        _SAMPLES_PER_FAMILY * count**2 / max(count + _EXCEPTION_COUNT * family_prior_weight, 1), _MAX_EFFECTIVE_SIZE
    )
    positives = [part for part in positives if len(part.indices)]
    # Even without negatives, the members show how low a member's evidence can be.
    weights = [
        _balance_families(labels[part.indices], (size + _SAMPLES_PER_FAMILY) / len(positives)) for part in positives
    ]
    features = np.concatenate([part.observations.membership_features for part in (*positives, negatives)])
    is_positive = np.arange(len(features)) < len(features) - len(negatives.indices)
    # Holding out a clade halves a family, which must not make small families look more probable.
    positive_labels = labels[np.concatenate([labels[:0], *(part.indices for part in positives)])]
    features[is_positive, list(MEMBERSHIP_PRIOR).index("size")] = np.log(np.bincount(labels)[positive_labels] - 1)
    sample_weights = np.concatenate([*weights, _balance_families(labels[negatives.indices], size)])
    return fit_logistic(features, is_positive, sample_weights, _to_array(MEMBERSHIP_PRIOR), 2, _MEMBERSHIP_LABEL_NOISE)


def _fit_width_limit(positives: list[HeldOutSet]) -> float:
    excesses = (np.append(_get_width_excess(part.observations), 0) for part in positives)
    return max(_MIN_WIDTH_LIMIT, *map(float, map(np.quantile, excesses, _WIDTH_QUANTILES, strict=True)))


def _get_width_excess(observations: Observations) -> FloatArray:
    excess: FloatArray = -observations.membership_features[:, list(MEMBERSHIP_PRIOR).index("within_width")]
    return excess


def _fit_nearness(positives: list[HeldOutSet], membership_weights: FloatArray, labels: IntArray) -> FloatArray:
    size = min(_MAX_NEARNESS_SIZE, *(len(part.indices) for part in positives))
    logits = np.concatenate([part.observations.membership_features @ membership_weights for part in positives])
    weights = np.concatenate([_balance_families(labels[part.indices], size) for part in positives])
    features, is_near = (
        np.column_stack([np.ones(len(logits)), logits]),
        np.arange(len(logits)) < len(positives[0].indices),
    )
    return fit_logistic(features, is_near, weights, np.zeros(2), 1, _HOMOLOGY_LABEL_NOISE)


def _fit_ancestors(related: HeldOutSet, labels: IntArray, hierarchy: Hierarchy | None) -> FloatArray:
    if hierarchy is None:
        return _to_array(ANCESTOR_PRIOR)
    is_ancestor, features = _compute_ancestor_features(related.observations, hierarchy)
    true_labels, levels = labels[related.indices], slice(hierarchy.level_count)
    is_correct = (hierarchy.paths[true_labels] == hierarchy.paths[related.observations.best["family"]])[:, levels]
    weights = np.broadcast_to(_balance_families(true_labels, len(np.unique(true_labels)))[:, None], is_ancestor.shape)
    samples = (features[is_ancestor], is_correct[is_ancestor], weights[is_ancestor])
    return fit_logistic(*samples, _to_array(ANCESTOR_PRIOR), ANCESTOR_SIGNED_COUNT, _ANCESTOR_LABEL_NOISE)


def _compute_ancestor_features(observations: Observations, hierarchy: Hierarchy) -> tuple[BoolArray, FloatArray]:
    return compute_ancestor_features(hierarchy, observations.candidates, observations.columns, observations.distances)


def _balance_families(labels: IntArray, total: float) -> FloatArray:
    """Return sample weights that sum to `total`, and grow with the square root of a family's sample count."""
    weights = np.bincount(labels)[labels] ** -0.5
    balanced: FloatArray = weights * total / max(weights.sum(), 1e-9)
    return balanced


def _to_array(prior: frozendict[str, float]) -> FloatArray:
    return np.array(list(prior.values()))
