import csv
import math

import numpy as np
import pandas as pd
import pytest
from synthetic_data import mutate_sequence, write_fasta, write_labels

import protofam
from protofam.alignment import pairwise
from protofam.alignment.scoring import Scoring
from protofam.methods.fit import check_matrix_memory
from protofam.sequences.alphabet import generate_random_proteins

SIGNAL = "MKTLLLTLVVVTIVCLDLGYT"
SMALL_SAMPLE_FAILURE = pytest.mark.xfail(
    reason="the membership ratio is too flat for a call in a sample of a few queries"
)


def train_on_families(directory, families, **settings):
    """Train on a mapping of family names to sequences."""
    named = {f"{name}{number}": (name, s) for name, members in families.items() for number, s in enumerate(members)}
    fasta = write_fasta(directory / "r.fasta", {key: sequence for key, (_, sequence) in named.items()})
    labels = write_labels(directory / "l.tsv", {key: name for key, (name, _) in named.items()})
    return protofam.train(fasta, labels, **settings)


def generate_relatives(ancestor, rng, count=8):
    return [mutate_sequence(ancestor, 0.25, rng) for _ in range(count)]


@pytest.mark.parametrize(
    "method", ["auto", "rpc", "crpc-2", "knn", "best-hit", "svm-flip", "space-svm-se", "space-1nn-se-lp"]
)
def test_method_assigns_members_and_rejects_non_members(data, method, tmp_path):
    model = protofam.train(data.reference, data.labels, method=method, unlabelled=data.queries)
    table = model.predict(data.queries)
    assert list(table["family"]) == list(data.truth.values())
    assert table["score"][:18].min() > table["score"][18:].max()
    model.save(tmp_path / "model")
    pd.testing.assert_frame_equal(protofam.load(tmp_path / "model").predict(data.queries), table)
    alone = pd.concat(
        [model.predict({key: data.sequences[key]}, member_fraction=0.5) for key in list(data.truth)[15:21]]
    )
    assert alone.to_csv(index=False) == model.predict(data.queries, member_fraction=0.5)[15:21].to_csv(index=False)


def test_model_is_independent_of_engine_and_threads(data, model):
    other = protofam.train(data.reference, data.labels, threads=1, engine="parasail")
    pd.testing.assert_frame_equal(
        other.predict(data.queries, engine="parasail"), model.predict(data.queries), check_exact=True
    )


def test_evidence_columns_for_exact_substring(data, model):
    substring = data.references["r5"][20:120]
    (row,) = model.predict({"q": "P" * 10 + substring + "P" * 15}).itertuples()
    (score,) = pairwise.compute_scores(substring, [substring], Scoring())
    residues = sum(map(len, data.references.values()))
    assert (row.nearest_reference, row.query_start, row.query_end, row.identity, row.coverage) == (
        "r5",
        11,
        110,
        100,
        80,
    )
    log_evalue = Scoring().compute_corrected_log_evalue(
        score, 125, len(data.references[row.nearest_reference]), residues
    )
    assert row.evalue == pytest.approx(math.exp(log_evalue), rel=0.01, abs=0)


@pytest.fixture(scope="module")
def partial_matches(data, model):
    kinase, (filler,) = data.sequences["q0"], generate_random_proteins([100_000], np.random.default_rng(7))
    return model.predict({"fragment": kinase[10:65], "tandem": kinase * 3, "long": filler + kinase})


def test_fragments_tandem_repeats_and_long_queries_are_located(partial_matches):
    assert list(partial_matches["best_family"]) == ["kinase"] * 3 and "no_family" not in set(partial_matches["status"])
    assert partial_matches["coverage"][1] < 40 and partial_matches["query_start"][2] > 99_900


@SMALL_SAMPLE_FAILURE
def test_fragments_tandem_repeats_and_long_queries_are_assigned(partial_matches):
    assert list(partial_matches["family"]) == ["kinase"] * 3


def test_prediction_set_quotes_semicolons(data, model):
    text = model.predict({"q": data.sequences["q4"]}, error_rate=0.001)["prediction_set"][0]
    names = next(csv.reader([text], delimiter=";"))
    assert text.startswith('"a;b"') and names[0] == "a;b" and set(names) <= set(data.NAMES)


@pytest.fixture(scope="module")
def biased_predictions(tmp_path_factory):
    tmp_path, rng = tmp_path_factory.mktemp("biased"), np.random.default_rng(7)
    *cores, non_member = generate_random_proteins([120] * 4, rng)
    collagen = "".join(
        f"G{x}{y}" for x, y in zip(rng.choice(list("PPAEL"), 60), rng.choice(list("PPKRQ"), 60), strict=True)
    )
    model = train_on_families(tmp_path, {
        "rich": ["Q" * 45 + member for member in generate_relatives(cores[0], rng)],
        "secreted": [SIGNAL + member for member in generate_relatives(cores[1], rng)],
        "plain": generate_relatives(cores[2], rng),
        "collagen": generate_relatives(collagen, rng),
    })  # fmt: skip
    queries = [
        "Q" * 60,
        non_member + "Q" * 40,
        SIGNAL,
        SIGNAL + non_member,
        collagen,
        "Q" * 45 + cores[0],
        SIGNAL + cores[1],
    ]
    return model.predict({str(number): query for number, query in enumerate(queries)})


def test_low_complexity_and_signal_peptide_hits_are_rejected(biased_predictions):
    assert list(biased_predictions["family"].drop(2)) == ["", "", "", "collagen", "rich", "secreted"]


@pytest.mark.xfail(reason="a chance extension past leader_length defeats the N-terminal rule")
def test_signal_peptide_of_a_non_member_is_noted(biased_predictions):
    assert "signal" in biased_predictions["note"][3]


def predict_with_small_reference(tmp_path, rng, sizes, method):
    *ancestors, non_member = generate_random_proteins([150] * (len(sizes) + 1), rng)
    families = {f"f{n}": generate_relatives(ancestors[n], rng, size) for n, size in enumerate(sizes)}
    model = train_on_families(tmp_path, families, method=method)
    return model, model.predict({"member": mutate_sequence(ancestors[0], 0.25, rng), "non_member": non_member})


@pytest.mark.parametrize("method", ["auto", "crpc-1", "space-svm", "svm-clip", "knn"])
@pytest.mark.parametrize(
    ("sizes", "caveat"),
    [
        ([1], "one family"),
        ([8], "one family"),
        ([1, 1, 1], "Singleton families"),
        ([2, 2, 2], "two"),
        ([9, 1], "Singleton families"),
    ],
)
def test_small_reference_trains_and_reports_caveats(tmp_path, rng, method, sizes, caveat):
    model, table = predict_with_small_reference(tmp_path, rng, sizes, method)
    assert list(table["status"] == "no_family") == [False, True] and table["best_family"][0] == "f0"
    assert caveat in model.summary()


@pytest.mark.parametrize(
    "sizes",
    [[8], [2, 2, 2], [9, 1], *(pytest.param([1] * count, marks=SMALL_SAMPLE_FAILURE) for count in (1, 3))],
    ids=str,
)
def test_small_reference_assigns_a_member(tmp_path, rng, sizes):
    _, table = predict_with_small_reference(tmp_path, rng, sizes, "auto")
    assert table["status"][0] == "assigned"


def test_indistinguishable_families_are_ambiguous(tmp_path, rng):
    shared_ancestor, *others = generate_random_proteins([150] * 5, rng)
    families = {f"other{n}": generate_relatives(other, rng) for n, other in enumerate(others)}
    model = train_on_families(
        tmp_path,
        families
        | {"left": generate_relatives(shared_ancestor, rng, 20), "right": generate_relatives(shared_ancestor, rng, 20)},
    )
    table = model.predict({str(n): member for n, member in enumerate(generate_relatives(shared_ancestor, rng, 10))})
    assert (table["status"] == "ambiguous").sum() >= 7 and "no_family" not in set(table["status"])
    assert "left as right" in model.summary()


def test_matrix_exceeding_memory_is_rejected():
    with pytest.raises(protofam.InputError, match="auto"):
        check_matrix_memory(1_000_000, 1_000_000, "method crpc", "use method auto")
