import numpy as np
import pytest
from scoring_matrices.lib import ScoringMatrix

from protofam.alignment.pairs import GAP
from protofam.auto import pssm
from protofam.sequences.alphabet import ALPHABET


def compute_profiles(*alignments):
    codes = [ALPHABET.find(letter) % (GAP + 1) for rows in alignments for letter in "".join(rows)]
    lengths, row_counts = np.array([(len(rows[0]), len(rows)) for rows in alignments]).T
    return pssm.compute_pssm(np.array(codes, np.uint8), lengths, row_counts)


def test_scores_match_worked_example():
    # Henikoff weights: the first column gives the rows 1/4, 1/4 and 1/2, and the second 1/3 each; in sum 7:7:10.
    frequencies = np.zeros((2, 20))
    frequencies[0, [ALPHABET.index("A"), ALPHABET.index("C")]] = 14 / 24, 10 / 24
    frequencies[1, ALPHABET.index("W")] = 1
    alpha, beta, (odds, background) = (2 + 1) / 2 - 1, pssm.PSEUDOCOUNT, pssm.load_substitution_odds()
    ratios = (alpha * frequencies / background + beta * frequencies @ odds) / (alpha + beta)
    # Both columns are in one window, whose other 99 columns count as neutral.
    expected = np.log2(ratios / np.maximum((ratios.sum(axis=0) + 99) / 101 / 1.1, 1))
    scores, occupancy = compute_profiles(["AW", "AW", "CW"])
    assert scores[:, :20] == pytest.approx(pssm.UNITS_PER_BIT * expected, abs=0.501)
    assert occupancy == pytest.approx([1, 1])


def test_single_sequence_profile_is_the_substitution_matrix():
    matrix = ScoringMatrix.from_name("PFASUM43")
    third_bits = np.array([[matrix[row, column] for column in ALPHABET[:20]] for row in ALPHABET[:20]])
    actual = pssm.compute_single_sequence_table()
    assert actual[:20, :20] == pytest.approx(third_bits * pssm.UNITS_PER_BIT / 3, abs=0.501)
    assert (actual[20:] < 0).all() and (actual[:, 20:] < 0).all()


def test_occupancy_is_the_weighted_fraction_of_residues():
    scores, occupancy = compute_profiles(["AC--", "A-C-"])
    assert occupancy == pytest.approx([1, 0.5, 0.5, 0]) and (scores[3] < 0).all()


def test_duplicate_rows_add_no_weight():
    assert np.array_equal(compute_profiles(["AD", "CE"])[0], compute_profiles(["AD"] * 9 + ["CE"])[0])


def test_profiles_of_one_call_are_independent():
    alignments = (["AWK", "C-R", "AWR"], ["DE"], ["LLLLV", "IV-LV"])
    expected = np.vstack([compute_profiles(rows)[0] for rows in alignments])
    assert np.array_equal(compute_profiles(*alignments)[0], expected)
