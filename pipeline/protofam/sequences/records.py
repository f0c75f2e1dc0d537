"""The protein record."""

from typing import NamedTuple

# A FASTA header without ">", and the sequence text before normalisation.
type RawRecord = tuple[str, str]


class Protein(NamedTuple):
    """One record of a sequence file, or one gene of a genome.

    Attributes:
        id: The first word of the header.
        residues: The normalised sequence; empty if the record is invalid.
        note: What normalisation changed, or why the record is invalid.
        description: The rest of the header, or the gene's product.
        contig: The gene's contig; empty unless the protein comes from a genome.
        start: The gene's first base on the contig, 1-based.
        end: The gene's last base, inclusive. It exceeds the contig length if the gene spans the origin.
        strand: "+" or "-" for a gene; otherwise empty.
    """

    id: str
    residues: str
    note: str = ""
    description: str = ""
    contig: str = ""
    start: int | None = None
    end: int | None = None
    strand: str = ""


def split_header(header: str) -> tuple[str, str]:
    """Return the id and the description of a FASTA header."""
    words = header.split(None, 1)
    return (words[0], words[1].rstrip()) if len(words) == 2 else (header.strip(), "")


def join_notes(*notes: str) -> str:
    """Join the non-empty `notes` as in the `note` column."""
    return "; ".join(filter(None, notes))
