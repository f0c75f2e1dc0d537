"""Splits FASTA text into raw records. Blocks are split as a whole, and only irregular records line by line."""

import re
from collections.abc import Iterable, Iterator

from protofam.errors import InputError, warn_about
from protofam.io.streams import decode_text
from protofam.sequences.records import RawRecord, split_header

# HH-suite stores secondary structure and solvent accessibility as records of an A3M file.
_A3M_PREFIXES = ("ss_", "sa_", "aa_")
_A3M_ANNOTATION = re.compile(r"(ss|sa|aa)_(pred|conf|dssp)\b")
# The header of the text before the first record. It is not ASCII, so that text is parsed line by line.
_PREAMBLE_HEADER = "\uffff"


def parse_fasta(blocks: Iterable[str], source_name: str) -> Iterator[RawRecord]:
    """Stream the (header, sequence text) of each record in `blocks` of text.

    Comment lines and A3M annotation records are skipped. A ">" inside a line starts a record, with a warning:
    `cat` produces it from a file without a final newline.

    Raises:
        InputError: Text precedes the first header.
    """
    unterminated_ids: list[str] = []
    for records in _split_at_headers(blocks):
        for record in records:
            header, _, text = record.partition("\n")
            if ">" in text or "#" in text or ";" in text or not header.isascii() or header.startswith(_A3M_PREFIXES):
                yield from _parse_irregular_record(header, text, source_name, unterminated_ids)
            else:
                yield header, text
    warn_about(f"{source_name}: records that start in the middle of a line (missing newline)", unterminated_ids)


def _split_at_headers(blocks: Iterable[str]) -> Iterator[list[str]]:
    """Yield the text of the records that each block completes, without their leading ">"."""
    pieces = [_PREAMBLE_HEADER + "\n"]
    for block in blocks:
        is_at_header = block.startswith(">") and pieces[-1].endswith("\n")
        continuation, *records = ("\n" + block if is_at_header else block).split("\n>")
        pieces.append(continuation)
        if records:
            *complete_records, partial_record = records
            yield ["".join(pieces), *complete_records]
            pieces = [partial_record]
    yield ["".join(pieces)]


def _parse_irregular_record(header: str, text: str, source_name: str, unterminated_ids: list[str]) -> list[RawRecord]:
    records = [(header, list[str]())]
    for line in text.split("\n"):
        line = line.lstrip("\ufeff").strip()
        if line.startswith(("#", ";")):
            continue
        if line.startswith('">'):  # Excel quotes a cell that contains a comma.
            line = line[1:].removesuffix('"').replace('""', '"')
        sequence_text, marker, next_header = line.partition(">")
        records[-1][1].append(sequence_text)
        if marker:
            records.append((next_header, []))
            if sequence_text:
                unterminated_ids.append(split_header(decode_text(next_header))[0])
    if header == _PREAMBLE_HEADER and (preamble := "".join(records.pop(0)[1])):
        raise InputError(f"{source_name} is not FASTA: {preamble[:30]!r} precedes the first '>' line; remove it")
    return [(decode_text(name), "\n".join(lines)) for name, lines in records if not _A3M_ANNOTATION.match(name)]
