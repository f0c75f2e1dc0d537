"""Stores scored batches between the two passes of prediction, so that a sample need not fit in memory."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

import numpy as np

from protofam.model.domains import SEGMENT
from protofam.model.scoring_pass import ScoredBatch

_HEADER = np.dtype((np.int64, 4))


def write_batch(handle: IO[bytes], batch: ScoredBatch) -> None:
    """Append the sizes of four parts, and the parts: the text as JSON, and the three record arrays."""
    text = json.dumps([batch.sample, batch.records]).encode()
    parts = [text, *(array.tobytes() for array in (batch.evidence, batch.segments, batch.segment_evidence))]
    handle.writelines([np.array(list(map(len, parts)), np.int64).tobytes(), *parts])


def read_batches(handle: IO[bytes], evidence_dtype: np.dtype[np.void]) -> Iterator[ScoredBatch]:
    """Read from the start. Several iterators may share one handle."""
    offset = handle.seek(0)
    while header := handle.read(_HEADER.itemsize):
        text, *parts = (handle.read(size) for size in np.frombuffer(header, np.int64).tolist())
        offset, (sample, records) = handle.tell(), json.loads(text)
        yield ScoredBatch(
            sample, records, *map(np.frombuffer, parts, (evidence_dtype, SEGMENT, evidence_dtype), strict=True)
        )
        handle.seek(offset)


def read_batch_files(paths: Iterable[Path], evidence_dtype: np.dtype[np.void]) -> Iterator[ScoredBatch]:
    for path in paths:
        with path.open("rb") as handle:
            yield from read_batches(handle, evidence_dtype)
