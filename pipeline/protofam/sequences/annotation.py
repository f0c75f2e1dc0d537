"""Extracts proteins from Biopython records: annotated genomes, protein entries or plain sequences."""

from collections.abc import Iterable, Iterator
from typing import Any

lazy from Bio.Seq import translate
lazy from Bio.SeqRecord import SeqRecord

from protofam.errors import warn_about
from protofam.sequences.conversion import convert_records
from protofam.sequences.normalization import normalize_sequence
from protofam.sequences.records import Protein, RawRecord
from protofam.sequences.translation import BACTERIAL_CODE, normalize_dna

_PLACEHOLDERS = ("", ".", "<unknown id>", "<unknown description>", "XXX")


def convert_seq_records(
    records: Iterable[SeqRecord], source_name: str, genetic_code: int | None = None, *, allow_nucleotides: bool = True
) -> Iterator[Protein]:
    """Stream the translation of each CDS feature, and each protein record itself.

    If no record has a CDS feature, the sequences are converted like those of a FASTA file.
    """
    unannotated: list[RawRecord] = []
    pseudogenes, used_ids = [], set[str]()
    for record in records:
        features = [feature for feature in record.features if feature.type == "CDS"]
        if record.annotations.get("molecule_type") == "protein" or not features:
            unannotated.append(get_raw_record(record))
            continue
        contig = _get_record_id(record)
        for number, feature in enumerate(features, 1):
            qualifiers = {key: values[0] for key, values in feature.qualifiers.items() if values}
            # The isoforms of a eukaryotic gene share its locus tag.
            names = ("".join(qualifiers.get(key, "").split()) for key in ("locus_tag", "protein_id", "gene"))
            identifier = next((name for name in names if name and name not in used_ids), f"{contig}_{number}")
            used_ids.add(identifier)
            if "translation" not in qualifiers and qualifiers.keys() & {"pseudo", "pseudogene"}:
                pseudogenes.append(identifier)
                continue
            text = qualifiers.get("translation") or _translate_feature(record, feature, qualifiers, genetic_code)
            residues, note = normalize_sequence(text) if text else ("", "CDS without a translation or a sequence")
            coordinates = _get_coordinates(record, feature.location)
            yield Protein(identifier, residues, note, qualifiers.get("product", ""), contig, *coordinates)
    warn_about(f"{source_name}: skipped pseudogenes without a translation", pseudogenes)
    if used_ids:
        warn_about(f"{source_name}: skipped records without a CDS", (header.split()[0] for header, _ in unannotated))
    else:
        yield from convert_records(unannotated, source_name, genetic_code, allow_nucleotides=allow_nucleotides)


def get_raw_record(record: SeqRecord) -> RawRecord:
    """Return the FASTA header and the sequence text of `record`."""
    identifier = _get_record_id(record)
    description = "" if record.description in _PLACEHOLDERS else record.description
    # Biopython's FASTA parser repeats the id in the description.
    header = description if description.split()[:1] == [identifier] else f"{identifier} {description}"
    return header, str(record.seq) if record.seq is not None and record.seq.defined else ""


def _get_record_id(record: SeqRecord) -> str:
    return (record.name or "unnamed") if record.id is None or record.id in _PLACEHOLDERS else record.id


def _translate_feature(record: SeqRecord, feature: Any, qualifiers: dict[str, str], genetic_code: int | None) -> str:
    if feature.location is None or any(part.ref for part in feature.location.parts):
        return ""
    dna = normalize_dna(feature.extract(get_raw_record(record)[1]))[int(qualifiers.get("codon_start", 1)) - 1 :]
    code = genetic_code or int(qualifiers.get("transl_table", BACTERIAL_CODE))
    return str(translate(dna[: len(dna) - len(dna) % 3], code))


def _get_coordinates(record: SeqRecord, location: Any) -> tuple[int | None, int | None, str]:
    if location is None:
        return None, None, ""
    parts = location.parts[::-1] if location.strand == -1 else location.parts
    start, end = int(location.start), int(location.end)
    if len(parts) > 1 and parts[0].end == len(record) and parts[-1].start == 0:
        # GFF3 represents a feature across the origin by an end beyond the contig length.
        start, end = int(parts[0].start), int(parts[-1].end) + len(record)
    return start + 1, end, "-" if location.strand == -1 else "+"
