import numpy as np
import pytest
from reference_alignment import create_reference_aligner, generate_mixed_proteins

from protofam.alignment import lanes, planning
from protofam.alignment.aligner import Aligner
from protofam.alignment.scoring import Scoring
from protofam.arrays import get_lengths, make_string_array
from protofam.native.target import count_lanes

SCORINGS = [Scoring(), Scoring("pam30", 9, 1), Scoring(gap_open=0, gap_extend=4), Scoring(gap_open=1)]


def compute_expected_scores(rows, columns, scoring):
    aligner = create_reference_aligner(scoring)
    return np.array([[aligner.score(row, column) for column in columns] for row in rows], int)


@pytest.mark.parametrize("dtype", [np.int8, np.int16])
@pytest.mark.parametrize("scoring", SCORINGS)
def test_lane_scores_match_biopython_up_to_saturation(rng, monkeypatch, scoring, dtype):
    monkeypatch.setattr(lanes, "RESIDUES_PER_LANE", 1)
    monkeypatch.setattr(lanes, "TILE_RESIDUES", 150)
    targets = np.append(generate_mixed_proteins(rng, 160), ["XBZ", "W"])
    queries, actual = targets[-14:], np.full((14, len(targets)), -1)
    for batch in lanes.pack_targets(get_lengths(targets), count_lanes(dtype)):
        indices = batch.target_indices
        actual[:, indices] = lanes.compute_batch_scores(queries, targets[indices], batch, scoring, dtype)
    expected = compute_expected_scores(queries, targets, scoring)
    assert expected.max() > 255
    assert np.array_equal(actual, expected.clip(max=lanes.get_overflow_score(dtype)))


@pytest.mark.parametrize("engine", ["auto", "parasail"])
@pytest.mark.parametrize("scoring", SCORINGS)
def test_score_matrix_matches_biopython(rng, engine, scoring):
    proteins = generate_mixed_proteins(rng)
    actual = Aligner(scoring, 2, engine).compute_scores(proteins[:25], proteins)
    assert np.array_equal(actual, compute_expected_scores(proteins[:25], proteins, scoring))


@pytest.mark.parametrize("engine", ["auto", "parasail"])
def test_scores_above_8_and_16_bits_are_exact(rng, engine, monkeypatch):
    monkeypatch.setattr(planning, "PARASAIL_CALL_STEPS", 1 << 60)
    long_sequence = "".join(rng.choice(list("WCH"), 7500))
    targets = make_string_array([long_sequence, long_sequence[:4000], long_sequence[:100], "W" * 23])
    expected = compute_expected_scores(targets[:1], targets, Scoring())
    assert expected[0, 0] > 1 << 16
    assert np.array_equal(Aligner(engine=engine).compute_scores(targets[:1], targets), expected)
