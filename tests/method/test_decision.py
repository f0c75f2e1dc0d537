"""Priors, q-values and statuses, from given likelihood ratios."""

import math

import numpy as np
import pytest
from scipy.special import expit, logit

from protofam.sample_analysis import priors
from protofam.sample_analysis.decision import LOGIT_FIELDS, STATUSES, combine_logits, compute_q_values, decide_sample
from protofam.settings import PredictionConfig


def make_rows(homology, membership=50, family=50, is_excluded=False):
    rows = np.zeros(len(homology), list(LOGIT_FIELDS))
    rows["homology_logit"], rows["membership_logit"], rows["family_logit"] = homology, membership, family
    rows["is_significant"], rows["is_excluded"] = np.array(homology) > 5, is_excluded
    return rows


def test_q_values_match_worked_example():
    probabilities = np.array([0.8, 1, 0.4, 0.8, 0.9])
    # The errors in ascending order are 0, 0.1, 0.2, 0.2 and 0.6; tied rows share the mean up to the last of them.
    assert compute_q_values(probabilities, PredictionConfig()).tolist() == [0.125, 0, 0.22, 0.125, 0.05]
    assert compute_q_values(probabilities, PredictionConfig(member_fraction=0.5)).tolist() == [0.2, 0, 0.6, 0.2, 0.1]


def test_logits_combine_as_a_product_of_probabilities():
    assert combine_logits(logit([[0.5], [0.8], [0.5]])) == pytest.approx([logit(0.2)])
    assert combine_logits(np.full((2, 1), 50.0)) == pytest.approx([50 - math.log(2)])


@pytest.mark.parametrize(
    ("log_ratios", "expected_odds"),
    [
        ([], 1),
        ([0] * 6, 1),
        ([20] * 3 + [-20] * 7, (3 + 1) / (7 + 1)),
        # The fixed point of p = (3 + 1 + 6 p) / (16 + 2) is 1/3.
        ([20] * 3 + [-20] * 7 + [0] * 6, 1 / 2),
    ],
)
def test_prior_matches_worked_example(log_ratios, expected_odds):
    log_ratios, fraction = np.array(log_ratios, float), expected_odds / (1 + expected_odds)
    log_likelihood = np.log(fraction * np.exp(log_ratios) + 1 - fraction).sum()
    assert priors.estimate_prior_logit(log_ratios) == pytest.approx((math.log(expected_odds), log_likelihood), abs=1e-3)


def test_family_prior_follows_the_other_rows_of_the_family(rng):
    # The last row of each family is uninformative; the others are members in family 0, and related in family 1.
    log_ratios, families = np.array([8.0] * 9 + [0] + [-8] * 9 + [0]), np.arange(20) // 10
    arguments = (log_ratios, families, np.arange(20), np.ones(20, bool))
    logits, order = priors.estimate_family_logits(*arguments), rng.permutation(20)
    assert logits[9] > 0 > logits[19]
    assert np.array_equal(priors.estimate_family_logits(*(array[order] for array in arguments)), logits[order])


def test_fixed_priors_give_the_member_fraction():
    fixed = priors.fix_priors(0.03)
    assert expit(fixed.homology) * expit(fixed.membership) == pytest.approx(0.03)


@pytest.mark.parametrize("member_fraction", [0.01, 0.5])
def test_exact_likelihood_ratios_give_the_true_prior_and_fdr(rng, member_fraction):
    is_member = rng.random(100_000) < member_fraction
    # Of two unit normal distributions with means 0 and 4, the log likelihood ratio is 4 x − 8.
    rows = make_rows(4 * rng.normal(4 * is_member) - 8)
    decisions = decide_sample(rows, PredictionConfig(max_wrong=0.015))
    assert expit(decisions.priors.homology) == pytest.approx(member_fraction, rel=0.1)
    assert np.mean(~is_member[decisions.statuses == STATUSES.index("assigned")]) == pytest.approx(0.015, abs=0.01)
    order = rng.permutation(len(rows))
    assert np.array_equal(decide_sample(rows[order], PredictionConfig()).q_values, decisions.q_values[order])


@pytest.mark.parametrize(
    ("family_breadth", "expected"),
    [
        ("reference", ["assigned", "no_family", "related", "ambiguous", "related"]),
        ("homology", ["assigned", "no_family", "assigned", "ambiguous", "related"]),
    ],
)
def test_each_factor_has_its_status(family_breadth, expected):
    rows = make_rows([50, -50, 50, 50, 50], [50, 50, -50, 50, 50], [50, 50, 50, 0, 50], np.arange(5) == 4)
    statuses = decide_sample(rows, PredictionConfig(family_breadth=family_breadth)).statuses
    assert [STATUSES[status] for status in statuses] == expected


def test_many_certain_rows_do_not_admit_an_improbable_one():
    decisions = decide_sample(make_rows([50] * 1001, family=[50] * 1000 + [-0.1]), PredictionConfig())
    assert decisions.q_values[-1] < 0.001 and STATUSES[decisions.statuses[-1]] == "ambiguous"
