"""Groups proteins, or the related rows of a prediction, into new families."""

from collections import Counter
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import numpy as np

from protofam.alignment.aligner import Aligner
from protofam.arrays import make_string_array
from protofam.errors import InputError, log, warn_about
from protofam.io.tsv import read_records, write_table
from protofam.model.trained import TrainedModel
from protofam.sample_analysis.cluster_cutoff import learn_cutoff
from protofam.sample_analysis.clusters import cluster_sequences
from protofam.sample_analysis.decision import RELATED, STATUSES
from protofam.sequences.queries import Query

CLUSTER_COLUMNS = ("id", "cluster")
RELATED_CLUSTER_COLUMNS = ("sample", *CLUSTER_COLUMNS)
MAX_PROTEINS = 2_000_000


def cluster_queries(model: TrainedModel | None, queries: Iterable[Query], aligner: Aligner) -> list[tuple[str, str]]:
    """Return the id and the cluster of each query, in input order. The cluster of an invalid record is "".

    Raises:
        InputError: If there are more than MAX_PROTEINS queries.
    """
    records = list(islice(queries, MAX_PROTEINS + 1))
    if len(records) > MAX_PROTEINS:
        raise InputError(f"the input exceeds the maximum of {MAX_PROTEINS:,} proteins: cluster a subset")
    warn_about(
        "invalid records get no cluster", (f"{query.id} ({query.note})" for query in records if not query.residues)
    )
    id_counts = Counter(identifier for identifier, _ in {(query.id, query.residues) for query in records})
    warn_about(
        "ids with several sequences, which train does not accept",
        sorted(identifier for identifier, count in id_counts.items() if count > 1),
    )
    names = iter(_compute_cluster_names(model, [query.residues for query in records if query.residues], aligner))
    return [(query.id, next(names) if query.residues else "") for query in records]


def cluster_related(
    model: TrainedModel, predictions_path: Path, queries: Iterable[Query], output_path: Path, aligner: Aligner
) -> None:
    """Cluster the related rows of all samples together, and write RELATED_CLUSTER_COLUMNS in row order.

    Args:
        queries: One per row of `predictions_path`, in the same order. It is read up to the last related row only.

    Raises:
        InputError: If `queries` does not match the related rows.
    """
    related_ids = {
        index: row["id"]
        for index, row in enumerate(read_records(predictions_path))
        if row["status"] == STATUSES[RELATED]
    }
    leading_queries = islice(queries, max(related_ids, default=-1) + 1)
    related = [query for index, query in enumerate(leading_queries) if index in related_ids]
    if [query.id for query in related] != list(related_ids.values()):
        raise InputError(f"the queries do not match the rows of {predictions_path}: predict them again")
    names = _compute_cluster_names(model, [query.residues for query in related], aligner)
    rows = ((query.sample, query.id, name) for query, name in zip(related, names, strict=True))
    write_table(output_path, RELATED_CLUSTER_COLUMNS, rows)


def _compute_cluster_names(model: TrainedModel | None, sequences: list[str], aligner: Aligner) -> list[str]:
    cutoff = None
    if model and len(sequences) > 1:
        labels = np.where(model.corrected_labels < 0, model.references.labels, -1)
        cutoff = learn_cutoff(model.references.packed, labels, aligner)
        if cutoff is None:
            log.warning("the model's families have too few similar members to set a cutoff; clustering by homology")
        else:
            log.info(f"Distance cutoff from the model's families: {cutoff}")
    return [
        f"cluster_{index + 1}" for index in cluster_sequences(make_string_array(sequences), cutoff, aligner).tolist()
    ]
