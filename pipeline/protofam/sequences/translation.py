"""Translates coding sequences (CDS) that are given as nucleotide records."""

import re
from collections.abc import Sequence

lazy from Bio.Data.CodonTable import unambiguous_dna_by_id
lazy from Bio.Seq import reverse_complement, translate

from protofam.sequences.normalization import normalize_sequence, remove_formatting
from protofam.sequences.records import Protein, join_notes, split_header

BACTERIAL_CODE = 11
# Table 4 (Mycoplasmatales) reads TGA as tryptophan.
MYCOPLASMA_CODE = 4

_NON_IUPAC = re.compile("[^ACGTRYKMSWBDHVN]")


def normalize_dna(text: str) -> str:
    """Return `text` as upper-case IUPAC DNA, with N for any other character."""
    return _NON_IUPAC.sub("N", remove_formatting(text).replace(".", "").replace("U", "T"))


def detect_cds_code(sequences: Sequence[str], genetic_code: int | None) -> int | None:
    """Return the translation table under which the DNA `sequences` are CDS, or None if they are contigs.

    They are CDS if at least half of their bases are in records without an in-frame internal stop codon.
    Without a `genetic_code`, table 4 is chosen if it raises that fraction by 0.2 over table 11.
    """
    total_length = sum(map(len, sequences))

    def compute_open_fraction(code: int) -> float:
        internal_stop = re.compile(f"(?:...)*?(?:{'|'.join(unambiguous_dna_by_id[code].stop_codons)})...")
        return sum(len(sequence) for sequence in sequences if not internal_stop.match(sequence)) / total_length

    code = genetic_code or BACTERIAL_CODE
    if not genetic_code and compute_open_fraction(MYCOPLASMA_CODE) >= compute_open_fraction(code) + 0.2:
        # One short record with a TGA is more likely a pseudogene or a selenoprotein.
        code = MYCOPLASMA_CODE if sum(sequence.count("TGA") > 0 for sequence in sequences) >= 2 else code
    return code if compute_open_fraction(code) >= 0.5 else None


def translate_cds(header: str, dna: str, genetic_code: int) -> Protein:
    """Translate one CDS in frame +1. A fragment without a start codon may be in another, open frame."""
    identifier, description = split_header(header)
    frame, translation = 1, _translate_frame(dna, 1, genetic_code)
    has_start_codon = dna[:3] in unambiguous_dna_by_id[genetic_code].start_codons
    if "*" in translation[:-1] and not has_start_codon:
        alternatives = ((other, _translate_frame(dna, other, genetic_code)) for other in (2, 3, -1, -2, -3))
        frame, translation = next((pair for pair in alternatives if "*" not in pair[1][:-1]), (frame, translation))
    # An alternative start codon encodes methionine; without a stop codon, the CDS may be a fragment.
    if frame == 1 and translation.endswith("*") and has_start_codon:
        translation = "M" + translation[1:]
    residues, note = normalize_sequence(translation)
    ambiguous_count = len(dna) - sum(map(dna.count, "ACGT"))
    translation_note = f"translated from DNA in frame {frame:+}"
    ambiguity_note = f"{ambiguous_count} ambiguous bases" if ambiguous_count else ""
    return Protein(identifier, residues, join_notes(translation_note, ambiguity_note, note), description)


def _translate_frame(dna: str, frame: int, genetic_code: int) -> str:
    bases = (dna if frame > 0 else reverse_complement(dna))[abs(frame) - 1 :]
    return str(translate(bases[: len(bases) - len(bases) % 3], genetic_code))
