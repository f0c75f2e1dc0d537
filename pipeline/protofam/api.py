"""The Python interface: the commands as functions, with pandas tables as results."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
lazy import pandas as pd

from protofam.alignment.aligner import Aligner
from protofam.alignment.scoring import Scoring
from protofam.errors import InputError
from protofam.io.in_memory import LabelSource, SequenceSource
from protofam.io.query_reader import read_queries
from protofam.model.summary import PredictionCounts
from protofam.model.tables import DOMAIN_COLUMNS, PREDICTION_COLUMNS, Table
from protofam.model.trained import TrainedModel
from protofam.model_file import load_model, save_model
from protofam.settings import Config, Stage, TrainingConfig, get_settings
from protofam.steps.describe import MISLABEL_COLUMNS, SEQUENCE_COLUMNS, iter_model_sequences
from protofam.steps.explain import explain_predictions
from protofam.steps.predict import predict_tables
lazy from protofam.steps.align import align_files
lazy from protofam.steps.evaluate import evaluate_files
lazy from protofam.steps.extract import extract_from_source
lazy from protofam.steps.train import train_from_files
lazy from protofam.steps.update import update_from_files

type AnyPath = str | PathLike[str]


def _parse_keywords(stage: Stage, keywords: dict[str, Any], scoring: Scoring | None = None) -> Config:
    """Build the configuration from keyword arguments, which must be settings of `stage`."""
    valid_names = get_settings(stage)
    if unknown_names := sorted(keywords.keys() - valid_names.keys()):
        raise TypeError(f"unexpected keyword argument {unknown_names[0]!r}; the settings are {', '.join(valid_names)}")
    scoring_settings = scoring.to_settings() if scoring else {}
    if repeated_names := sorted(keywords.keys() & scoring_settings.keys()):
        raise TypeError(f"{repeated_names[0]} is given both as a keyword argument and in scoring")
    return Config.from_mapping(keywords | scoring_settings)


def _create_aligner(config: Config) -> Aligner:
    return Aligner.from_config(Scoring.from_config(config.training), config.execution)


def _pop_in_memory_inputs(keywords: dict[str, Any]) -> dict[str, Any]:
    """Remove and return the input settings whose values are objects or lists instead of one path."""
    input_names = [name for name, setting in get_settings().items() if setting.is_input_path and name in keywords]
    return {name: keywords.pop(name) for name in input_names if not isinstance(keywords[name], str | PathLike | None)}


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A trained model, as returned by `train` and `load`."""

    trained: TrainedModel

    def __repr__(self) -> str:
        trained, accuracy = self.trained, self.trained.metrics.accuracy
        sizes = f"{trained.reference_count:,} references in {len(trained.families):,} families"
        quality = "" if accuracy is None else f", held-out accuracy {accuracy:.1%}"
        return f"<protofam.Model {trained.settings['method']}: {sizes}{quality}>"

    @property
    def families(self) -> list[str]:
        return list(self.trained.families)

    def summary(self) -> str:
        """Describe the model's size and its held-out performance."""
        return self.trained.format_summary()

    def save(self, path: AnyPath) -> None:
        """Write the model file, atomically."""
        save_model(self.trained, Path(path))

    def predict(self, queries: SequenceSource, **settings: Any) -> pd.DataFrame:
        """Classify proteins.

        Args:
            queries: A sequence file, a directory or a list of either; sequences by id; SeqRecords; or a DataFrame
                with a column "sequence".
            **settings: The options of `protofam predict`, such as `max_wrong`, `error_rate` and `threads`.

        Returns:
            One row per query, with the columns of predictions.tsv.

        Raises:
            InputError: If a file or a setting is invalid.
        """
        return _convert_tables(
            [table for table, _ in self._predict_tables(queries, settings, False)], PREDICTION_COLUMNS
        )

    def domains(self, queries: SequenceSource, **settings: Any) -> pd.DataFrame:
        """Return one row per domain, with the columns of domains.tsv. The arguments are those of `predict`."""
        return _convert_tables(
            [table for _, table in self._predict_tables(queries, settings, True) if table], DOMAIN_COLUMNS
        )

    def family_counts(self, predictions: pd.DataFrame) -> pd.DataFrame:
        """Count the assigned rows of a table from `predict`, as family_counts.tsv does."""
        counts, samples = _count_predictions(predictions)
        return pd.DataFrame(counts.iter_family_rows(self.families, samples), columns=["family", *samples])

    def level_counts(self, predictions: pd.DataFrame) -> pd.DataFrame:
        """Count the rows of a table from `predict` under each label prefix, as level_counts.tsv does.

        Raises:
            InputError: If the model was trained without `hierarchy_separator`.
        """
        if not (separator := self.trained.hierarchy_separator):
            raise InputError("the model has no hierarchy: train it with hierarchy_separator")
        counts, samples = _count_predictions(predictions)
        return pd.DataFrame(
            counts.iter_level_rows(self.families, samples, separator), columns=["level", "label", *samples]
        )

    def suspected_mislabels(self) -> pd.DataFrame:
        """Return the references whose label is probably wrong, with the columns of suspected_mislabels.tsv."""
        return pd.DataFrame(self.trained.list_suspected_mislabels(), columns=list(MISLABEL_COLUMNS))

    def sequences(self) -> pd.DataFrame:
        """Return every sequence that the model contains, with its id, role and family."""
        return pd.DataFrame(iter_model_sequences(self.trained), columns=list(SEQUENCE_COLUMNS))

    def explain(self, queries: SequenceSource, query_id: str, *, alignments: int = 3, **settings: Any) -> str:
        """Return the text of `protofam explain` for the protein `query_id`. The other arguments are those of `predict`.

        Raises:
            InputError: If no query has that id.
        """
        config = _parse_keywords(Stage.PREDICT, settings)
        samples, aligner = read_queries(queries, config.prediction.genetic_code), self._create_aligner(config)
        return "\n".join(explain_predictions(self.trained, samples, query_id, aligner, config.prediction, alignments))

    def update(self, reference: SequenceSource, labels: LabelSource | None = None, **settings: Any) -> Model:
        """Return a new model with further members or families. The arguments are as for `train`.

        Raises:
            InputError: If a file or a setting is invalid.
        """
        settings |= {"reference": reference, "labels": labels}
        in_memory = _pop_in_memory_inputs(settings)
        config = _parse_keywords(Stage.UPDATE, settings)
        return Model(update_from_files(self.trained, config, self._create_aligner(config), in_memory))

    def _create_aligner(self, config: Config) -> Aligner:
        return Aligner.from_config(self.trained.scoring, config.execution)

    def _predict_tables(
        self, queries: SequenceSource, settings: dict[str, Any], with_domains: bool
    ) -> Iterator[tuple[Table, Table | None]]:
        config = _parse_keywords(Stage.PREDICT, settings)
        records = read_queries(queries, config.prediction.genetic_code)
        return predict_tables(self.trained, records, self._create_aligner(config), config.prediction, with_domains)


def _convert_tables(tables: list[Table], columns: Sequence[str]) -> pd.DataFrame:
    """Join the tables. A missing float is NaN, and an integer column that can have gaps has the dtype Int64."""
    if not tables:
        return pd.DataFrame(columns=list(columns))
    series: dict[str, Any] = {}
    for name in columns:
        parts = [table[name] for table in tables]
        if isinstance(parts[0], list):
            series[name] = pd.Series(list(chain.from_iterable(parts)), dtype="str")
        elif (values := np.ma.concatenate(parts)).dtype.kind == "f":
            series[name] = values.filled(np.nan)
        elif np.ma.isMaskedArray(parts[0]):
            series[name] = pd.arrays.IntegerArray(values.filled(0).astype(np.int64), np.ma.getmaskarray(values))
        else:
            series[name] = values.data.astype(np.int64)
    return pd.DataFrame(series)


def _count_predictions(predictions: pd.DataFrame) -> tuple[PredictionCounts, list[str]]:
    counts = PredictionCounts()
    for _, rows in predictions.groupby("sample", sort=False):
        text_columns: Table = {
            name: rows[name].fillna("").tolist() for name in ("sample", "status", "family", "ancestor")
        }
        counts.add(text_columns | {"probability": rows["probability"].to_numpy()})
    return counts, list(counts.statuses)


def load(path: AnyPath) -> Model:
    """Load a model file of any released format.

    Raises:
        InputError: If the file is unreadable, corrupt or of a newer format.
    """
    return Model(load_model(Path(path)))


def train(
    reference: SequenceSource, labels: LabelSource | None = None, *, scoring: Scoring | None = None, **settings: Any
) -> Model:
    """Train and calibrate a model.

    Args:
        reference: A sequence file; a directory with one file per family; sequences by id; SeqRecords; or a
            DataFrame with a column "sequence", and with a column "family" unless there are `labels`.
        labels: A table file, a DataFrame, or families by id.
        scoring: `matrix`, `gap_open` and `gap_extend` as one object.
        **settings: The options of `protofam train`, such as `method`, `unlabelled`, `seed` and `threads`.

    Raises:
        InputError: If a file or a setting is invalid.

    Example:
        model = protofam.train("reference.fasta", "labels.tsv", method="crpc-3")
    """
    settings |= {"reference": reference, "labels": labels}
    in_memory = _pop_in_memory_inputs(settings)
    config = _parse_keywords(Stage.TRAIN, settings, scoring)
    return Model(train_from_files(config, _create_aligner(config), in_memory))


def extract(
    predictions: AnyPath | pd.DataFrame, queries: SequenceSource, output_directory: AnyPath, **settings: Any
) -> dict[str, Path]:
    """Write the assigned proteins as one FASTA file per family, with the ids `sample|id`.

    Args:
        predictions: predictions.tsv or the table of `Model.predict`. It may be filtered or sorted.
        queries: The queries that were classified.
        output_directory: The files of an earlier extraction in it are replaced; other files are kept.
        **settings: The options of `protofam extract`: `genetic_code`.

    Returns:
        The paths of the files, by family name.

    Raises:
        InputError: If a call has no query, or a file that protofam did not write would be replaced.

    Example:
        paths = protofam.extract(calls[calls["identity"] > 60], "proteomes", "families")
    """
    genetic_code = _parse_keywords(Stage.EXTRACT, settings).prediction.genetic_code
    table = Path(predictions) if isinstance(predictions, str | PathLike) else predictions
    return extract_from_source(table, queries, Path(output_directory), genetic_code)


def align(
    rows: AnyPath,
    columns: AnyPath | None = None,
    *,
    measure: str = TrainingConfig.measure,
    scoring: Scoring | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Return the dissimilarities between two FASTA files, indexed by id.

    Args:
        rows: A FASTA file.
        columns: A second FASTA file; by default, `rows`.
        measure: A dissimilarity measure, or "score" for the raw Smith-Waterman scores.
        scoring: `matrix`, `gap_open` and `gap_extend` as one object.
        **settings: The options of `protofam align`, such as `threads`.

    Raises:
        InputError: If a file, a record or a setting is invalid.
    """
    aligner = _create_aligner(_parse_keywords(Stage.ALIGN, settings, scoring))
    row_ids, column_ids, values = align_files(Path(rows), Path(columns) if columns else None, measure, aligner)
    return pd.DataFrame(values, row_ids, column_ids)


def evaluate(
    reference: SequenceSource | None = None,
    labels: LabelSource | None = None,
    *,
    matrix: AnyPath | None = None,
    scoring: Scoring | None = None,
    **settings: Any,
) -> dict[str, pd.DataFrame]:
    """Cross-validate methods, and return the tables of `protofam evaluate` by name.

    Args:
        reference: As for `train`.
        labels: As for `train`.
        matrix: A dissimilarity matrix file, instead of `reference`.
        scoring: The substitution matrix and the gap costs.
        **settings: The options of `protofam evaluate`, such as `methods`, `folds` and `repeats`.

    Raises:
        InputError: If a file or a setting is invalid.
    """
    settings |= {"reference": reference, "labels": labels}
    in_memory = _pop_in_memory_inputs(settings)
    config = _parse_keywords(Stage.EVALUATE, settings, scoring)
    return evaluate_files(config, Path(matrix) if matrix else None, _create_aligner(config), in_memory)
