import numpy as np
import pytest
from scipy.spatial.distance import cdist
from synthetic_data import make_gaussian_clusters

from protofam import DissimilarityClassifier
from protofam.calibration import conformal
from protofam.calibration.family_scores import FamilyScores
from protofam.calibration.folds import assign_stratified_folds
from protofam.calibration.regression import expit, fit_logistic
from protofam.classifiers.predictors import compute_relative_margin


def test_p_values_confidence_and_credibility_match_worked_example():
    # The margins are 2, -2 and -4.
    p = conformal.compute_p_values(np.array([[5.0, 3, 1]]), np.array([-3.0, 1, 2, 6]))
    assert p.tolist() == [[4 / 5, 2 / 5, 1 / 5]]
    assert [value[0] for value in conformal.compute_confidence_and_credibility(p)] == pytest.approx([3 / 5, 4 / 5])


def test_margins_handle_zero_and_negative_distances():
    assert compute_relative_margin(np.array([[1.0, 3], [0, 0], [-1, 1]])).tolist() == [[0.5, -0.5], [0, 0], [1, -1]]


@pytest.mark.parametrize("method", ["crpc-1", "knn", "space-svm"])
def test_prediction_sets_reach_nominal_coverage(rng, method):
    (points, labels, _), (new, truth, _) = (
        make_gaussian_clusters(rng, 200, spread=2),
        make_gaussian_clusters(rng, 600, spread=2),
    )
    fitted = DissimilarityClassifier(method).fit(cdist(points, points), labels)
    for error_rate in (0.05, 0.2):
        covered = fitted.predict_set(cdist(new, points), error_rate)[np.arange(1800), truth]
        assert covered.mean() == pytest.approx(1 - error_rate, abs=0.045)


def test_ranking_is_padded_and_unranked_family_has_no_margin():
    scores = FamilyScores.rank(np.array([[1.0, -np.inf, 3]]), np.array([[7, 8, 9]]))
    assert scores.families[0, :3].tolist() == [9, 7, -1] and scores.compute_best_logits() == pytest.approx([2])
    assert [scores.compute_label_margins(np.array([family]))[0] for family in (9, 7, 8)] == [2, -2, -np.inf]


def test_logistic_fit_recovers_weights_and_keeps_them_non_negative(rng):
    features = np.column_stack([np.ones(5000), rng.normal(size=(5000, 2))])
    is_positive = rng.random(5000) < expit(features @ [-1, 2, -0.3])
    actual = fit_logistic(features, is_positive, np.ones(5000), np.array([0.0, 1, 1]), 1, 1e-6)
    assert actual == pytest.approx([-1, 2, 0], abs=0.15) and actual[2] == 0


def test_folds_separate_family_of_two(rng):
    folds = assign_stratified_folds(np.repeat(np.arange(50), 2), 5, rng)
    assert (folds[::2] != folds[1::2]).all() and np.bincount(folds).tolist() == [20] * 5
