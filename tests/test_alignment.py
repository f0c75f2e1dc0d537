import numpy as np
import pytest
from reference_alignment import create_reference_aligner, generate_mixed_proteins
from synthetic_data import mutate_sequence

from protofam.alignment import pairwise
from protofam.alignment.aligner import Aligner
from protofam.alignment.cache import NOT_ALIGNED
from protofam.alignment.dissimilarity import MEASURES, SequenceSizes, compute_dissimilarities
from protofam.alignment.scoring import Scoring
from protofam.arrays import make_string_array
from protofam.io.score_store import ScoreStore
from protofam.sequences.alphabet import generate_random_proteins


def test_zero_gap_open_cost_gives_optimal_score():
    assert pairwise.compute_scores("YWCCFAQYTRQH", ["YWCCTRQH"], Scoring(gap_open=0, gap_extend=4)) == [43]


@pytest.mark.parametrize("density", [0.05, 0.5, 0.95])
def test_only_masked_pairs_are_scored(rng, density):
    proteins = generate_mixed_proteins(rng)
    pair_mask = rng.random((90, 90)) < density
    full = Aligner(engine="parasail").compute_scores(proteins, proteins)
    assert np.array_equal(
        Aligner().compute_scores(proteins, proteins, pair_mask), np.where(pair_mask, full, NOT_ALIGNED)
    )


def test_symmetric_matrix_aligns_about_half_the_pairs(rng):
    proteins, aligner = generate_mixed_proteins(rng, 300), Aligner()
    assert np.array_equal(aligner.compute_symmetric_scores(proteins), Aligner().compute_scores(proteins, proteins))
    assert aligner.aligned_count < 0.55 * 300**2


@pytest.mark.parametrize("cells", [1 << 24, 4000])
def test_traceback_matches_sequences_and_score(rng, monkeypatch, cells):
    monkeypatch.setattr(pairwise, "MAX_TRACEBACK_CELLS", cells)
    core, flank = generate_random_proteins([300, 40], rng)
    query, target = flank + core, mutate_sequence(mutate_sequence(core, 0.1, rng), 0.1, rng)
    actual = pairwise.compute_local_alignment(query, target, Scoring(), cells)
    assert actual.score == create_reference_aligner(Scoring()).score(query, target)
    assert actual.query_row.replace("-", "") == query[actual.query_start : actual.query_end]
    assert target[actual.target_start :].startswith(actual.target_row.replace("-", ""))
    assert actual.matches > 220


def test_evalue_follows_karlin_altschul():
    assert np.exp(Scoring().compute_log_evalue(np.array(50), 1e6)) == pytest.approx(0.041 * 1e6 * np.exp(-0.267 * 50))
    assert Scoring(gap_open=12).karlin_altschul[0] == pytest.approx(0.283, abs=0.03)  # BLAST's table


def test_measures_match_worked_example():
    scores, rows, columns = (
        np.array([[30]]),
        SequenceSizes(np.array([10]), np.array([40])),
        SequenceSizes(np.array([20]), np.array([90])),
    )
    actual = {name: compute_dissimilarities(name, scores, rows, columns, Scoring())[0, 0] for name in MEASURES}
    # g is softplus(3.906) = 3.926 for the pair, and 7.270 and 19.233 for each against itself.
    expected = {"distance": 70, "cosine": 0.5, "reciprocal": 1 / 31, "significance": 0.3586}
    assert actual == pytest.approx(expected, abs=1e-3)


def test_cache_skips_stored_pairs(rng, tmp_path):
    proteins = make_string_array(dict.fromkeys(generate_mixed_proteins(rng)))
    stored, expected = proteins[:-3], Aligner().compute_scores(proteins, proteins)
    Aligner(cache=ScoreStore(tmp_path, Scoring())).compute_symmetric_scores(stored)
    blocks = {path: path.read_bytes() for path in tmp_path.rglob("*.npz")}
    cached_aligner = Aligner(cache=ScoreStore(tmp_path, Scoring()))
    assert np.array_equal(cached_aligner.compute_scores(proteins[::-1], proteins), expected[::-1])
    assert cached_aligner.aligned_count == len(proteins) ** 2 - len(stored) ** 2
    assert all(path.read_bytes() == content for path, content in blocks.items())
    other_aligner = Aligner(Scoring(gap_open=5), cache=ScoreStore(tmp_path, Scoring(gap_open=5)))
    other_aligner.compute_scores(stored, stored)
    assert other_aligner.cached_count == 0
