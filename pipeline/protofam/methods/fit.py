"""Fits a paper's method to sequences."""

import os

import numpy as np

from protofam.alignment.aligner import Aligner
from protofam.alignment.dissimilarity import compute_dissimilarities, compute_sizes
from protofam.arrays import FloatArray, IntArray, StringArray
from protofam.calibration.family_scores import FamilyScores
from protofam.errors import InputError
from protofam.methods.matrix_fit import LabelledMatrix, fit_inverse_temperature, fit_matrix_method
from protofam.methods.matrix_scorer import MatrixScorer
from protofam.methods.spec import MethodSpec
from protofam.sequences.reference import Reference

# Scores, dissimilarities, a fold's copies, and a kernel with its eigenvectors.
MATRIX_BYTES_PER_PAIR = 48


def check_matrix_memory(row_count: int, column_count: int, purpose: str, hint: str) -> None:
    """Raise an InputError that names `purpose` and `hint` if a full matrix would exceed the physical memory."""
    required_bytes = MATRIX_BYTES_PER_PAIR * row_count * column_count
    physical_bytes = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    if required_bytes > physical_bytes:
        raise InputError(
            f"{purpose} needs the full matrix of {row_count:,} proteins: about {required_bytes / 1e9:,.0f} GB of "
            f"memory, and this machine has {physical_bytes / 1e9:,.0f} GB; {hint}"
        )


def fit_matrix_scorer(
    method: MethodSpec,
    measure: str,
    reference: Reference,
    unlabelled: StringArray,
    aligner: Aligner,
    rng: np.random.Generator,
    held_out_count: float,
) -> tuple[MatrixScorer, IntArray, FamilyScores]:
    """Return the scorer of a paper's method, and the indices and scores of at least `held_out_count` references."""
    matrix = LabelledMatrix(compute_matrix(reference.sequences, unlabelled, measure, aligner), reference.labels)
    labelled_indices, unlabelled_indices = np.split(np.arange(matrix.dissimilarities.shape[1]), [len(reference.ids)])
    fitted, held_out = fit_matrix_method(method, matrix, labelled_indices, unlabelled_indices, rng, held_out_count)
    exemplars = np.concatenate([reference.sequences, unlabelled])[fitted.exemplar_indices]
    inverse_temperature = fit_inverse_temperature(held_out.conformity, reference.labels[held_out.indices])
    scorer = MatrixScorer(
        fitted.classifier, measure, exemplars, aligner.compute_self_scores(exemplars), inverse_temperature
    )
    return scorer, held_out.indices, FamilyScores.rank(inverse_temperature * held_out.conformity)


def compute_matrix(sequences: StringArray, unlabelled: StringArray, measure: str, aligner: Aligner) -> FloatArray:
    """Return the dissimilarities (sequences, sequences + unlabelled)."""
    scores = np.hstack([aligner.compute_symmetric_scores(sequences), aligner.compute_scores(sequences, unlabelled)])
    columns = compute_sizes(np.concatenate([sequences, unlabelled]), aligner)
    return compute_dissimilarities(measure, scores, columns.select(slice(len(sequences))), columns, aligner.scoring)
