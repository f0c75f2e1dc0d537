"""The query record."""

from collections.abc import Iterable, Iterator
from itertools import batched
from typing import NamedTuple

import numpy as np

from protofam.sequences.records import Protein, join_notes

_MAX_RECENT_IDS = 1 << 18
_ID_BATCH_SIZE = 1024


class Query(NamedTuple):
    """A `Protein` with the name of its sample."""

    sample: str
    id: str
    residues: str
    note: str = ""
    description: str = ""
    contig: str = ""
    start: int | None = None
    end: int | None = None
    strand: str = ""


def build_queries(sample: str, proteins: Iterable[Protein]) -> Iterator[Query]:
    """Stream `proteins` as the queries of `sample`, with a note on each repeated id.

    Beyond the most recent ids, only sorted 64-bit hashes are stored: 80 MB for ten million records.
    """
    recent_ids: set[str] = set()
    older_hashes = np.empty(0, np.int64)
    for batch in batched(proteins, _ID_BATCH_SIZE, strict=False):
        if len(older_hashes):
            hashes = np.array([hash(protein.id) for protein in batch])
            is_repeated = older_hashes.take(older_hashes.searchsorted(hashes), mode="clip") == hashes
            recent_ids.update(batch[index].id for index in np.flatnonzero(is_repeated))
        for protein in batch:
            if protein.id in recent_ids:
                protein = protein._replace(note=join_notes(protein.note, "repeated id"))
            recent_ids.add(protein.id)
            yield Query._make((sample, *protein))
        if len(recent_ids) >= _MAX_RECENT_IDS:
            older_hashes = np.concatenate([older_hashes, np.fromiter(map(hash, recent_ids), np.int64)])
            older_hashes.sort(kind="stable")
            recent_ids.clear()


def map_to_contig(
    start: int | None, end: int | None, strand: str, length: int, first_residue: int, last_residue: int
) -> tuple[int, int] | tuple[None, None]:
    """Convert a 1-based, inclusive residue range of a gene with `length` residues to contig coordinates.

    A gene with introns gives its whole span, because a record has no exon coordinates. A protein that is
    not from a genome gives (None, None).
    """
    if start is None or end is None:
        return None, None
    # An unspliced gene exceeds its codons by a stop codon, and at most two bases of an incomplete codon.
    if not 0 <= end - start + 1 - 3 * length <= 5:
        return start, end
    first_offset, last_offset = 3 * (first_residue - 1), 3 * last_residue - 1
    if strand == "-":
        return end - last_offset, end - first_offset
    return start + first_offset, start + last_offset


def iter_batches(
    queries: Iterable[Query], max_rows: int, max_residues: int, first_residues: int
) -> Iterator[list[Query]]:
    """Yield batches whose number of residues grows from about `first_residues` to about `max_residues`."""
    batch: list[Query] = []
    size, limit = 0, min(first_residues, max_residues)
    for query in queries:
        batch.append(query)
        size += len(query.residues)
        if size >= limit or len(batch) >= max_rows:
            yield batch
            batch, size, limit = [], 0, min(limit + limit // 4, max_residues)
    if batch:
        yield batch
