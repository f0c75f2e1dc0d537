import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.spatial.distance import cdist
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator
from synthetic_data import make_gaussian_clusters

from protofam import DissimilarityClassifier
from protofam.arrays import compute_reproducible_matmul
from protofam.classifiers import baselines, relational, space
from protofam.classifiers.crpc import fit_crpc
from protofam.methods.spec import parse_method

METHODS = ["rpc", "rpc-1", "crpc", "crpc-3", "knn", "best-hit", "svm-clip", "svm-flip"]
METHODS += ["space-svm", "space-1nn", "space-svm-lp", "space-1nn-lp"]


def test_relational_distances_equal_vector_distances(rng):
    points, _, matrix = make_gaussian_clusters(rng)
    alphas = relational.normalize_coefficients(rng.random((4, 90)))
    assert relational.compute_relational_distances(matrix, alphas)[0] == pytest.approx(
        cdist(points, alphas @ points, "sqeuclidean")
    )


def test_gradient_matches_finite_differences(rng):
    points, labels, matrix = make_gaussian_clusters(rng)
    alphas, same_class_mask = relational.compute_class_means(labels).astype(float), labels[:, None] == np.arange(3)

    def compute_cost(alphas):
        distances = cdist(points, alphas @ points, "sqeuclidean")
        plus, minus = distances[same_class_mask], np.where(same_class_mask, np.inf, distances).min(axis=1)
        return (1 / (1 + np.exp((minus - plus) / (plus + minus)))).sum()

    step = rng.normal(size=alphas.shape)
    step = 1e-6 * (step - step.mean(axis=1, keepdims=True))
    actual, distance_gradient = relational.compute_cost_and_gradient(
        relational.compute_relational_distances(matrix, alphas)[0], same_class_mask
    )
    assert actual == pytest.approx(compute_cost(alphas))
    change = (relational.compute_coefficient_gradient(matrix, alphas, distance_gradient) * step).sum()
    assert change == pytest.approx((compute_cost(alphas + step) - compute_cost(alphas - step)) / 2, rel=1e-3)
    assert compute_cost(relational.fit_rpc(matrix, labels).alphas) < compute_cost(alphas)


@pytest.mark.parametrize(("k", "exemplar_count"), [(1, 3), (4, 12), (500, 90)])
def test_k_is_exemplar_count_per_prototype(rng, k, exemplar_count):
    _, labels, matrix = make_gaussian_clusters(rng)
    classifier = relational.fit_rpc(matrix, labels, k)
    assert len(classifier.columns) == exemplar_count
    assert classifier.alphas.sum(axis=1) == pytest.approx(1, abs=1e-5)


def test_crpc_adds_prototypes_for_bimodal_class(rng):
    points = np.repeat([-10.0, 0, 10], 30)[:, None] + rng.normal(size=(90, 1))
    labels, matrix = np.repeat([0, 1, 0], 30), cdist(points, points, "sqeuclidean")
    crpc, plain = fit_crpc(matrix, labels, rng), relational.fit_rpc(matrix, labels)
    assert len(crpc.labels) > 2
    assert np.mean(crpc.compute_conformity(matrix).argmax(axis=1) == labels) > 0.95
    assert np.mean(plain.compute_conformity(matrix).argmax(axis=1) == labels) < 0.8


def test_spectral_svm_equals_linear_svm_on_euclidean_data(rng, monkeypatch):
    monkeypatch.setattr(baselines, "_COST_GRID", np.array([1.0]))
    (points, labels, matrix), (new, _, _) = make_gaussian_clusters(rng, spread=2), make_gaussian_clusters(rng)
    classifier = baselines.fit_spectral_svm(matrix, labels, rng, flip=False)
    expected = SVC(kernel="linear").fit(points, labels == 1).decision_function(new)
    assert classifier.compute_conformity(cdist(new, points, "sqeuclidean"))[:, 1] == pytest.approx(expected, abs=0.02)


def test_flip_preserves_negative_eigenvalue_signal(rng):
    labels, noise = np.arange(60) % 2, rng.normal(size=(60, 1))
    matrix = cdist(noise, noise, "sqeuclidean") - 4.0 * (labels[:, None] != labels)
    is_correct = {
        flip: baselines.fit_spectral_svm(matrix, labels, rng, flip).compute_conformity(matrix).argmax(axis=1) == labels
        for flip in (True, False)
    }
    assert is_correct[True].all() and is_correct[False].mean() < 0.8


def test_space_classifiers_match_scikit_learn(rng):
    (points, labels, _), (new, _, _) = make_gaussian_clusters(rng, spread=2), make_gaussian_clusters(rng, spread=2)
    representation = np.concatenate([points, new[:20]])
    train, test = cdist(points, representation), cdist(new, representation)
    neighbour, svm = (
        parse_method(name).fit_classifier(train, labels, rng) for name in ("space-1nn-se", "space-svm-se")
    )
    assert np.array_equal(
        neighbour.compute_conformity(test).argmax(axis=1), KNeighborsClassifier(1).fit(train, labels).predict(test)
    )
    expected = SVC(kernel="linear").fit(train, labels == 0).decision_function(test)
    assert svm.compute_conformity(test)[:, 0] == pytest.approx(expected, abs=0.05)


def test_row_and_column_generation_reaches_full_optimum(rng):
    points, labels, _ = make_gaussian_clusters(rng, size=70, spread=2)
    matrix, signs, n = cdist(points, points), np.where(labels == 0, 1, -1), 210
    signed = signs[:, None] * matrix
    constraints = -np.hstack([signed, -signed, np.eye(n), signs[:, None], -signs[:, None]])
    full_solution = linprog([1] * (3 * n) + [0, 0], constraints, -np.ones(n))
    assert space.fit_sparse_hyperplane(matrix, signs) == pytest.approx(
        full_solution.x[:n] - full_solution.x[n : 2 * n], abs=1e-4
    )
    assert len(space.select_prototypes(matrix, labels)) < 60


def test_matmul_is_independent_of_batch_size(rng):
    left, right = rng.normal(size=(50, 3000)), rng.normal(size=(7, 3000))
    together = compute_reproducible_matmul(left, right)
    assert together == pytest.approx(left @ right.T, abs=1e-2)
    assert np.array_equal(together, np.vstack([compute_reproducible_matmul(row[None], right) for row in left]))


@pytest.mark.parametrize("method", METHODS)
def test_estimators_work_in_cross_validated_pipelines(rng, method):
    _, labels, matrix = make_gaussian_clusters(rng)
    pipeline = make_pipeline(DissimilarityClassifier(method, conformal=False))
    assert cross_val_score(pipeline, np.sqrt(matrix), np.array(list("abc"))[labels], cv=3).mean() > 0.9


def test_estimator_supports_grid_search_and_prediction_sets(rng):
    _, labels, matrix = make_gaussian_clusters(rng, classes=2)
    search = GridSearchCV(DissimilarityClassifier(), {"method": ["rpc", "knn"]}, scoring="roc_auc", cv=3).fit(
        matrix, labels
    )
    assert search.best_score_ > 0.95
    assert search.best_estimator_.predict_set(matrix, 0.1)[np.arange(60), labels].mean() > 0.8
    with pytest.raises(ValueError, match="square"):
        DissimilarityClassifier().fit(matrix[:10], labels[:10])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("method", ["crpc", "knn", "space-svm"])
def test_estimator_passes_scikit_learn_checks(method):
    results = check_estimator(DissimilarityClassifier(method), on_fail=None)
    assert results and [result["check_name"] for result in results if result["status"] == "failed"] == []


@pytest.mark.parametrize("error_rate", [0, 1, 5])
def test_predict_set_rejects_error_rate_out_of_range(rng, error_rate):
    _, labels, matrix = make_gaussian_clusters(rng)
    with pytest.raises(ValueError, match=f"error_rate must be a number between 0 and 1 .* got {error_rate}"):
        DissimilarityClassifier("knn").fit(matrix, labels).predict_set(matrix, error_rate)
