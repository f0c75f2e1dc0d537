"""Cross-validation, from files to a directory of tables and plots."""

from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

from protofam.alignment.aligner import Aligner
from protofam.errors import InputError
from protofam.evaluation.datasets import EvaluationDataset, MatrixDataset, SequenceDataset
from protofam.evaluation.metrics import compute_evaluation_tables
from protofam.io.atomic import open_atomic
from protofam.io.matrix_reader import read_labelled_matrix
from protofam.methods.spec import parse_method
from protofam.settings import Config
from protofam.steps.train import InMemoryInputs, read_configured_reference
lazy from protofam.evaluation.plots import iter_evaluation_figures

TABLE_NAMES = ("families", "confusions", "coverage", "coverage_by_likeness", "no_family", "learning_curves", "summary")


def evaluate_files(
    config: Config, matrix_path: Path | None, aligner: Aligner, in_memory: InMemoryInputs = frozendict()
) -> dict[str, pd.DataFrame]:
    """Return the evaluation tables by name, for the configured reference or the dissimilarities in `matrix_path`.

    Raises:
        InputError: If a method is unknown, or unless there is either a reference or a matrix with labels.
    """
    for name in config.evaluation.methods or ():
        parse_method(name)  # Fail before the alignments.
    dataset: EvaluationDataset
    has_reference, labels_path = config.reference.reference or "reference" in in_memory, config.reference.labels
    if has_reference and not matrix_path:
        dataset = SequenceDataset(read_configured_reference(config, in_memory), config, aligner)
    elif matrix_path and labels_path and not has_reference:
        columns = config.reference.id_column, config.reference.family_column
        dataset = MatrixDataset(*read_labelled_matrix(matrix_path, labels_path, *columns))
    else:
        raise InputError("give either a reference, or a matrix with its label file")
    with threadpool_limits(aligner.threads):
        return compute_evaluation_tables(dataset, config)


def list_evaluation_outputs(output_directory: Path) -> list[Path]:
    return [output_directory / f"{name}.{extension}" for name in TABLE_NAMES for extension in ("tsv", "png")]


def write_evaluation(output_directory: Path, tables: dict[str, pd.DataFrame]) -> None:
    """Delete earlier outputs first and write the summary last, so that two evaluations are never mixed."""
    for path in reversed(list_evaluation_outputs(output_directory)):
        path.unlink(missing_ok=True)
    for name, figure in iter_evaluation_figures(tables):
        with open_atomic(output_directory / f"{name}.png", "wb") as handle:
            figure.savefig(handle, format="png", dpi=110)
    for name in filter(tables.__contains__, TABLE_NAMES):
        with open_atomic(output_directory / f"{name}.tsv") as handle:
            tables[name].to_csv(handle, sep="\t", index=False)
