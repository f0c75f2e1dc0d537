"""The second pass of prediction: decides each sample as a whole, and then builds its tables batch by batch."""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from operator import attrgetter

import numpy as np
from numpy.lib.recfunctions import repack_fields

from protofam.arrays import RecordArray
from protofam.model.scoring_pass import ScoredBatch
from protofam.model.tables import Table, build_domain_table, build_prediction_table
from protofam.model.trained import TrainedModel
from protofam.sample_analysis.decision import LOGIT_FIELDS, Decisions, decide_sample
from protofam.settings import PredictionConfig


def iter_tables(
    model: TrainedModel, read_batches: Callable[[], Iterable[ScoredBatch]], config: PredictionConfig, with_domains: bool
) -> Iterator[tuple[Table, Table | None]]:
    """Yield the rows of predictions.tsv and of domains.tsv for each batch.

    Args:
        read_batches: Starts a pass over the batches. One pass runs a sample ahead and keeps only its logits.
    """
    samples = (groupby(read_batches(), attrgetter("sample")) for _ in range(2))
    for (_, leading_batches), (_, batches) in zip(*samples, strict=True):
        protein_decisions, segment_decisions = _decide_batches(model, leading_batches, config)
        row = segment_row = 0
        for batch in batches:
            proteins = protein_decisions[row : (row := row + len(batch.evidence))]
            segments = segment_decisions[segment_row : (segment_row := segment_row + len(batch.segments))]
            predictions = build_prediction_table(model, batch, proteins, config)
            yield predictions, build_domain_table(model, batch, proteins, segments, config) if with_domains else None


def _decide_batches(
    model: TrainedModel, batches: Iterable[ScoredBatch], config: PredictionConfig
) -> tuple[Decisions, Decisions]:
    names = [name for name, _ in LOGIT_FIELDS] + ["ancestor_logits"] * bool(model.hierarchy)

    def select_logits(evidence: RecordArray) -> RecordArray:
        return repack_fields(evidence[names])

    parts = [(select_logits(batch.evidence), select_logits(batch.segment_evidence)) for batch in batches]
    proteins, segments = map(np.concatenate, zip(*parts, strict=True))
    decisions = decide_sample(proteins, config, model.likelihood.family_prior_weight)
    return decisions, decide_sample(segments, config, priors=decisions.priors)
