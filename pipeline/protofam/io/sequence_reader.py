"""Streams the proteins of one file in any supported format."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from protofam.io.fasta_reader import parse_fasta
from protofam.io.formats import Format, detect_format, get_extension
from protofam.io.streams import read_text_blocks
from protofam.sequences.conversion import are_nucleotides, convert_records
from protofam.sequences.records import Protein
lazy from protofam.io import biopython_reader
lazy from protofam.io.sequence_table import get_table_records, read_sequence_table
lazy from protofam.sequences.annotation import convert_seq_records

ANNOTATED_GENOME_FORMATS = (Format.GENBANK, Format.EMBL)
_ALIGNMENT_EXTENSIONS = (".afa", ".aln", ".a2m", ".a3m")


class SequenceFile:
    """An open sequence file or pipe, which can be read once.

    Raises:
        InputError: The file is unreadable or corrupt, or its format is not supported.
    """

    def __init__(self, path: Path) -> None:
        blocks = read_text_blocks(path)
        self._head = next(blocks, "")
        self.path, self.format, self.blocks = path, detect_format(self._head, path), chain([self._head], blocks)

    def is_nucleotide_fasta(self) -> bool:
        """Return whether the first block is nucleotide FASTA, without reading further."""
        records = self._head.split(">")[1:] if self.format is Format.FASTA else []
        return are_nucleotides([record.partition("\n")[2] for record in records])

    def read_proteins(self, genetic_code: int | None = None, *, allow_nucleotides: bool = True) -> Iterator[Protein]:
        """Stream one protein per record or gene. The arguments are those of `convert_records`."""
        name, is_aligned = str(self.path), True
        match self.format:
            case Format.FASTA | Format.EMPTY:
                records = parse_fasta(self.blocks, name)
                is_aligned = get_extension(self.path) in _ALIGNMENT_EXTENSIONS
            case Format.TABLE:
                records, is_aligned = get_table_records(read_sequence_table(self.blocks, self.path)), False
            case Format.STOCKHOLM:
                records = (row for _, rows in biopython_reader.read_stockholm(self.blocks, self.path) for row in rows)
            case Format.CLUSTAL | Format.PIR:
                records = iter(biopython_reader.read_alignment(self.blocks, self.path, self.format))
            case _:
                entries = biopython_reader.read_flat_file(self.blocks, self.path, self.format)
                return convert_seq_records(entries, name, genetic_code, allow_nucleotides=allow_nucleotides)
        return convert_records(records, name, genetic_code, allow_nucleotides=allow_nucleotides, is_aligned=is_aligned)


def read_proteins(path: Path, genetic_code: int | None = None, *, allow_nucleotides: bool = True) -> Iterator[Protein]:
    """Stream the proteins of the file at `path`; see `SequenceFile`."""
    return SequenceFile(path).read_proteins(genetic_code, allow_nucleotides=allow_nucleotides)


def is_genome(path: Path) -> bool:
    """Return whether a regular file is an annotated genome or nucleotide FASTA. A .faa file is not opened."""
    if get_extension(path) == ".faa":
        return False
    file = SequenceFile(path)
    return file.format in ANNOTATED_GENOME_FORMATS or file.is_nucleotide_fasta()
