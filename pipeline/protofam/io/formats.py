"""Identifies file formats by content, and file types by extension."""

import re
from enum import Enum, auto
from pathlib import Path

from protofam.errors import InputError
from protofam.io.streams import decode_text


class Format(Enum):
    EMPTY = auto()
    FASTA = auto()
    PIR = auto()
    STOCKHOLM = auto()
    CLUSTAL = auto()
    GENBANK = auto()
    GENPEPT = auto()
    EMBL = auto()
    UNIPROT = auto()
    TABLE = auto()


class UnsupportedFormatError(InputError):
    """A readable file that is not in a supported sequence format."""


_COMPRESSION_EXTENSION = re.compile(r"\.(gz|bgz|bz2|xz|zst|zstd)$", re.I)
_SEQUENCE_EXTENSION = re.compile(
    r"\.(fasta|fa|faa|fas|fsa|fst|fna|ffn|cds|mfa|afa|aln|pep|aa|prot|seq|a2m|a3m|pir|sto|stk|stockholm|seed"
    r"|clustal|clw|gb|gbk|gbf|gbff|genbank|gp|gpff|embl)$",
    re.I,
)
_GENERIC_EXTENSION = re.compile(r"\.(txt|dat|tsv|csv|xlsx)$", re.I)
# Blank lines, byte order marks and FASTA comments.
_PREAMBLE = re.compile(r"(?:[\s\ufeff]+|(?!# STOCKHOLM|##gff)[#;].*)*+")
_SIGNATURES = frozendict({
    r">(P1|F1|DL|DC|RL|RC|D1|N1|N3|XX);": Format.PIR,
    r'"?>': Format.FASTA,
    r"# STOCKHOLM": Format.STOCKHOLM,
    r"CLUSTAL|(MUSCLE|PROBCONS|MSAPROBS|Kalign) .*alignment": Format.CLUSTAL,
    r"LOCUS  .*\d aa\b": Format.GENPEPT,
    r"LOCUS  ": Format.GENBANK,
    r"ID   .*\d AA\.": Format.UNIPROT,
    r"ID   .*;": Format.EMBL,
})  # fmt: skip
_UNSUPPORTED_SIGNATURES = frozendict({
    r"PK\x03\x04": "a zip archive: extract it, and give the directory",
    r"(?s).{100,257}ustar(\x00|  \x00)": "a tar archive: extract it, and give the directory",
    r"7z\udcbc|Rar!": "a 7z or RAR archive: extract it, and give the directory",
    r"\udcff\udcfe|\udcfe\udcff|\x00?>\x00": "UTF-16 text: save it as UTF-8",
    r"%PDF|.*\x00": "a binary file: give the sequences as FASTA",
    r"@": "FASTQ or SAM: assemble the reads, and give the contigs",
    r"##gff": "GFF: give the genome's proteins, GenBank file or contigs",
    r"HMMER\d": "a profile HMM: give the seed alignment",
    r"version https://git-lfs": "a Git LFS pointer: run `git lfs pull`",
    r"<": "a web page or XML: download the raw FASTA file",
    r"\{\\rtf": "rich text: save it as plain text",
})  # fmt: skip
SEQUENCE_HEADING = re.compile(r"((protein|prot|aa|amino[ _-]?acid|peptide)[ _.-]?)?(sequences?|seq)|translation", re.I)


def detect_format(head: str, path: Path) -> Format:
    """Return the format of the file at `path`, from its first block of text.

    Raises:
        UnsupportedFormatError: The message names the format if it is known, and the remedy.
    """
    if head.startswith("PK\x03\x04") and path.suffix.lower() in (".xlsx", ".xlsm"):
        return Format.TABLE
    text = strip_preamble(head)
    if not text:
        # Comments may fill the whole block.
        return Format.FASTA if head.strip("\ufeff \t\n") else Format.EMPTY
    for pattern, description in _UNSUPPORTED_SIGNATURES.items():
        if re.match(pattern, text[:1000]):
            raise UnsupportedFormatError(f"{path} is {description}")
    for pattern, file_format in _SIGNATURES.items():
        if re.match(pattern, text):
            return file_format
    first_lines = head.split("\n", 10)[:10]
    if any(SEQUENCE_HEADING.fullmatch(cell.strip('" ')) for line in first_lines for cell in _split_cells(line)):
        return Format.TABLE
    line_number = head.count("\n", 0, len(head) - len(text)) + 1
    raise UnsupportedFormatError(
        f"{path} is not in a sequence format: line {line_number} starts with {text.partition('\n')[0][:30]!r}, not "
        "with '>'. Give FASTA, GenBank, EMBL, Stockholm, Clustal, or a table with a column 'sequence'"
    )


def strip_preamble(text: str) -> str:
    """Remove the blank lines, byte order marks and comments at the start of `text`."""
    return _PREAMBLE.sub("", text, count=1)


def get_extension(path: Path) -> str:
    """Return the lower-case extension before any compression extension, such as ".faa" for "a.faa.gz"."""
    return Path(_COMPRESSION_EXTENSION.sub("", path.name)).suffix.lower()


def has_sequence_extension(path: Path) -> bool:
    """Return whether the name of `path` claims a sequence format."""
    return bool(_SEQUENCE_EXTENSION.fullmatch(get_extension(path)))


def get_base_name(path: Path) -> str:
    """Return the name of a sample or family file without its format and compression extensions."""
    name = _COMPRESSION_EXTENSION.sub("", path.name)
    base_name, count = _SEQUENCE_EXTENSION.subn("", name)
    return decode_text((base_name if count else _GENERIC_EXTENSION.sub("", name)) or path.name)


def _split_cells(line: str) -> list[str]:
    cells = re.split("[\t,;]", line)
    return cells if len(cells) > 1 else []
