"""Streams the records of all samples, in input order."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path

from protofam.errors import log
from protofam.io.discovery import find_samples
from protofam.io.formats import Format
from protofam.io.in_memory import SequenceSource, convert_sequences, resolve_source
from protofam.io.sequence_reader import SequenceFile, read_proteins
from protofam.io.streams import is_stream
from protofam.sequences.queries import Query, build_queries
from protofam.sequences.records import Protein
from protofam.sequences.reference import SequenceSet, build_sequence_set

_IN_MEMORY_SAMPLE = "queries"


def read_samples(samples: Mapping[str, Path], genetic_code: int | None = None) -> Iterator[Query]:
    """Stream the queries of the files from `find_samples`, in bounded memory.

    Raises:
        InputError: A file is unreadable, corrupt or not in a sequence format.
    """
    for path in islice(samples.values(), 1, None):
        if not is_stream(path):
            SequenceFile(path)  # A file in a wrong format stops a long run at its start.
    return chain.from_iterable(_build_sample(name, read_proteins(path, genetic_code)) for name, path in samples.items())


def read_queries(source: SequenceSource, genetic_code: int | None = None) -> Iterator[Query]:
    """Stream the queries of files, directories or an in-memory object, which is the sample "queries"."""
    paths, objects = resolve_source(source)
    if paths:
        return read_samples(find_samples(paths), genetic_code)
    return _build_sample(_IN_MEMORY_SAMPLE, convert_sequences(objects, _IN_MEMORY_SAMPLE, genetic_code))


def read_sequence_set(source: SequenceSource | None, name: str, genetic_code: int | None = None) -> SequenceSet:
    """Read the distinct valid sequences of files, directories or an in-memory object, with their ids.

    Args:
        source: None gives an empty set.
        name: The setting that `source` came from, such as "unlabelled", for messages.
        genetic_code: The translation table for nucleotides; None detects it.
    """
    paths, objects = resolve_source({} if source is None else source)
    if not paths:
        return build_sequence_set(convert_sequences(objects, name, genetic_code), name)
    proteins = (protein for path in find_samples(paths).values() for protein in read_proteins(path, genetic_code))
    return build_sequence_set(proteins, name)


def count_fasta_records(paths: Iterable[Path]) -> int | None:
    """Return the number of records for a progress bar, or None unless all `paths` are protein FASTA files."""
    record_count = 0
    for path in paths:
        if is_stream(path) or (file := SequenceFile(path)).format is not Format.FASTA or file.is_nucleotide_fasta():
            return None
        record_count += 1 + sum(block.count("\n>") for block in file.blocks)
    return record_count


def _build_sample(name: str, proteins: Iterable[Protein]) -> Iterator[Query]:
    queries = build_queries(name, proteins)
    if (first_query := next(queries, None)) is None:
        log.warning(f"the sample {name} has no sequences")
        return queries
    return chain([first_query], queries)
