"""The settings that widen or narrow the calls."""

import pytest
from evolved_data import generate_unrelated_proteins, name_sequences, predict_labelled

import protofam
from protofam.model import negatives


def test_homology_breadth_calls_sisters_of_an_isolated_family(evolved, sisterless_model, rng):
    records = evolved.sisters + [("", protein) for protein in generate_unrelated_proteins(300, rng)]
    narrow, broad = (
        predict_labelled(sisterless_model, records, family_breadth=value) for value in ("reference", "homology")
    )
    sisters, others = broad[: len(evolved.sisters)], broad[len(evolved.sisters) :]
    assert (sisters["family"].str[:-3] == sisters["truth"].str[:-3]).mean() >= 0.9
    assert (others["status"] == "assigned").sum() <= 4 and "related" not in set(broad["status"])
    assert (narrow["score"] <= broad["score"]).all() and narrow["score"].max() < broad["score"].max()


@pytest.mark.parametrize(
    ("setting", "column", "sign"),
    [("min_identity", "identity", 1), ("min_coverage", "reference_coverage", 1), ("max_evalue", "evalue", -1)],
)
def test_call_that_fails_a_condition_is_related(evolved, evolved_model, setting, column, sign):
    queries = name_sequences(sequence[index % 20 :] for index, (_, sequence) in enumerate(evolved.members[:80]))
    default = evolved_model.predict(queries)
    is_called = default["status"] == "assigned"
    threshold = default[column][is_called].quantile(0.5, interpolation="lower")
    is_rejected = is_called & (sign * default[column] < sign * threshold)
    actual = evolved_model.predict(queries, **{setting: threshold})
    assert 0 < is_rejected.sum() < is_called.sum()
    assert actual["status"].equals(default["status"].mask(is_rejected, "related"))
    rejected = actual[is_rejected]
    assert (rejected["family"] == "").all() and rejected["note"].str.contains(setting).all()
    assert rejected["ancestor"].equals(rejected["best_family"].str[:-3])
    assert evolved_model.family_counts(actual).iloc[:, 1].sum() == (is_called & ~is_rejected).sum()
    assert not set(evolved_model.domains(queries, **{setting: threshold})["id"]) & set(rejected["id"])


@pytest.mark.parametrize("max_aligned_negatives", [1000, 2])
def test_no_call_is_nearer_to_a_negative(evolved, monkeypatch, max_aligned_negatives):
    monkeypatch.setattr(negatives, "MAX_ALIGNED_NEGATIVES", max_aligned_negatives)
    known = name_sequences((sequence for _, sequence in evolved.sisters[:80]), "negative")
    model = protofam.train(evolved.references, evolved.labels, negatives=known)
    table = predict_labelled(model, evolved.sisters + evolved.members, family_breadth="homology", max_wrong=0.3)
    sisters, members = table[: len(evolved.sisters)], table[len(evolved.sisters) :]
    assert list(sisters["note"][:80]) == [f"nearer to the negative {name}" for name in known]
    assert (sisters["status"][:80] != "assigned").all() and (sisters["status"][80:] == "related").mean() >= 0.9
    assert (members["family"] == members["truth"]).mean() >= 0.95


def test_negative_that_is_a_reference_is_ignored_with_a_warning(data, caplog):
    model = protofam.train(data.reference, data.labels, negatives={"n": data.references["r0"]})
    assert "negatives that are references" in caplog.text
    assert model.predict({"q": data.references["r0"]})["family"][0] == "kinase"
