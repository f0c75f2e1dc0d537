"""Models of format 1 open whole, and are no less accurate than in the release that wrote them."""

import hashlib
import json
from functools import cache

import pytest
from synthetic_data import ROOT, read_table

import protofam

DATA_DIRECTORY = ROOT / "tests" / "data" / "format-1"
RELEASED = json.loads((DATA_DIRECTORY / "released.json").read_text())
CALL_FAILURE = pytest.mark.xfail(reason="some remote members that format 1 called are now ambiguous")


@cache
def load_model(name):
    return protofam.load(DATA_DIRECTORY / f"{name}.protofam")


@cache
def predict_queries(name):
    truth = read_table(DATA_DIRECTORY / "truth.tsv").rename(columns={"family": "truth"})
    return truth.merge(load_model(name).predict(DATA_DIRECTORY / "queries.fasta"), on="id")


@pytest.mark.parametrize("name", RELEASED)
def test_model_keeps_families_exemplars_and_settings(name):
    model, expected = load_model(name), RELEASED[name]
    assert model.families == expected["families"]
    assert model.trained.settings.items() >= expected["settings"].items()
    assert model.trained.scoring.to_settings().items() <= expected["settings"].items()
    exemplars = sorted(
        f"{row.id}\t{row.family * (row.role == 'reference')}\t{row.sequence}" for row in model.sequences().itertuples()
    )
    assert len(exemplars) == expected["exemplar_count"]
    assert hashlib.sha256("\n".join(exemplars).encode()).hexdigest() == expected["exemplar_sha256"]


@pytest.mark.parametrize("name", RELEASED)
def test_best_families_are_no_less_accurate(name):
    table = predict_queries(name)
    assert (table["best_family"] == table["truth"]).sum() >= RELEASED[name]["correct_best_families"]


@pytest.mark.parametrize("name", RELEASED)
def test_no_more_calls_are_wrong(name):
    calls = predict_queries(name).query("status == 'assigned'")
    assert (calls["family"] != calls["truth"]).sum() <= RELEASED[name]["wrong_calls"]


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[CALL_FAILURE] * (not name.startswith("auto")))
        for name in RELEASED
        if RELEASED[name]["correct_calls"]
    ],
)
def test_no_fewer_calls_are_correct(name):
    calls = predict_queries(name).query("status == 'assigned'")
    assert (calls["family"] == calls["truth"]).sum() >= RELEASED[name]["correct_calls"]


def test_update_without_proteins_converts_the_model(command, tmp_path):
    assert "format 1" in command("update", DATA_DIRECTORY / "auto.protofam", "-o", tmp_path / "model")
    output = command("predict", tmp_path / "model", DATA_DIRECTORY / "queries.fasta", "-o", tmp_path / "out.tsv")
    assert "refitted" not in output
    expected = load_model("auto").predict(DATA_DIRECTORY / "queries.fasta")
    assert list(read_table(tmp_path / "out.tsv")["family"]) == list(expected["family"])
