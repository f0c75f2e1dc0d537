import io

import pytest
from evolved_data import build_reference, evolve_family, predict_labelled
from synthetic_data import ROOT, mutate_sequence, read_table, write_fasta, write_labels

import protofam
from protofam.model import update

FORMAT_1_DIRECTORY = ROOT / "tests" / "data" / "format-1"


@pytest.fixture(params=[1, 0], ids=["incremental", "retraining"])
def update_path(request, monkeypatch):
    monkeypatch.setattr(update, "MAX_UNCALIBRATED_FRACTION", request.param)


def save_and_load(model, directory):
    model.save(directory / "updated")
    return protofam.load(directory / "updated")


def test_new_members_and_family_give_the_accuracy_of_retraining(evolved, evolved_model, tmp_path):
    is_new = {
        name: index % 40 == 0 or label == "c1/s1/f2" for index, (name, label) in enumerate(evolved.labels.items())
    }
    old, new = ({name: evolved.references[name] for name in is_new if is_new[name] == flag} for flag in (False, True))
    model = protofam.train(old, evolved.labels, hierarchy_separator="/")
    updated = save_and_load(model.update(new, evolved.labels), tmp_path)
    assert updated.families == evolved_model.families and len(model.families) == len(updated.families) - 1
    assert updated.sequences().equals(evolved_model.sequences())
    actual, expected = (predict_labelled(m, evolved.members + evolved.sisters) for m in (updated, evolved_model))
    assert (actual["best_family"] == expected["best_family"])[: len(evolved.members)].mean() >= 0.99
    assert (actual["family"] == expected["family"]).mean() >= 0.95
    assert (actual["family"] == "c1/s1/f2").sum() >= 5 and actual["evalue"].median() == expected["evalue"].median()


@pytest.mark.usefixtures("update_path")
@pytest.mark.parametrize("member_count", [1, 4])
@pytest.mark.parametrize("method", ["auto", "knn"])
def test_new_family_is_assigned_and_old_ones_stay(data, rng, tmp_path, method, member_count):
    query, *members = evolve_family(140, 0.1, member_count + 1, rng)
    model = protofam.train(data.reference, data.labels, method=method)
    updated = save_and_load(
        model.update({f"n{i}": member for i, member in enumerate(members)}, family_name="b"), tmp_path
    )
    assert list(updated.predict(data.sequences | {"new": query})["family"]) == [*data.truth.values(), "b"]
    assert f"Method {method}: {60 + member_count} references in 7 families" in updated.summary()


def test_update_with_known_references_changes_no_prediction(data, model):
    updated = model.update({"r0": data.references["r0"]}, data.families)
    assert updated.predict(data.queries).equals(model.predict(data.queries)) and updated.summary() == model.summary()


def test_relabelled_references_replace_their_family(data, model, caplog):
    kinases = {name: data.references[name] for name, family in data.families.items() if family == "kinase"}
    updated = model.update(kinases, family_name="transferase")
    assert "kinase to transferase" in caplog.text
    assert set(updated.families) == set(model.families) - {"kinase"} | {"transferase"}
    assert len(updated.sequences()) == 60 and updated.predict(data.queries)["family"][0] == "transferase"


@pytest.mark.usefixtures("update_path")
def test_old_and_new_mislabels_are_listed(data):
    model = protofam.train(data.references, data.families | {"r0": "globin"})
    updated = model.update(
        {"new": data.sequences["q1"], "first": data.sequences["o0"]}, {"new": "kinase", "first": "0"}
    )
    assert updated.suspected_mislabels().to_numpy().tolist() == [
        ["r0", "globin", "kinase"],
        ["new", "kinase", "globin"],
    ]


@pytest.mark.usefixtures("update_path")
def test_unlabelled_and_negatives_are_kept_unless_they_become_references(data, command, tmp_path, rng):
    negatives = {"n0": mutate_sequence(data.ancestors["kinase"], 0.4, rng), "n1": data.sequences["o0"]}
    unlabelled = {name: data.sequences[name] for name in ("q0", "q1", "q2")}
    protofam.train(data.reference, data.labels, unlabelled=unlabelled, negatives=negatives).save(tmp_path / "old")
    additions = write_fasta(tmp_path / "new.fasta", {"a": unlabelled["q0"], "b": negatives["n1"]})
    labels = write_labels(tmp_path / "labels.tsv", {"a": "kinase", "b": "0"})
    command("update", tmp_path / "old", additions, "--labels", labels, "-o", tmp_path / "new")
    assert "62 references, 2 unlabelled proteins and 1 negatives" in command("info", tmp_path / "new")
    table = read_table(io.StringIO(command("info", tmp_path / "new", "--sequences"))).set_index("id")
    assert table.loc[["a", "b", "q1", "q2", "n0"]].to_numpy().tolist() == [
        ["reference", "kinase", unlabelled["q0"]],
        ["reference", "0", negatives["n1"]],
        ["unlabelled", "globin", unlabelled["q1"]],
        ["unlabelled", "<b>x</b>", unlabelled["q2"]],
        ["negative", "", negatives["n0"]],
    ]
    actual = protofam.load(tmp_path / "new").predict(negatives)
    assert list(actual["family"]) == ["", "0"] and "negative n0" in actual["note"][0]


@pytest.mark.usefixtures("update_path")
@pytest.mark.parametrize("name", ["auto", "auto-unlabelled", "prototypes", "hyperplanes", "neighbours"])
def test_format_1_model_can_be_updated(name, rng, tmp_path, caplog):
    model, (query, *members) = protofam.load(FORMAT_1_DIRECTORY / f"{name}.protofam"), evolve_family(140, 0.1, 5, rng)
    references, labels = build_reference({"added": members})
    updated = save_and_load(model.update(references, labels), tmp_path)
    assert set(updated.families) == {*model.families, "added"}
    assert (
        updated.trained.scoring == model.trained.scoring and updated.predict({"q": query})["best_family"][0] == "added"
    )
    old_references = model.sequences().query("role == 'reference'")
    assert set(old_references["id"]) <= set(updated.sequences()["id"])
    assert ("only its" in caplog.text) == (len(old_references) < model.trained.reference_count)


def test_update_never_overwrites_its_model(command, model_file, data):
    assert "is an input" in command(
        "update", model_file, data.reference, "--labels", data.labels, "-o", model_file, status=1
    )
