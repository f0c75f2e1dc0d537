import re

import pytest
from evolved_data import name_sequences
from synthetic_data import write_fasta

import protofam


@pytest.mark.parametrize("settings", [{}, {"member_fraction": 0.2, "min_identity": 99}], ids=["default", "fixed"])
def test_explanation_agrees_with_the_row_in_its_sample(evolved, evolved_model, settings):
    queries = name_sequences(sequence for _, sequence in evolved.members[:20] + evolved.sisters[:20])
    for row in evolved_model.predict(queries, **settings)[::13].itertuples():
        text = evolved_model.explain(queries, row.id, alignments=2, **settings)
        assert text.startswith(f"{row.id}: {row.status}") and f"Best family: {row.best_family}\n" in text
        assert f"Probability {row.probability:.1%} and q-value {row.q_value:g}" in text
        assert (f"Ancestor: {row.ancestor}\n" in text) == bool(row.ancestor)
        aligned = re.findall(rf"^(r\d+) \({row.best_family}\)$", text, re.M)
        assert len(aligned) == 2 and row.nearest_reference in aligned


def test_alignment_lines_carry_their_coordinates(data, model):
    query = "PPPPP" + data.references["r5"][:70] + data.references["r5"][75:]
    text = model.explain({"q": query}, "q", alignments=1)
    for name, sequence in (("query", query), ("reference", data.references["r5"])):
        lines = re.findall(rf"^  {name} +(\d+) (\S+)$", text, re.M)
        assert len(lines) > 2 and all(sequence.startswith(row.replace("-", ""), int(start) - 1) for start, row in lines)


def test_invalid_and_unrelated_queries_are_explained(model):
    queries = {"empty": "", "peptide": "P"}
    assert model.explain(queries, "empty") == "empty: invalid (empty sequence)"
    assert model.explain(queries, "peptide").startswith("peptide: no_family")


def test_unknown_id_is_rejected(data, model):
    with pytest.raises(protofam.InputError, match="no protein absent"):
        model.explain(data.queries, "absent")


def test_id_is_optional_only_for_one_protein(command, model_file, data, tmp_path):
    assert "Best family: kinase" in command(
        "explain", model_file, write_fasta(tmp_path / "q.fa", {"q": data.sequences["q0"]})
    )
    assert "exactly one protein" in command("explain", model_file, data.queries, status=1)
