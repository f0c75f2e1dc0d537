"""Queries that are identical to a reference, and references with a wrong label."""

import io
from itertools import product

import numpy as np
import pytest
from evolved_data import build_reference, evolve_family, generate_unrelated_proteins, name_sequences, predict_labelled
from synthetic_data import read_table

import protofam


def test_every_reference_is_assigned_its_label_among_non_members(evolved, evolved_model, rng):
    others = [sequence for _, sequence in evolved.sisters] + generate_unrelated_proteins(500, rng)
    table = evolved_model.predict(evolved.references | name_sequences(others))[: len(evolved.references)]
    assert evolved_model.suspected_mislabels().empty
    assert list(table["family"]) == list(evolved.labels.values())
    assert table["nearest_reference"].equals(table["id"]) and (table["identity"] == 100).all()


@pytest.mark.parametrize("method", ["auto", "crpc-1", "space-svm"])
def test_identical_peptide_or_repeat_is_assigned(data, rng, method):
    unusual = {"opioid": "YGGFM", "dipeptide": "LW", "repeat": "Q" * 40, "tag": "DYKDDDDK"}
    # One substitution away from a member of another family.
    unusual["variant"] = "W" + data.references["r0"][1:]
    model = protofam.train(data.references | unusual, data.families | {name: name for name in unusual}, method=method)
    samples = ({}, name_sequences(generate_unrelated_proteins(50, rng)))
    for others, settings in product(samples, ({}, {"member_fraction": 1e-4}, {"max_wrong": 1e-4})):
        assert list(model.predict(unusual | others, **settings)["family"][: len(unusual)]) == list(unusual)


@pytest.fixture(scope="module")
def mislabelled_model(data):
    return protofam.train(data.references, data.families | {"r0": "globin"})


def test_mislabel_is_listed(mislabelled_model, command, tmp_path):
    assert "r0 (globin, predicted kinase)" in mislabelled_model.summary()
    expected = [{"id": "r0", "label": "globin", "suggested_family": "kinase"}]
    assert mislabelled_model.suspected_mislabels().to_dict("records") == expected
    mislabelled_model.save(tmp_path / "model")
    assert read_table(io.StringIO(command("info", tmp_path / "model", "--mislabels"))).to_dict("records") == expected


def test_query_identical_to_a_mislabel_gets_the_other_family_and_a_note(mislabelled_model, data):
    table = mislabelled_model.predict({"q": data.references["r0"]} | data.sequences)
    assert list(table["family"]) == ["kinase", *data.truth.values()]
    assert all(word in table["note"][0] for word in ("r0", "globin", "suspected mislabel"))


def test_reference_unrelated_to_its_label_is_listed(evolved):
    model = protofam.train(evolved.references, evolved.labels | {"r0": evolved.labels["r100"]})
    assert list(model.suspected_mislabels()["id"]) == ["r0"]


def test_a_tenth_of_wrong_labels_is_found_and_leaves_the_calls(rng):
    families = {f"f{index}": evolve_family(150, 0.5, 30, rng) for index in range(8)}
    references, labels = build_reference({name: members[:20] for name, members in families.items()})
    wrong_ids = rng.choice(list(labels), 16, replace=False).tolist()
    wrong_labels = {name: f"f{(int(labels[name][1:]) + rng.integers(1, 8)) % 8}" for name in wrong_ids}
    model = protofam.train(references, labels | wrong_labels)
    suspects = model.suspected_mislabels()
    assert len(suspects) >= 14 and set(suspects["id"]) <= set(wrong_ids)
    assert list(suspects["suggested_family"]) == [labels[name] for name in suspects["id"]]
    table = predict_labelled(model, [(name, member) for name, members in families.items() for member in members[20:]])
    assert np.mean(table["family"] == table["truth"]) >= 0.9
