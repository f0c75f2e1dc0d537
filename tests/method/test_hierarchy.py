import pandas as pd
import pytest
from evolved_data import generate_unrelated_proteins, predict_labelled

import protofam


def test_sisters_get_their_superfamily_as_ancestor(evolved, evolved_model, rng):
    unrelated = [("", protein) for protein in generate_unrelated_proteins(500, rng)]
    table = predict_labelled(evolved_model, evolved.sisters + evolved.members[:100] + unrelated)
    calls, sisters = table[table["status"] == "assigned"], table[: len(evolved.sisters)]
    assert calls["ancestor"].equals(calls["family"])
    assert (sisters["ancestor"] == sisters["truth"].str[:-3]).mean() >= 0.8
    rows = table[(table["ancestor"] != "") & (table["status"] != "assigned")]
    assert sum(not row.truth.startswith(f"{row.ancestor}/") for row in rows.itertuples()) <= 0.03 * len(rows)
    assert (table["ancestor"][table["status"] == "no_family"] == "").all()


def test_labels_that_ignore_homology_give_few_wrong_ancestors(evolved):
    # Sister families fall under different prefixes, so the best family says nothing about a sister's prefix.
    labels = {name: f"{label[-2:]}/{label[:-3].replace('/', '-')}" for name, label in evolved.labels.items()}
    table = predict_labelled(protofam.train(evolved.references, labels, hierarchy_separator="/"), evolved.sisters)
    assert (table["ancestor"] != "").mean() <= 0.05


def test_level_counts_match_worked_example(data):
    paths = dict(zip(data.NAMES, ["1.1.1", "1.1.2", "1.10", "1", "2.1", "3"], strict=True))
    model = protofam.train(
        data.references, {key: paths[name] for key, name in data.families.items()}, hierarchy_separator="."
    )
    predictions = model.predict(data.queries)
    assert list(predictions["ancestor"]) == [paths.get(name, "") for name in data.truth.values()]
    related = predictions[:1].assign(sample="other", status="related", family="", ancestor="1.1")
    counts = model.level_counts(pd.concat([predictions, related]))
    assert list(counts.columns) == ["level", "label", "queries", "other"]
    assert counts.to_numpy().tolist() == [
        [1, "1", 12, 1], [1, "2", 3, 0], [1, "3", 3, 0], [2, "1.1", 6, 1], [2, "1.10", 3, 0], [2, "2.1", 3, 0],
        [3, "1.1.1", 3, 0], [3, "1.1.2", 3, 0],
    ]  # fmt: skip


def test_model_without_hierarchy_has_no_ancestors(data, model):
    predictions = model.predict(data.queries)
    assert (predictions["ancestor"] == "").all()
    with pytest.raises(protofam.InputError, match="hierarchy_separator"):
        model.level_counts(predictions)


def test_separator_that_splits_no_label_is_rejected(data):
    with pytest.raises(protofam.InputError, match=r"hierarchy_separator '\|' must split"):
        protofam.train(data.reference, data.labels, hierarchy_separator="|")
