"""Prediction, from queries to tables."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import SpooledTemporaryFile

from protofam.alignment.aligner import Aligner
from protofam.io.atomic import open_atomic
from protofam.io.batch_file import read_batches, write_batch
from protofam.io.tsv import write_columns
from protofam.model.decision_pass import iter_tables
from protofam.model.evidence import get_evidence_dtype
from protofam.model.scoring_pass import score_queries
from protofam.model.summary import PredictionCounts
from protofam.model.tables import DOMAIN_COLUMNS, PREDICTION_COLUMNS, Table
from protofam.model.trained import TrainedModel
from protofam.sequences.queries import Query
from protofam.settings import PredictionConfig

_MAX_SPOOLED_BYTES = 1 << 27


def predict_tables(
    model: TrainedModel,
    queries: Iterable[Query],
    aligner: Aligner,
    config: PredictionConfig,
    with_domains: bool = False,
    on_progress: Callable[[int], object] = lambda row_count: None,
) -> Iterator[tuple[Table, Table | None]]:
    """Run both passes, with a temporary file between them. `on_progress` gets the size of each scored batch."""
    with SpooledTemporaryFile(_MAX_SPOOLED_BYTES) as spool:
        for batch in score_queries(model, queries, aligner, with_domains):
            write_batch(spool, batch)
            on_progress(len(batch.records["id"]))
        yield from iter_tables(model, lambda: read_batches(spool, get_evidence_dtype(model)), config, with_domains)


def write_tables(
    tables: Iterable[tuple[Table, Table | None]], predictions_path: Path, domains_path: Path | None
) -> PredictionCounts:
    """Write predictions.tsv, and domains.tsv if it has a path."""
    counts = PredictionCounts()
    with ExitStack() as stack:
        outputs = [(predictions_path, PREDICTION_COLUMNS), (domains_path, DOMAIN_COLUMNS)]
        handles = [(stack.enter_context(open_atomic(path)), columns) for path, columns in outputs if path]
        for handle, columns in handles:
            handle.write("\t".join(columns) + "\n")
        for predictions, domains in tables:
            counts.add(predictions)
            for (handle, columns), table in zip(handles, filter(None, (predictions, domains)), strict=True):
                write_columns(handle, table, columns)
    return counts
