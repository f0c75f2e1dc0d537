"""Converts sequence text to residues that can be aligned, and distinguishes proteins from nucleotides."""

import re

from protofam.sequences.alphabet import ALPHABET
from protofam.sequences.records import Protein, split_header

MAX_RESIDUES = 200_000

_ALPHABET_BYTES = ALPHABET.encode()
_SUBSTITUTIONS = frozendict({"U": "C", "O": "K", "J": "L", "*": "X", ".": "X"})
_FORMATTING = re.compile(r"[\s\d~\-\ufeff\x1a]+")
_INVALID_CHARACTER = re.compile(f"[^{ALPHABET}]")
# No IUPAC nucleotide code is one of these letters.
_AMINO_ACID_ONLY = re.compile("[EFILPQ]")
_GAP_EVIDENCE = re.compile(r"[-~]|^\s*\.|\.\.\.")
_PLACEHOLDER = re.compile(
    r"\W*(na|nan|null|none|missing|unknown|deleted|obsolete|error)\W*$|.*(sequence|available|not\s*found)", re.I
)
# A capitalised sentence, or words with a letter that is rare in proteins. Databases print groups of ten residues.
_PROSE_LINE = re.compile(
    r"^[A-Z][a-z]{2,}( [a-z]{2,}){2,}\.?$|^(?![ \d]*[A-Za-z]{10}\s)(?=.*[Ooju])[ \t]*[A-Za-z]{2,}[,:]? [A-Za-z]{2,}.*",
    re.M,
)
_THREE_LETTER_CODES = re.compile(
    r"\s*((Ala|Arg|Asn|Asp|Cys|Gln|Glu|Gly|His|Ile|Leu|Lys|Met|Phe|Pro|Ser|Thr|Trp|Tyr|Val)[ -]?){4}"
)
_MIN_NUCLEOTIDE_LENGTH = 30
_NUCLEOTIDE_SAMPLE_LENGTH = 10_000


def normalize_protein(header: str, text: str, is_aligned: bool = False) -> Protein:
    """Build the record for a FASTA `header` and its sequence `text`; see `normalize_sequence`."""
    identifier, description = split_header(header)
    residues, note = normalize_sequence(text, is_aligned)
    return Protein._make((identifier, residues, note, description, "", None, None, ""))


def normalize_sequence(text: str, is_aligned: bool = False) -> tuple[str, str]:
    """Return the residues of `text` and a note on any substitution, or "" and the reason why it is invalid.

    Args:
        text: The sequence, possibly with white space, digits, lower case, gaps and stop codons.
        is_aligned: Whether "." is known to be a gap. Otherwise it is a stop codon, as gffread writes it,
            unless `text` has other signs of an alignment.
    """
    residues = text.replace("\n", "").rstrip("*")
    if (
        residues.isascii()
        and not residues.encode().translate(None, _ALPHABET_BYTES)
        and _AMINO_ACID_ONLY.search(residues)
        and len(residues) <= MAX_RESIDUES
        and (len(residues) > 20 or not _PLACEHOLDER.match(residues))
    ):
        return residues, ""
    if problem := find_non_sequence_text(text):
        return "", problem
    # A2M alignments have lower-case insertions, and pad them with dots.
    if "." in text and (is_aligned or _GAP_EVIDENCE.search(text) or not (text.isupper() or text.islower())):
        text = text.replace(".", "")
    return _validate_residues(remove_formatting(text).rstrip("*."))


def remove_formatting(text: str) -> str:
    """Return `text` in upper case, without white space, digits and the gap characters "-" and "~"."""
    letters = text.replace("\n", "")
    if not letters.isalpha():
        letters = _FORMATTING.sub("", letters)
    # str.upper would turn some non-ASCII letters into valid residues, such as "ß" into "SS".
    return letters.upper() if letters.isascii() else "".join(c.upper() if c.isascii() else c for c in letters)


def find_non_sequence_text(text: str) -> str:
    """Return a note if `text` has a placeholder, prose or three-letter codes in place of residues; else ""."""
    if len(text) < 100 and _PLACEHOLDER.match(text.strip()):
        return f"the text {text.strip()!r} is not a sequence"
    if _THREE_LETTER_CODES.match(text):
        return "three-letter amino acid codes; convert them to one-letter codes"
    if " " in text and (prose := _PROSE_LINE.search(text)):
        return f"the text {prose[0].strip()[:50]!r} is not a sequence"
    return ""


def is_nucleotide(text: str) -> bool:
    """Return whether `text` is DNA or RNA, with up to a quarter of IUPAC ambiguity codes.

    Short peptides and repeats such as (GA)n also consist of A, C, G and T, so the test requires a minimum
    length, and three of the four bases.
    """
    sample = text[:_NUCLEOTIDE_SAMPLE_LENGTH]
    if sample.count("L") + sample.count("E") > 0.02 * len(sample):
        return False
    letters = remove_formatting(sample).replace("U", "T")
    base_counts = sorted(letters.count(base) for base in "ACGT")
    known_length = len(letters) - letters.count("N") - letters.count("X")
    min_base_fraction = 0.95 if _AMINO_ACID_ONLY.search(letters) else 0.75
    return (
        known_length >= _MIN_NUCLEOTIDE_LENGTH
        and sum(base_counts) >= min_base_fraction * known_length
        and base_counts[1] >= 0.03 * known_length
    )


def _validate_residues(letters: str) -> tuple[str, str]:
    if is_nucleotide(letters):
        return "", "nucleotide sequence among proteins"
    residues, notes = letters, []
    for letter, substitute in _SUBSTITUTIONS.items():
        if letter in residues:
            residues = residues.replace(letter, substitute)
            notes.append(f"{letter if letter.isalpha() else f'internal stop codon {letter}'} read as {substitute}")
    if invalid := _INVALID_CHARACTER.search(residues):
        return "", f"character {invalid[0]!r} at residue {invalid.end()} is not an amino acid"
    if not residues:
        return "", "empty sequence"
    if not residues.strip("X"):
        return "", "only unknown residues (X)"
    if len(residues) > MAX_RESIDUES:
        return "", f"length exceeds the maximum of {MAX_RESIDUES:,} residues"
    if len(letters) >= 8 and not letters.strip("ACGTUN"):
        notes.append("possibly a nucleotide sequence")
    return residues, "; ".join(notes)
