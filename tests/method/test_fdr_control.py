"""Calls on samples with remote members, sister families and unrelated proteins."""

import numpy as np
import pytest
from evolved_data import Lineage, build_reference, generate_unrelated_proteins, name_sequences, predict_labelled
from scipy.stats import binom

import protofam


@pytest.fixture(scope="module")
def unrelated():
    return [("", protein) for protein in generate_unrelated_proteins(3900, np.random.default_rng(4))]


@pytest.fixture(scope="module")
def samples(evolved, unrelated):
    return {
        "1 % members": evolved.members[:40] + evolved.sisters[:60] + unrelated,
        "50 % members": evolved.members + evolved.sisters + unrelated[:240],
    }


def assert_fdr_holds(table, max_wrong):
    """Allow the count of wrong calls that a true rate of `max_wrong` stays within in 99 % of samples."""
    calls = table[table["status"] == "assigned"]
    assert (calls["family"] != calls["truth"]).sum() <= binom.ppf(0.99, len(calls), max_wrong)


def test_best_hit_transfer_fails_on_these_samples(evolved_model, samples):
    for records in samples.values():
        hits = predict_labelled(evolved_model, records).query("evalue < 1e-10")
        assert (hits["best_family"] != hits["truth"]).mean() > 0.2


@pytest.mark.parametrize("max_wrong", [0.015, 0.05])
@pytest.mark.parametrize(("sample", "min_recall"), [("1 % members", 0.4), ("50 % members", 0.7)])
def test_fdr_is_controlled_and_members_are_called(evolved_model, samples, sample, min_recall, max_wrong):
    table = predict_labelled(evolved_model, samples[sample], max_wrong=max_wrong)
    assert_fdr_holds(table, max_wrong)
    members = table[table["truth"].isin(evolved_model.families)]
    assert (members["family"] == members["truth"]).mean() >= min_recall


@pytest.mark.parametrize("method", ["crpc-3", "best-hit"])
def test_methods_of_the_papers_control_fdr(evolved, samples, method):
    table = predict_labelled(protofam.train(evolved.references, evolved.labels, method=method), samples["50 % members"])
    assert_fdr_holds(table, 0.015)
    assert (table["status"] == "assigned").sum() >= len(evolved.members) / 2


def test_sister_families_are_related(evolved, evolved_model, unrelated):
    table = predict_labelled(evolved_model, evolved.sisters + unrelated[:1000])
    sisters, others = table[: len(evolved.sisters)], table[len(evolved.sisters) :]
    assert (sisters["status"] == "assigned").sum() <= 2 and (sisters["status"] == "related").mean() >= 0.8
    assert (others["status"] == "no_family").mean() >= 0.98
    related = sisters[sisters["status"] == "related"]
    assert (related["best_family"].str[:-3] == related["truth"].str[:-3]).all() and (related["family"] == "").all()


def test_narrow_family_is_called_among_many_paralogues(rng):
    root = Lineage.create(250, rng)
    members, *paralogues = (root.evolve(0.3, rng).evolve_clade(0.03, 30, rng) for _ in range(8))
    model = protofam.train(*build_reference({"narrow": members[:25]}))
    statuses = model.predict(name_sequences(members[25:] + [*family for family in paralogues]))["status"]
    assert set(statuses[:5]) == {"assigned"} and set(statuses[5:]) == {"related"}


@pytest.mark.xfail(reason="sisters within twice a family's width resemble remote members, if the reference has none")
@pytest.mark.parametrize("has_members", [False, True])
def test_sisters_are_rejected_if_the_reference_has_none(evolved, sisterless_model, unrelated, has_members):
    members = [record for record in evolved.members if has_members and record[0] in sisterless_model.families]
    assert_fdr_holds(predict_labelled(sisterless_model, members + evolved.sisters + unrelated[:300]), 0.015)


def test_prediction_sets_cover_detected_members(evolved, evolved_model):
    table = predict_labelled(evolved_model, evolved.members).query("status != 'no_family'")
    assert np.mean([row.truth in row.prediction_set.split(";") for row in table.itertuples()]) >= 0.935
    assert table["prediction_set"].str.count(";").mean() < 0.5


@pytest.mark.parametrize("max_wrong", [0.001, 0.015, 0.3, 0.9])
def test_status_follows_q_value_and_probability(evolved_model, samples, max_wrong):
    table = predict_labelled(evolved_model, samples["50 % members"], max_wrong=max_wrong)
    is_assigned = table["status"] == "assigned"
    assert is_assigned.equals((table["q_value"] <= max_wrong) & (table["probability"] >= 2 / 3))
    assert table["family"].equals(table["best_family"].where(is_assigned, ""))
    probabilities = table["probability"].to_numpy()
    expected = [np.mean(1 - probabilities[probabilities >= threshold]) for threshold in probabilities]
    assert table["q_value"].to_numpy() == pytest.approx(expected, abs=1e-5)
