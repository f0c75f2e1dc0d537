"""Writes domains as GFF3 (specification 1.26)."""

import re
from itertools import islice
from pathlib import Path
from urllib.parse import quote

from protofam.errors import InputError
from protofam.io.atomic import is_output_stream, open_atomic
from protofam.io.tsv import read_records

_HEADER = "##gff-version 3\n"
_SEQID_SAFE = ".:^*$@!+_?-|"
# The specification forbids escaping any other character of an attribute.
_ATTRIBUTE_RESERVED = re.compile(r"[\x00-\x1f\x7f%;=&,]")
_ATTRIBUTE_COLUMNS = frozendict(
    Name="family", sample="sample", probability="probability", nearest_reference="nearest_reference"
)
# The start of an earlier output, by file extension.
_OUTPUT_SIGNATURES = frozendict({
    ".tsv": r"sample\tid\tfamily\tstart\tend\t",
    ".gff3": _HEADER + r"($|[^\t]*\tprotofam\t)",
})  # fmt: skip


def resolve_domain_paths(path: Path) -> tuple[Path, Path | None]:
    """Return the paths of the domain table and of the GFF3 file, of which `path` is one. A stream gets no GFF3.

    Raises:
        InputError: If the other path, which the user did not name, is a file that protofam did not write.
    """
    if is_output_stream(path) or path.is_dir():
        return path, None
    is_gff3 = path.suffix == ".gff3"
    derived_path = path.with_suffix(".tsv" if is_gff3 else ".gff3")
    if derived_path.resolve().is_file():
        with derived_path.resolve().open(encoding="utf-8", errors="replace") as handle:
            if not re.match(_OUTPUT_SIGNATURES[derived_path.suffix], "".join(islice(handle, 2))):
                raise InputError(
                    f"--domains {path} also writes {derived_path}, which has other contents: choose another name"
                )
    return (derived_path, path) if is_gff3 else (path, derived_path)


def write_gff3(path: Path, domains_path: Path) -> None:
    """Convert domains.tsv to one feature per row, with the E-value as its score.

    The domain of a gene is located on its contig, and any other domain on its protein. A seqid that occurs
    in several samples gets the prefix "<sample>:".
    """
    first_samples: dict[str, str] = {}
    shared_seqids = set()
    for domain in read_records(domains_path):
        if first_samples.setdefault(seqid := _get_seqid(domain), domain["sample"]) != domain["sample"]:
            shared_seqids.add(seqid)
    with open_atomic(path) as handle:
        handle.write(_HEADER)
        for number, domain in enumerate(read_records(domains_path), 1):
            seqid = _get_seqid(domain)
            seqid = quote(f"{domain['sample']}:{seqid}" if seqid in shared_seqids else seqid, _SEQID_SAFE) or "."
            attributes = {"ID": f"domain{number}"} | {tag: domain[name] for tag, name in _ATTRIBUTE_COLUMNS.items()}
            start, end, strand = domain["start"], domain["end"], "."
            if domain["contig_start"]:
                attributes |= {"protein": domain["id"], "residues": f"{start}-{end}"}
                start, end, strand = domain["contig_start"], domain["contig_end"], domain["strand"]
            text = ";".join(f"{tag}={_escape_attribute(value)}" for tag, value in attributes.items() if value)
            columns = [seqid, "protofam", "polypeptide_domain", start, end, domain["evalue"], strand, ".", text]
            handle.write("\t".join(columns) + "\n")


def _get_seqid(domain: dict[str, str]) -> str:
    return domain["contig"] if domain["contig_start"] else domain["id"]


def _escape_attribute(value: str) -> str:
    return _ATTRIBUTE_RESERVED.sub(lambda match: f"%{ord(match[0]):02X}", value)
