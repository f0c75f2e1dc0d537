from dataclasses import replace

import numpy as np
import parasail
import pytest
from synthetic_data import ROOT

import protofam
from protofam import InputError, Scoring
from protofam.model_file import migrations


@pytest.mark.parametrize(
    ("matrix", "score", "query_length", "target_length", "expected"),
    [
        # From BLASTP 2.12 with -comp_based_stats 0, against a database of 176,138 residues.
        ("blosum62", 39, 108, 131, 9.6),
        ("blosum80", 77, 231, 229, 1.41e-4),
        ("blosum80", 37, 71, 120, 6.9),
        ("blosum45", 119, 416, 498, 6.89e-5),
        ("blosum45", 202, 138, 117, 9.67e-16),
        ("pam30", 85, 452, 493, 1.05e-4),
    ],
)
def test_corrected_evalue_matches_blastp(matrix, score, query_length, target_length, expected):
    actual = Scoring(matrix).compute_corrected_log_evalue(score, query_length, target_length, 176_138)
    assert np.exp(actual) == pytest.approx(expected, rel=0.03, abs=0)


def test_corrected_evalue_is_finite_and_decreases_with_the_score():
    scores = np.array([0, 1, 50, 500, 5000, 1_000_000])
    log_evalues = Scoring().compute_corrected_log_evalue(scores, np.array([[1], [200_000]]), 300, 1e6)
    assert np.isfinite(log_evalues).all() and (np.diff(log_evalues) < 0).all()


@pytest.mark.parametrize(
    ("scoring", "expected"),
    [
        (Scoring(), (11, 1)),
        (Scoring("BLOSUM45"), (14, 2)),
        (Scoring("blosum80"), (10, 1)),
        (Scoring("blosum45", gap_extend=3), (14, 3)),
        (Scoring("blosum30"), (24, 3)),
    ],
)
def test_default_gap_costs_follow_the_matrix(scoring, expected):
    assert (scoring.gap_open, scoring.gap_extend) == expected
    scoring.check_logarithmic_regime()


def test_blosum80_is_in_half_bits():
    assert list(Scoring("blosum80").substitution_table.diagonal()[[0, 4, 17]]) == [5, 9, 11]
    assert Scoring("blosum80").cache_key != "blosum80-10-1"  # That directory has third-bit scores.


@pytest.mark.parametrize("settings", [{"gap_open": 3}, {"matrix": "blosum45", "gap_open": 11, "gap_extend": 1}])
def test_linear_regime_is_rejected_in_training(data, settings):
    with pytest.raises(InputError, match="grow linearly"):
        protofam.train(data.reference, data.labels, **settings)


def test_format_1_model_keeps_its_blosum80_table_and_gap_costs(monkeypatch, tmp_path):
    migrate = migrations._migrate_1_to_2

    def migrate_as_blosum80(document):
        return migrate(replace(document, values=document.values | {"settings.scoring.matrix": "blosum80"}))

    monkeypatch.setattr(migrations, "_MIGRATIONS", {1: migrate_as_blosum80})
    protofam.load(ROOT / "tests" / "data" / "format-1.protofam").save(tmp_path / "model")
    scoring = protofam.load(tmp_path / "model").trained.scoring
    assert scoring.parasail_matrix is parasail.blosum80 and (scoring.gap_open, scoring.gap_extend) == (11, 1)
