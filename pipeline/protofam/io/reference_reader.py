"""Reads the reference: proteins, and their families from a table, the headers, or the file names."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice, repeat
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from protofam.errors import InputError, format_truncated_list, warn_about
from protofam.io.discovery import find_reference_files
from protofam.io.formats import Format
from protofam.io.in_memory import (
    LabelSource,
    SequenceSource,
    convert_labels,
    convert_sequences,
    is_data_frame,
    resolve_source,
)
from protofam.io.label_reader import join_labels, read_labels, remove_missing_labels
from protofam.io.sequence_reader import SequenceFile
from protofam.io.sequence_table import (
    SequenceTable,
    get_table_families,
    get_table_records,
    parse_sequence_table,
    read_sequence_table,
)
from protofam.io.table_reader import convert_data_frame
from protofam.sequences.conversion import convert_records
from protofam.sequences.identifiers import IdentifierIndex
from protofam.sequences.records import Protein
from protofam.sequences.reference import MAX_REFERENCES, Reference, build_reference
from protofam.settings import ReferenceConfig
lazy from protofam.io.biopython_reader import read_stockholm

type _LabelledProtein = tuple[Protein, str]


class _Part(NamedTuple):
    """The proteins of one file, alignment or object, and the family that its name gives, or ""."""

    name: str
    proteins: list[Protein]
    family: str = ""
    table: SequenceTable | None = None


def read_reference(
    source: SequenceSource, labels: LabelSource | None = None, config: ReferenceConfig | None = None
) -> Reference:
    """Read a reference from a file, a directory or an in-memory object.

    The families come from `labels`, `config.label_pattern` or `config.family_name`. Without these, they are
    a table's family column, the names of Stockholm alignments, or the file names of a directory. Warnings
    name the records and labels that are excluded. The paths in `config` are not used.

    Raises:
        InputError: An input is unreadable or ambiguous, labels are missing, or a size limit is exceeded.
    """
    config = config or ReferenceConfig()
    paths, objects = resolve_source(source)
    labels_path = Path(labels) if isinstance(labels, str | PathLike) else None
    if labels_path and [labels_path.resolve()] == [path.resolve() for path in paths]:
        labels = None  # One file has both the sequences and the families.
    settings = {"labels": labels, "label_pattern": config.label_pattern, "family_name": config.family_name}
    if len(given := [key for key, value in settings.items() if value is not None]) > 1:
        raise InputError(f"{' and '.join(given)} each define the families: give only one")
    pattern = None if config.label_pattern is None else compile_label_pattern(config.label_pattern)
    table_id_column = config.id_column if labels is None else None
    parts = _check_size(
        _read_files(paths, labels_path, table_id_column) if paths else [_convert(objects, table_id_column)]
    )
    if not any(part.proteins for part in parts):
        raise InputError(f"{format_truncated_list(paths) or 'reference'} has no sequences: give labelled proteins")
    warn_about("empty reference files", (part.name for part in parts if not part.proteins))
    if labels is not None:
        return build_reference(_apply_labels(parts, labels_path or labels, config))
    if (config.id_column or config.family_column) and not any(part.table for part in parts):
        raise InputError("id_column and family_column name columns of a table: give labels too")
    proteins = (protein for part in parts for protein in part.proteins)
    if pattern:
        return build_reference(_apply_pattern(list(proteins), pattern))
    if config.family_name is not None:
        if not config.family_name.strip():
            raise InputError("family_name must not be empty")
        return build_reference(zip(proteins, repeat(config.family_name.strip())))
    return build_reference(pair for part in parts for pair in _get_own_labels(part, config))


def compile_label_pattern(label_pattern: str) -> re.Pattern[str]:
    """Compile `label_pattern`, or raise InputError if it is invalid or has no group."""
    try:
        pattern = re.compile(label_pattern)
    except re.PatternError as error:
        raise InputError(f"label_pattern '{label_pattern}' is not a regular expression: {error}") from error
    if not pattern.groups:
        raise InputError(f"label_pattern '{label_pattern}' has no group: put the family in parentheses")
    return pattern


def _read_files(paths: list[Path], labels_path: Path | None, id_column: str | None) -> Iterator[_Part]:
    for path in paths:
        for base_name, file_path in find_reference_files(path, labels_path).items():
            file, name = SequenceFile(file_path), str(file_path)
            family = base_name if file_path != path or len(paths) > 1 else ""
            if file.format is Format.TABLE:
                yield _convert_table(read_sequence_table(file.blocks, file_path), id_column)
            elif file.format is Format.STOCKHOLM:
                alignments = list(read_stockholm(file.blocks, file_path))
                for alignment_name, rows in alignments:
                    proteins = list(convert_records(rows, name, allow_nucleotides=False, is_aligned=True))
                    yield _Part(name, proteins, family if family and len(alignments) == 1 else alignment_name or family)
            else:
                proteins = list(islice(file.read_proteins(allow_nucleotides=False), MAX_REFERENCES + 1))
                yield _Part(name, proteins, family)


def _convert(objects: Any, id_column: str | None) -> _Part:
    if is_data_frame(objects):
        return _convert_table(parse_sequence_table(convert_data_frame(objects, "reference")), id_column)
    return _Part("reference", list(convert_sequences(objects, "reference", allow_nucleotides=False)))


def _convert_table(table: SequenceTable, id_column: str | None) -> _Part:
    proteins = convert_records(get_table_records(table, id_column), table.name, allow_nucleotides=False)
    return _Part(table.name, list(proteins), table=table)


def _check_size(parts: Iterable[_Part]) -> list[_Part]:
    checked_parts, protein_count = [], 0
    for part in parts:
        checked_parts.append(part)
        if (protein_count := protein_count + len(part.proteins)) > MAX_REFERENCES:
            raise InputError(
                f"{part.name}: the reference exceeds the maximum of {MAX_REFERENCES:,} proteins; cluster it"
            )
    return checked_parts


def _get_own_labels(part: _Part, config: ReferenceConfig) -> Iterable[_LabelledProtein]:
    if part.table:
        families = get_table_families(part.table, config.id_column, config.family_column)
        return _exclude_unlabelled(list(zip(part.proteins, families, strict=True)), part.name)
    if not part.family:
        raise InputError(
            f"{part.name} needs labels: give labels (a table of id and family), label_pattern (if the headers "
            "contain the family), family_name (for a single family), or a directory with one file per family"
        )
    return zip(part.proteins, repeat(part.family))


def _apply_pattern(proteins: list[Protein], pattern: re.Pattern[str]) -> list[_LabelledProtein]:
    headers = [f"{protein.id} {protein.description}".rstrip() for protein in proteins]
    matches = [pattern.search(header) or pattern.search(f">{header}") for header in headers]
    if not any(matches):
        raise InputError(f"label_pattern '{pattern.pattern}' matches no header; the first is {headers[0]!r}")
    families = ((match[1] or "").strip() if match else "" for match in matches)
    return _exclude_unlabelled(list(zip(proteins, families, strict=True)), "label_pattern")


def _exclude_unlabelled(pairs: list[_LabelledProtein], source_name: str) -> list[_LabelledProtein]:
    labelled = remove_missing_labels(pairs, source_name)
    families = {family for _, family in labelled}
    unlabelled_ids = (protein.id for protein, family in pairs if family not in families)
    warn_about(f"excluded sequences without a label from {source_name}", unlabelled_ids)
    return labelled


def _apply_labels(parts: list[_Part], labels: Any, config: ReferenceConfig) -> Iterator[_LabelledProtein]:
    proteins: dict[str, Protein] = {}
    conflicts: dict[str, None] = {}
    for part in parts:
        for protein in part.proteins:
            if proteins.setdefault(protein.id, protein).residues != protein.residues:
                conflicts[protein.id] = None
    if conflicts:
        files = [part.name for part in parts if any(protein.id in conflicts for protein in part.proteins)]
        raise InputError(
            f"{format_truncated_list(dict.fromkeys(files))}: the ids {format_truncated_list(conflicts, 20)} each have "
            "different sequences, so their labels are ambiguous; make the ids unique"
        )
    if isinstance(labels, Path):
        name, joined = str(labels), read_labels(labels, proteins, config.id_column, config.family_column)
    else:
        table, index = convert_labels(labels), IdentifierIndex(proteins)
        name, joined = table.name, join_labels([table], index, config.id_column, config.family_column)
    labelled_ids = {identifier for identifier, _ in joined.pairs}
    warn_about(f"labels in {name} without a sequence", joined.unmatched_cells)
    warn_about(f"excluded sequences without a label in {name}", (key for key in proteins if key not in labelled_ids))
    return ((proteins[identifier], family) for identifier, family in joined.pairs)
