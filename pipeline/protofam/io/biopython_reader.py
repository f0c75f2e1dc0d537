"""Reads flat files and alignments with Biopython, and converts its parser errors."""

import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import StringIO
from pathlib import Path

from Bio import Align, AlignIO, BiopythonWarning, SeqIO
from Bio.SeqRecord import SeqRecord

from protofam.errors import InputError
from protofam.io.formats import Format, strip_preamble
from protofam.io.streams import decode_text, split_entries
from protofam.sequences.annotation import get_raw_record
from protofam.sequences.records import RawRecord

_PARSER_NAMES = frozendict({
    Format.GENBANK: "genbank",
    Format.GENPEPT: "genbank",
    Format.EMBL: "embl",
    Format.UNIPROT: "swiss",
})  # fmt: skip


def read_flat_file(blocks: Iterable[str], path: Path, file_format: Format) -> Iterator[SeqRecord]:
    """Stream the entries of a GenBank, GenPept, EMBL or UniProt file."""
    for line_number, entry in split_entries(blocks, path):
        text = _repair_locus_line(decode_text(strip_preamble(entry)))
        with _convert_errors(f"{path}, entry at line {line_number}", file_format):
            record = SeqIO.read(StringIO(text), _PARSER_NAMES[file_format])
        yield record


def read_stockholm(blocks: Iterable[str], path: Path) -> Iterator[tuple[str, list[RawRecord]]]:
    """Stream each alignment's name (`#=GF ID`, else `#=GF AC`, else "") and its rows."""
    for line_number, entry in split_entries(blocks, path):
        text = decode_text(entry).expandtabs()
        name = re.search(r"^#=GF +ID +(.*\S)", text, re.M) or re.search(r"^#=GF +AC +(.*\S)", text, re.M)
        with _convert_errors(f"{path}, alignment at line {line_number}", Format.STOCKHOLM):
            # Only the per-sequence markup is used, and Biopython rejects an empty line of other markup.
            alignment = AlignIO.read(StringIO(re.sub(r"\n#=G[FCR] .*", "", text)), "stockholm")
        yield name[1] if name else "", [get_raw_record(row) for row in alignment]


def read_alignment(blocks: Iterable[str], path: Path, file_format: Format) -> list[RawRecord]:
    """Return the rows of a Clustal or PIR file."""
    text = decode_text(strip_preamble("".join(blocks)))
    with _convert_errors(str(path), file_format):
        # AlignIO's Clustal parser never returns from a file that ends after its header.
        is_pir, handle = file_format is Format.PIR, StringIO(text + "\n")
        rows = SeqIO.parse(handle, "pir") if is_pir else Align.read(handle, "clustal").sequences
        return [get_raw_record(row) for row in rows]


def _repair_locus_line(entry: str) -> str:
    """Prokka joins a long contig name to the length. The source feature shows where the length starts."""
    locus = re.match(r"LOCUS +(\S+) bp ", entry)
    if locus and (source := re.search(r"^ +source +1\.\.(\d+)", entry, re.M)):
        return f"LOCUS       {locus[1].removesuffix(source[1])} {source[1]} bp {entry[locus.end() :]}"
    return entry


@contextmanager
def _convert_errors(location: str, file_format: Format) -> Iterator[None]:
    try:
        # Biopython warns about deviations in column layout, which change no sequence.
        with warnings.catch_warnings(action="ignore", category=BiopythonWarning):
            yield
    except (ValueError, AssertionError, LookupError, AttributeError, TypeError, RuntimeError, StopIteration) as error:
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise InputError(
            f"{location}: invalid {file_format.name} format ({cause}); export it again, or convert it to FASTA"
        ) from error
