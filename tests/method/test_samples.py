"""What a row may depend on: its sample's composition, but no order, thread count or other sample."""

import pandas as pd
import pytest
from evolved_data import generate_unrelated_proteins, name_sequences
from synthetic_data import read_table, write_fasta

import protofam
from protofam.model import scoring_pass

SAMPLE_COLUMNS = ["status", "family", "probability", "q_value", "prediction_set", "ancestor"]


@pytest.fixture
def queries(evolved, rng):
    homologues = [sequence for _, sequence in evolved.members[:60] + evolved.sisters[:40]]
    return name_sequences([*homologues, "", homologues[0] + homologues[1], *generate_unrelated_proteins(100, rng)])


def assert_tables_equal(actual, expected):
    pd.testing.assert_frame_equal(actual.reset_index(drop=True), expected.reset_index(drop=True), check_exact=True)


@pytest.mark.parametrize("function", [protofam.Model.predict, protofam.Model.domains])
def test_rows_are_independent_of_order_threads_batches_and_engine(evolved_model, queries, rng, monkeypatch, function):
    expected = function(evolved_model, queries, threads=1)
    assert_tables_equal(function(evolved_model, queries, engine="parasail"), expected)
    monkeypatch.setattr(scoring_pass, "_MAX_BATCH_ROWS", 7)
    assert_tables_equal(function(evolved_model, queries, threads=3), expected)
    permuted = function(evolved_model, {name: queries[name] for name in rng.permutation(list(queries)).tolist()})
    assert_tables_equal(permuted.sort_values("id", kind="stable"), expected.sort_values("id", kind="stable"))


def test_model_is_independent_of_record_order_and_threads(evolved, evolved_model, tmp_path):
    references = dict(reversed(evolved.references.items()))
    protofam.train(references, evolved.labels, hierarchy_separator="/", threads=3).save(tmp_path / "actual")
    evolved_model.save(tmp_path / "expected")
    assert (tmp_path / "actual").read_bytes() == (tmp_path / "expected").read_bytes()


def test_samples_are_decided_separately(evolved_model, queries, tmp_path):
    items = list(queries.items())
    parts = {"members": items[:60], "invalid": [("x", "XXXX"), ("e", "")], "empty": [], "others": items[60:]}
    paths = [write_fasta(tmp_path / f"{name}.fasta", dict(part)) for name, part in parts.items()]
    for function in (evolved_model.predict, evolved_model.domains):
        expected = "".join(function(path).to_csv(index=False, header=False) for path in paths)
        assert function(paths).to_csv(index=False, header=False) == expected


def test_only_documented_columns_depend_on_the_sample(evolved_model, queries):
    whole, part = evolved_model.predict(queries)[50:100], evolved_model.predict(dict(list(queries.items())[50:100]))
    assert_tables_equal(part.drop(columns=SAMPLE_COLUMNS), whole.drop(columns=SAMPLE_COLUMNS))
    assert part["probability"].sum() < whole["probability"].sum()


def test_member_fraction_makes_rows_independent(evolved_model, queries):
    names = list(queries)[::8]
    alone = pd.concat([evolved_model.predict({name: queries[name]}, member_fraction=0.3) for name in names])
    assert_tables_equal(alone, evolved_model.predict(queries, member_fraction=0.3)[::8])
    assert evolved_model.predict(queries, member_fraction=0.001)["probability"][::8].sum() < alone["probability"].sum()


def count_single_calls(model, sequences):
    return sum(model.predict({"q": sequence})["status"][0] == "assigned" for sequence in sequences)


def test_sample_of_one_query(evolved, evolved_model, rng):
    assert count_single_calls(evolved_model, (sequence for _, sequence in evolved.members[:30])) >= 15
    assert count_single_calls(evolved_model, generate_unrelated_proteins(30, rng)) == 0


@pytest.mark.xfail(reason="the sisters of one broad family reach probabilities above 0.99")
def test_sample_of_one_sister_is_not_called(evolved, evolved_model):
    assert count_single_calls(evolved_model, (sequence for _, sequence in evolved.sisters[:30])) <= 1


@pytest.mark.xfail(
    reason="without sisters in the reference, the membership ratio is too flat for a call at even priors"
)
def test_typical_member_is_called_alone(data, model):
    assert count_single_calls(model, list(data.sequences.values())[:18]) == 18


@pytest.mark.parametrize("sequences", [{}, {"a": "", "b": "XXXXXX"}], ids=["empty", "invalid"])
def test_sample_without_valid_queries(command, evolved_model, tmp_path, sequences):
    evolved_model.save(tmp_path / "model")
    path = write_fasta(tmp_path / "sample.fasta", sequences)
    output = command("predict", tmp_path / "model", path, "-o", tmp_path / "p.tsv", "--domains", tmp_path / "d.tsv")
    assert "0 assigned" in output and "0.0 wrong calls expected" in output
    assert list(read_table(tmp_path / "p.tsv")["status"]) == ["invalid"] * len(sequences)
    assert read_table(tmp_path / "d.tsv").empty and evolved_model.domains(path).empty
    table = evolved_model.predict(path)
    assert len(table) == len(sequences) and table["probability"].isna().all()
    assert not evolved_model.family_counts(table).iloc[:, 1:].any(axis=None)


def test_summary_states_the_expected_wrong_calls(command, evolved_model, queries, tmp_path):
    evolved_model.save(tmp_path / "model")
    path = write_fasta(tmp_path / "sample.fasta", queries)
    output = command("predict", tmp_path / "model", path, "-o", tmp_path / "p.tsv", "--max-wrong", 0.2)
    expected = (1 - read_table(tmp_path / "p.tsv").query("status == 'assigned'")["probability"].astype(float)).sum()
    assert expected > 0.1 and f"{expected:.1f} wrong calls expected" in output
