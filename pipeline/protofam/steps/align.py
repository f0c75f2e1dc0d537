"""The score or dissimilarity matrix of FASTA files."""

from pathlib import Path

import numpy as np

from protofam.alignment.aligner import Aligner
from protofam.alignment.dissimilarity import MEASURES, compute_dissimilarities, compute_sizes
from protofam.arrays import AnyArray, StringArray, make_string_array
from protofam.errors import InputError, format_truncated_list
from protofam.io.atomic import open_atomic
from protofam.io.sequence_reader import read_proteins
from protofam.io.tsv import write_table

MAX_PAIRS = 2_000_000_000
ALIGN_MEASURES = ("score", *MEASURES)


def align_files(
    row_path: Path, column_path: Path | None, measure: str, aligner: Aligner
) -> tuple[list[str], list[str], AnyArray]:
    """Return the row ids, the column ids and the matrix. Without `column_path`, the rows are also the columns.

    Raises:
        InputError: If `measure` is unknown, a record is invalid or there are more than MAX_PAIRS pairs.
    """
    if measure not in ALIGN_MEASURES:
        raise InputError(f"measure must be one of {', '.join(ALIGN_MEASURES)}; got {measure!r}")
    row_ids, rows = _read_valid_sequences(row_path)
    column_ids, columns = _read_valid_sequences(column_path) if column_path else (row_ids, rows)
    if len(rows) * len(columns) > MAX_PAIRS:
        raise InputError(
            f"{len(rows):,} × {len(columns):,} pairs exceed the maximum of {MAX_PAIRS:,}: split {row_path}"
        )
    scores = aligner.compute_scores(rows, columns) if column_path else aligner.compute_symmetric_scores(rows)
    if measure == "score":
        return row_ids, column_ids, scores
    row_sizes = compute_sizes(rows, aligner)
    column_sizes = compute_sizes(columns, aligner) if column_path else row_sizes
    return row_ids, column_ids, compute_dissimilarities(measure, scores, row_sizes, column_sizes, aligner.scoring)


def _read_valid_sequences(path: Path) -> tuple[list[str], StringArray]:
    proteins = list(read_proteins(path, allow_nucleotides=False))
    if not proteins:
        raise InputError(f"{path} contains no sequences: give a FASTA file of proteins")
    if invalid := [f"{protein.id} ({protein.note})" for protein in proteins if not protein.residues]:
        raise InputError(f"{path} has invalid records; correct or remove {format_truncated_list(invalid)}")
    return [protein.id for protein in proteins], make_string_array(protein.residues for protein in proteins)


def write_matrix(path: Path, row_ids: list[str], column_ids: list[str], matrix: AnyArray) -> None:
    """Write a NumPy array if `path` ends in .npy, and otherwise a TSV table with the ids."""
    if path.suffix.lower() == ".npy":
        with open_atomic(path, "wb") as handle:
            np.save(handle, matrix)
    else:
        rows = ([row_id, *row.astype(str).tolist()] for row_id, row in zip(row_ids, matrix, strict=True))
        write_table(path, ["id", *column_ids], rows)
