import numpy as np
from evolved_data import generate_unrelated_proteins, name_sequences


def test_fusion_yields_each_domain(data, model):
    parts = [data.sequences[key] for key in ("q1", "o0", "q0", "q1")]
    actual = model.domains({"fusion": "".join(parts), "none": data.sequences["o1"]})
    assert list(actual["family"]) == ["globin", "kinase", "globin"]
    for row, index in zip(actual.itertuples(), (0, 2, 3), strict=True):
        start = sum(map(len, parts[:index]))
        assert abs(row.start - start) < 20 and abs(row.end - start - len(parts[index])) < 20


def test_single_domain_protein_has_the_range_of_its_prediction(data, model):
    calls, domains = model.predict(data.queries).query("status == 'assigned'"), model.domains(data.queries)
    expected = calls[["id", "family", "query_start", "query_end", "probability", "nearest_reference", "evalue"]]
    assert domains.iloc[:, 1:8].to_numpy().tolist() == expected.to_numpy().tolist()


def test_tandem_repeats_are_separate_domains(data, model):
    domains = model.domains({"q": data.sequences["q0"] * 12} | data.sequences).query("id == 'q'")
    assert list(domains["family"]) == ["kinase"] * 12 and (domains["start"][1:] > domains["end"].shift()[1:]).all()


def test_parts_of_fusions_are_found_among_non_members(evolved, evolved_model, rng):
    pairs = list(zip(evolved.members[:60], evolved.members[60:120], strict=True))
    fusions = name_sequences(left + right for (_, left), (_, right) in pairs)
    domains = evolved_model.domains(fusions | name_sequences(generate_unrelated_proteins(300, rng), "u"))
    expected = {(f"q{index}", part[0], side) for index, pair in enumerate(pairs) for side, part in enumerate(pair)}
    boundaries = name_sequences(len(left) for (_, left), _ in pairs)
    actual = {
        (row.id, row.family, (row.start + row.end) / 2 > boundaries.get(row.id, np.inf)) for row in domains.itertuples()
    }
    assert len(actual & expected) >= 0.85 * len(expected) and len(domains) - len(actual & expected) <= 4
