"""The one validation path from raw records to proteins, for files and in-memory objects alike."""

from collections.abc import Iterable, Iterator
from itertools import chain

from protofam.errors import InputError
from protofam.sequences.normalization import find_non_sequence_text, is_nucleotide, normalize_protein, remove_formatting
from protofam.sequences.records import Protein, RawRecord, split_header
from protofam.sequences.translation import detect_cds_code, normalize_dna, translate_cds
lazy from protofam.sequences.gene_calling import Contig, call_genes

_MAX_HEAD_RECORDS = 500
_MAX_HEAD_CHARACTERS = 2_000_000


def convert_records(
    records: Iterable[RawRecord],
    source_name: str,
    genetic_code: int | None = None,
    *,
    allow_nucleotides: bool = True,
    is_aligned: bool = False,
) -> Iterator[Protein]:
    """Stream the proteins of `records`. The first 500 records decide between proteins, CDS and contigs.

    Args:
        records: Headers and sequence texts.
        source_name: The name of the input in messages.
        genetic_code: The translation table for nucleotides; None detects it.
        allow_nucleotides: Whether to translate nucleotide input, or to reject it.
        is_aligned: Whether the records are known to be rows of an alignment.

    Raises:
        InputError: The records are nucleotides, and these are not allowed or gene calling is impossible.
    """
    remaining = iter(records)
    head: list[RawRecord] = []
    character_count = 0
    for record in remaining:
        head.append(record)
        character_count += len(record[1])
        if len(head) >= _MAX_HEAD_RECORDS or character_count >= _MAX_HEAD_CHARACTERS:
            break
    texts, records = [text for _, text in head], chain(head, remaining)
    if not are_nucleotides(texts):
        is_aligned = is_aligned or _is_alignment(texts)
        return (normalize_protein(header, text, is_aligned) for header, text in records)
    if not allow_nucleotides:
        raise InputError(f"{source_name} contains DNA or RNA, but proteins are required: translate it or call genes")
    if code := detect_cds_code([normalize_dna(text) for text in texts if is_nucleotide(text)], genetic_code):
        return (
            translate_cds(header, normalize_dna(text), code) if _is_dna(text) else normalize_protein(header, text)
            for header, text in records
        )
    return _convert_contigs(records, source_name, genetic_code)


def are_nucleotides(texts: list[str]) -> bool:
    """Return whether the sequence `texts` are nucleotides, with at most a tenth of proteins among them."""
    protein_count = nucleotide_count = 0
    for text in texts:
        if is_nucleotide(text):
            nucleotide_count += 1
        elif not _is_dna(text) and text.strip() and not find_non_sequence_text(text):
            protein_count += 1
            if protein_count > 0.1 * len(texts):
                return False
    return nucleotide_count > protein_count


def _is_dna(text: str) -> bool:
    """A weaker test than `is_nucleotide`, for short or repetitive records among nucleotides."""
    letters = remove_formatting(text[:1000])
    return (bool(letters) and sum(map(letters.count, "ACGTUN")) >= 0.75 * len(letters)) or is_nucleotide(text)


def _is_alignment(texts: list[str]) -> bool:
    first_length = len(texts[0].replace("\n", "")) if texts else 0
    has_equal_lengths = len(texts) > 1 and all(len(text.replace("\n", "")) == first_length for text in texts)
    return has_equal_lengths and any("-" in text or ".." in text for text in texts)


def _convert_contigs(records: Iterable[RawRecord], source_name: str, genetic_code: int | None) -> Iterator[Protein]:
    other_records = []

    def iter_contigs() -> Iterator[Contig]:
        for header, text in records:
            if _is_dna(text):
                yield split_header(header)[0], normalize_dna(text)
            else:
                other_records.append(normalize_protein(header, text))

    yield from call_genes(iter_contigs(), source_name, genetic_code)
    yield from other_records
