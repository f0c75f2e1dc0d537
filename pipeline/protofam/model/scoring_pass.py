"""The first pass of prediction: the evidence on every query, in batches on all threads."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, Protocol

import numpy as np

from protofam.alignment.aligner import Aligner
from protofam.arrays import BoolArray, RecordArray, StringArray, make_string_array
from protofam.model.domains import SEGMENT, find_segments
from protofam.model.evidence import compute_evidence, get_evidence_dtype
from protofam.model.trained import TrainedModel
from protofam.parallel import map_in_threads
from protofam.sequences.queries import Query, iter_batches

_MAX_BATCH_ROWS = 4096
# The first batches are small, so that a small sample occupies all threads too.
_FIRST_BATCH_RESIDUES = 20_000


@dataclass(frozen=True)
class ScoredBatch:
    """Consecutive queries of one sample.

    Attributes:
        records: The columns of the queries, with `length` in place of the residues; an invalid record has length 0.
        evidence: One record per valid query.
        segments, segment_evidence: From `find_segments`; their rows index into `evidence`.
    """

    sample: str
    records: dict[str, list[Any]]
    evidence: RecordArray
    segments: RecordArray
    segment_evidence: RecordArray


class EvidenceCache(Protocol):
    def fill(self, sequences: StringArray, evidence: RecordArray) -> BoolArray:
        """Copy the stored records into `evidence`, and return the mask of the sequences that have none."""

    def add(self, sequences: StringArray, evidence: RecordArray) -> None: ...


def score_queries(
    model: TrainedModel,
    queries: Iterable[Query],
    aligner: Aligner,
    with_domains: bool = False,
    cache: EvidenceCache | None = None,
) -> Iterator[ScoredBatch]:
    """Yield the batches in input order, in bounded memory. `aligner` counts the pairs."""

    def score_batch(batch: list[Query]) -> tuple[list[ScoredBatch], int]:
        worker = replace(aligner, threads=1, aligned_count=0, on_progress=lambda completed, total: None)

        def get_evidence(sequences: StringArray) -> RecordArray:
            if cache is None:
                return compute_evidence(model, sequences, worker)
            evidence = np.zeros(len(sequences), get_evidence_dtype(model))
            is_missing = cache.fill(sequences, evidence)
            evidence[is_missing] = compute_evidence(model, sequences[is_missing], worker)
            cache.add(sequences[is_missing], evidence[is_missing])
            return evidence

        records = dict(zip(Query._fields, map(list, zip(*batch, strict=True)), strict=True))
        sequences = make_string_array(filter(None, records["residues"]))
        records["length"], evidence = list(map(len, records.pop("residues"))), get_evidence(sequences)
        domains = (
            find_segments(sequences, evidence, get_evidence) if with_domains else (np.empty(0, SEGMENT), evidence[:0])
        )
        return list(_split_samples(records, evidence, *domains)), worker.aligned_count

    model.build_indexes()
    batches = iter_batches(queries, _MAX_BATCH_ROWS, model.search.batch_residues, _FIRST_BATCH_RESIDUES)
    for scored_batches, pair_count in map_in_threads(score_batch, batches, aligner.threads):
        aligner.aligned_count += pair_count
        yield from scored_batches


def _split_samples(
    records: dict[str, list[Any]], evidence: RecordArray, segments: RecordArray, segment_evidence: RecordArray
) -> Iterator[ScoredBatch]:
    start = first_row = 0
    for sample, run in groupby(records.pop("sample")):
        end = start + len(list(run))
        last_row = first_row + end - start - records["length"][start:end].count(0)
        domains = slice(*np.searchsorted(segments["row"], [first_row, last_row]))
        sample_segments = segments[domains].copy()
        sample_segments["row"] -= first_row
        sample_records = {name: values[start:end] for name, values in records.items()}
        yield ScoredBatch(
            sample, sample_records, evidence[first_row:last_row], sample_segments, segment_evidence[domains]
        )
        start, first_row = end, last_row
