"""Seeded combinations of degenerate references and queries: none fails, and every row is consistent."""

import numpy as np
import pytest
from evolved_data import build_reference, evolve_family, name_sequences
from synthetic_data import mutate_sequence

import protofam
from protofam.auto.profiles import MAX_PROFILE_COLUMNS
from protofam.sequences.alphabet import generate_random_proteins

UNUSUAL_SEQUENCES = ["W", "PP", "MKV", "Q" * 80, "HHHHHH", "WX" * 20, "MKBZLUO", "GPP" * 30, "MHHHHHHENLYFQGS"]


def generate_sequences(rng):
    """Return one family, a mixture of unrelated proteins, or degenerate sequences."""
    count = rng.choice([1, 2, 3, 7])
    return [
        evolve_family(rng.choice([25, 120]), rng.choice([0.02, 0.5, 2]), count, rng),
        generate_random_proteins(rng.integers(5, 90, count).tolist(), rng),
        rng.choice(UNUSUAL_SEQUENCES, count).tolist(),
    ][rng.choice(3, p=[0.6, 0.2, 0.2])]


@pytest.mark.parametrize("seed", range(24))
def test_degenerate_inputs_give_consistent_rows(seed, tmp_path):
    rng = np.random.default_rng(seed)
    families = {f"c{index % 2}/f{index}": generate_sequences(rng) for index in range(rng.integers(1, 5))}
    # A sequence with two labels is the reader's concern.
    labels = {sequence: name for name, members in families.items() for sequence in members}
    references = name_sequences(labels, "r")
    relatives = [mutate_sequence(sequence, 0.2, rng) or "A" for sequence in labels]
    model = protofam.train(
        references,
        name_sequences(labels.values(), "r"),
        method=rng.choice(["auto", "auto", "auto", "knn", "crpc-1"]).item(),
        hierarchy_separator="/" if seed % 2 else None,
        unlabelled=name_sequences(relatives[::2] + generate_sequences(rng), "u") if seed % 3 else None,
        negatives=name_sequences(generate_sequences(rng), "n") if seed % 4 == 0 else None,
    )
    model.update(name_sequences(generate_random_proteins([50], rng), "a"), family_name="c0/a").save(tmp_path / "model")
    queries = references | name_sequences([*relatives, *UNUSUAL_SEQUENCES, "".join(labels)])
    for fitted in (model, protofam.load(tmp_path / "model")):
        table, domains = fitted.predict(queries), fitted.domains(queries)
        assert list(table["id"]) == list(queries) and np.isfinite(table[["score", "evalue"]]).all(axis=None)
        assert table[["probability", "q_value", "confidence", "credibility"]].stack().between(0, 1).all()
        is_known = table["id"].isin(references.keys() - set(fitted.suspected_mislabels()["id"]))
        assert list(table["family"][is_known]) == [labels[queries[name]] for name in table["id"][is_known]]
        assert all(1 <= row.start <= row.end <= len(queries[row.id]) for row in domains.itertuples())


def test_giant_member_is_found_by_any_part(data, rng):
    query, *members = evolve_family(MAX_PROFILE_COLUMNS + 1500, 0.1, 4, rng)
    references, labels = build_reference({"giant": members})
    references, labels = ({f"giant_{name}": value for name, value in part.items()} for part in (references, labels))
    model = protofam.train(data.references | references, data.families | labels)
    table = model.predict({"whole": query, "head": query[:1000], "tail": query[-1000:]} | data.sequences)
    assert list(table["best_family"][:3]) == ["giant"] * 3 and "no_family" not in set(table["status"][:3])
    assert table["family"][0] == "giant" and (table["coverage"][:3] > 95).all()
