import numpy as np
import pytest
from reference_alignment import (
    compute_gapped_score,
    create_reference_aligner,
    generate_mixed_proteins,
    generate_profile,
)
from synthetic_data import mutate_sequence

from protofam.alignment import aligner
from protofam.alignment.aligner import Aligner
from protofam.alignment.pairs import GAP, MAX_SCORE, StripedModels
from protofam.alignment.scoring import Scoring
from protofam.arrays import compute_starts
from protofam.sequences.alphabet import encode_residues, generate_random_proteins
from protofam.sequences.packed import PackedSequences

SCORINGS = [Scoring(), Scoring("pam30", 9, 1), Scoring(gap_open=0, gap_extend=4), Scoring(gap_open=1)]
# Around the multiples of 8, 16 and 32 lanes.
PROFILE_LENGTHS = [1, 2, 7, 8, 9, 16, 17, 31, 32, 33, 64, 65, 130]


@pytest.fixture
def pairs(rng):
    """Unrelated and related pairs, and pairs with a gap that crosses many lanes, in both directions."""
    head, insert, tail = generate_random_proteins([60, 170, 60], rng)
    packed = PackedSequences.from_strings([*generate_mixed_proteins(rng), head + insert + tail, head + tail, "XBZ"])
    left = np.concatenate([rng.integers(93, size=200), np.arange(45), [90, 91, 92]])
    right = np.concatenate([rng.integers(93, size=200), np.arange(45, 90), [91, 90, 92]])
    return packed, packed, left, right


@pytest.mark.parametrize("scoring", SCORINGS)
def test_pair_scores_match_biopython(pairs, scoring):
    packed, _, left, right = pairs
    compute_score = create_reference_aligner(scoring).score
    expected = list(map(compute_score, map(packed.get_string, left), map(packed.get_string, right), strict=True))
    assert Aligner(scoring).score_pairs(*pairs).tolist() == expected
    assert Aligner(scoring).trace_pairs(*pairs)["score"].tolist() == expected


@pytest.mark.parametrize("scoring", [Scoring(), Scoring("pam30"), Scoring("blosum45"), Scoring("blosum80")])
def test_tracebacks_match_parasail(pairs, scoring):
    actual, expected = (Aligner(scoring, engine=engine).trace_pairs(*pairs) for engine in ("auto", "parasail"))
    assert actual.tolist() == expected.tolist()


def test_traceback_matches_worked_example():
    packed = PackedSequences.from_strings(["PPWWCWWGGHWWCW", "DWWCWWHWFCWD"])
    # WWCWW scores 53, HWWCW against HWFCW 40, and the gap of two costs 13.
    assert Aligner().trace_pairs(packed, packed, np.array([0]), np.array([1])).tolist() == [(80, 2, 14, 1, 11, 9, 12)]


@pytest.mark.parametrize(("gap_open", "gap_extend"), [(21, 1), (3, 2), (0, 5)])
def test_profile_scores_and_tracebacks_match_gotoh(rng, gap_open, gap_extend):
    consensuses = generate_random_proteins(PROFILE_LENGTHS, rng)
    profiles = [generate_profile(consensus, rng) for consensus in consensuses]
    targets = [mutate_sequence(text[:40] + text[55:90] + "AAAAA" + text[90:], 0.2, rng) for text in consensuses]
    models = StripedModels(np.vstack(profiles), compute_starts(np.array(PROFILE_LENGTHS)), gap_open, gap_extend)
    left, right = np.divmod(rng.permutation(len(profiles) ** 2), len(profiles))
    expected = [
        compute_gapped_score(profiles[i], targets[j], gap_open, gap_extend) for i, j in zip(left, right, strict=True)
    ]
    packed = PackedSequences.from_strings(targets)
    assert models.score_pairs(packed, left, right).tolist() == expected

    hits, rows = models.trace_pairs(packed, left, right, with_rows=True)
    assert hits["score"].tolist() == expected
    rows = np.split(rows, np.cumsum(np.array(PROFILE_LENGTHS)[left])[:-1])
    for hit, row, i, j in zip(hits, rows, left, right, strict=True):
        columns, target = np.flatnonzero(row != GAP), targets[j][hit["target_start"] : hit["target_end"]]
        profile = profiles[i][hit["query_start"] : hit["query_end"]]
        assert compute_gapped_score(profile, target, gap_open, gap_extend) == hit["score"]
        assert hit["length"] == len(profile) + len(target) - len(columns)
        remaining = iter(encode_residues(target))
        assert all(residue in remaining for residue in row[columns])
        gap_length = hit["length"] - len(columns)
        opening_costs = profiles[i][columns, row[columns]].sum() - gap_length * gap_extend - hit["score"]
        assert opening_costs in {gap_open * count for count in range(min(gap_length, 1), gap_length + 1)}


def test_saturated_pair_falls_back_to_exact_score():
    packed, indices = PackedSequences.from_strings(["W" * 6000, "W" * 5957]), np.arange(2)
    expected = [11 * 6000, 11 * 5957]
    assert expected[1] < MAX_SCORE < expected[0]
    assert Aligner().score_pairs(packed, packed, indices, indices).tolist() == expected
    hits = Aligner().trace_pairs(packed, packed, indices, indices)
    assert hits["score"].tolist() == expected and hits["identities"].tolist() == [6000, 5957]


def test_gap_cost_above_15_bits_is_exact():
    # Joining the two runs of 33,000 would cost 64,011; a cost that is capped at 32,767 would inflate the score.
    packed = PackedSequences.from_strings(["W" * 3000 + "D" * 3200 + "W" * 3000, "W" * 6000])
    actual = Aligner(Scoring(gap_extend=20)).score_pairs(packed, packed, np.array([0]), np.array([1]))
    assert actual.tolist() == [11 * 3000]


def test_pair_above_traceback_limit_falls_back(pairs, monkeypatch):
    expected = Aligner().trace_pairs(*pairs)
    monkeypatch.setattr(aligner, "MAX_TRACEBACK_CELLS", 5000)
    actual = Aligner().trace_pairs(*pairs)
    assert np.array_equal(actual["score"], expected["score"])
    assert actual["identities"][200:].sum() == pytest.approx(expected["identities"][200:].sum(), rel=0.01)
