"""Finds every family in a protein: removes the best hit, and searches what is left on each side."""

from collections.abc import Callable

import numpy as np

from protofam.arrays import BoolArray, IntArray, RecordArray, StringArray, make_string_array

MIN_SEGMENT_RESIDUES = 25
MIN_SIGNIFICANCE = 4
# A hit that covers less of its segment shares the evidence with other domains, and is judged again alone.
MIN_SEGMENT_COVERAGE = 0.8

# `start` and `end` are 0-based and half-open. `is_primary` marks the trimmed best hit of a whole protein.
SEGMENT = np.dtype(
    [("row", np.int32), ("start", np.int32), ("end", np.int32), ("is_trimmed", bool), ("is_primary", bool)]
)


def find_segments(
    sequences: StringArray, evidence: RecordArray, compute_evidence: Callable[[StringArray], RecordArray]
) -> tuple[RecordArray, RecordArray]:
    """Return the proper parts of `sequences` that may be domains, as SEGMENT records, and the evidence on each."""
    segments = np.zeros(len(sequences), SEGMENT)
    segments["row"], segments["end"] = np.arange(len(sequences)), list(map(len, sequences))
    found = [(segments[:0], evidence[:0])]
    is_whole = True
    while len(segments):
        hits = evidence["hit"]
        starts, ends = segments["start"] + hits["query_start"], segments["start"] + hits["query_end"]
        is_hit = (evidence["significance"] >= MIN_SIGNIFICANCE) & (ends > starts)
        is_judged = segments["is_trimmed"] | (
            ends - starts >= MIN_SEGMENT_COVERAGE * (segments["end"] - segments["start"])
        )
        if not is_whole:
            found.append((segments[is_hit & is_judged], evidence[is_hit & is_judged]))
        trimmed = _cut_segments(segments, starts, ends, is_hit & ~is_judged)
        trimmed["is_trimmed"], trimmed["is_primary"] = True, is_whole
        is_split = is_hit & ~segments["is_trimmed"]
        flanks = [
            _cut_segments(segments, left, right, is_split & (right - left >= MIN_SEGMENT_RESIDUES))
            for left, right in ((segments["start"], starts), (ends, segments["end"]))
        ]
        segments, is_whole = np.concatenate([trimmed, *flanks]), False
        evidence = compute_evidence(
            make_string_array(sequences[row][start:end] for row, start, end, *_ in segments.tolist())
        )
    found_segments, found_evidence = map(np.concatenate, zip(*found, strict=True))
    order = np.argsort(found_segments["row"], kind="stable")
    return found_segments[order], found_evidence[order]


def _cut_segments(segments: RecordArray, starts: IntArray, ends: IntArray, mask: BoolArray) -> RecordArray:
    parts = np.zeros(np.count_nonzero(mask), SEGMENT)
    parts["row"], parts["start"], parts["end"] = segments["row"][mask], starts[mask], ends[mask]
    return parts
