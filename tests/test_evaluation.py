import numpy as np
import pandas as pd
import pytest
from synthetic_data import make_gaussian_clusters, read_table, write_fasta, write_labels

import protofam
from protofam.alignment.aligner import Aligner
from protofam.evaluation import splits
from protofam.evaluation.datasets import SequenceDataset
from protofam.evaluation.splits import Split
from protofam.io.reference_reader import read_reference
from protofam.methods import fit
from protofam.methods.spec import parse_method
from protofam.settings import Config


def save_matrix(directory, matrix, labels):
    ids = [f"p{row}" for row in range(len(labels))]
    pd.DataFrame(matrix, ids, ids).to_csv(directory / "matrix.tsv", sep="\t")
    return directory / "matrix.tsv", write_labels(directory / "labels.tsv", dict(zip(ids, labels, strict=True)))


def test_matrix_evaluation_writes_tables_and_plots(command, tmp_path, rng):
    _, labels, squared_distances = make_gaussian_clusters(rng)
    matrix, table = save_matrix(tmp_path, np.sqrt(squared_distances), [f"$\\{label}$" for label in labels])
    options = ["--methods", "rpc-1,space-svm-se", "--folds", 3, "--repeats", 2, "--learning-curves"]
    command("evaluate", "--matrix", matrix, "--labels", table, *options, "-o", tmp_path / "out")
    summary = read_table(tmp_path / "out" / "summary.tsv")
    assert list(summary["exemplars"]) == ["3.0", "90.0"] and summary["accuracy"].astype(float).min() > 90
    assert len(list((tmp_path / "out").glob("*.png"))) == 6
    assert set(read_table(tmp_path / "out" / "learning_curves.tsv")["unlabelled"]) == {"0", "25", "66"}


def test_random_labels_give_baseline_accuracy(tmp_path, rng):
    _, labels, squared_distances = make_gaussian_clusters(rng, size=60)
    matrix, table = save_matrix(tmp_path, np.sqrt(squared_distances), rng.permutation(labels))
    actual = protofam.evaluate(matrix=matrix, labels=table, methods=["best-hit", "space-1nn-se"], folds=3, repeats=1)
    assert actual["summary"]["accuracy"].max() < 50


def test_leave_family_out_rejects_non_members(data):
    actual = protofam.evaluate(data.reference, data.labels, folds=3, repeats=1, group_relatives=True)
    assert list(actual["summary"]["accuracy"]) == [100, 100]
    assert (actual["no_family"]["members_called"] > 90).all() and (actual["no_family"]["outsiders_called"] < 10).all()


def test_folds_reuse_cached_scores(data, rng, monkeypatch):
    dataset = SequenceDataset(read_reference(data.reference, data.labels), Config.from_mapping({}), Aligner())
    # The homology search of a fold aligns single pairs, but no score matrix may be computed again.
    monkeypatch.setattr(Aligner, "_fill_scores", lambda *_: pytest.fail("a score matrix was recomputed"))
    before = dataset.aligner.cached_count
    for method in ("crpc", "best-hit"):
        dataset.run_fold(parse_method(method), Split(np.arange(50), np.arange(50, 60), np.arange(0)), rng)
    assert dataset.aligner.cached_count > before


def test_close_relatives_stay_in_one_fold():
    pair_ids = np.arange(60) // 2
    for split in splits.iter_cross_validation_splits(pair_ids % 3, 5, 2, pair_ids[:, None] == pair_ids, seed=0):
        assert not set(pair_ids[split.train]) & set(pair_ids[split.test])


def test_matrix_has_its_own_default_methods(tmp_path, rng):
    _, labels, squared_distances = make_gaussian_clusters(rng)
    matrix, table = save_matrix(tmp_path, np.sqrt(squared_distances), labels)
    tables = protofam.evaluate(matrix=matrix, labels=table, folds=2, repeats=1)
    assert list(tables["summary"]["method"]) == ["space-svm", "best-hit"]


def test_memory_error_does_not_recommend_auto(data, monkeypatch):
    monkeypatch.setattr(fit, "MATRIX_BYTES_PER_PAIR", 1 << 50)
    with pytest.raises(protofam.InputError, match="subsample") as raised:
        protofam.evaluate(data.reference, data.labels, methods=["auto"])
    assert "auto" not in str(raised.value)


def test_fold_makes_the_calls_of_train_and_predict(data, tmp_path, rng):
    low_complexity = {f"r{number}": "Q" * 60 + data.references[f"r{number}"] for number in range(0, 60, 6)}
    references = data.references | low_complexity
    queries = data.sequences | {"poly_q": data.sequences["o0"] + "Q" * 60}
    labels = write_labels(tmp_path / "labels.tsv", data.families | dict.fromkeys(queries, "kinase"))
    combined = read_reference(write_fasta(tmp_path / "all.fasta", references | queries), labels)
    is_query = np.isin(combined.ids, list(queries))
    split = Split(np.flatnonzero(~is_query), np.flatnonzero(is_query), np.arange(0))
    result = SequenceDataset(combined, Config.from_mapping({}), Aligner()).run_fold(parse_method("auto"), split, rng)
    model = protofam.train(write_fasta(tmp_path / "reference.fasta", references), labels)
    expected = model.predict(queries).set_index("id").loc[combined.ids[is_query]]
    assert expected["status"]["poly_q"] != "assigned" and result.is_assigned.any()
    assert list(result.is_assigned) == list(expected["status"] == "assigned")
    assert result.log_odds == pytest.approx(expected["score"].to_numpy(), abs=1e-4)
