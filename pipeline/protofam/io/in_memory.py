"""Converts the library's in-memory inputs. They pass through the same validation as files."""

from collections.abc import Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

lazy import pandas as pd
lazy from Bio.Seq import MutableSeq, Seq
lazy from Bio.SeqRecord import SeqRecord

from protofam.errors import InputError
from protofam.sequences.conversion import convert_records
from protofam.sequences.records import Protein, RawRecord, split_header
lazy from protofam.io.sequence_table import get_table_records, parse_sequence_table
lazy from protofam.io.table_reader import Table, convert_data_frame, format_cell
lazy from protofam.sequences.annotation import convert_seq_records, get_raw_record

type PathSource = str | PathLike[str]
# Paths; sequences by id (str, Seq or SeqRecord values); SeqRecords; or a table with a column "sequence".
type SequenceSource = (
    PathSource
    | Iterable[PathSource]
    | Mapping[Any, Any]
    | SeqRecord
    | Iterable[SeqRecord]
    | pd.Series[Any]
    | pd.DataFrame
)
# A path; families by id; or a table of ids and families.
type LabelSource = PathSource | Mapping[Any, Any] | pd.Series[Any] | pd.DataFrame


def resolve_source(source: SequenceSource) -> tuple[list[Path], Any]:
    """Return the paths that `source` names and None, or no paths and the in-memory object."""
    if isinstance(source, str | PathLike):
        return [Path(source)], None
    if hasattr(source, "items"):
        return [], source
    if hasattr(source, "seq"):
        return [], [source]
    if not isinstance(source, Iterable):
        raise InputError(f"sequences must be paths, a mapping, SeqRecords or a DataFrame; got {type(source).__name__}")
    items: list[Any] = list(source)
    if items and all(isinstance(item, str | PathLike) for item in items):
        return list(map(Path, items)), None
    return [], items


def is_data_frame(source: object) -> bool:
    """Test the type without importing pandas for other inputs."""
    return hasattr(source, "columns") and isinstance(source, pd.DataFrame)


def convert_sequences(
    source: Any, name: str, genetic_code: int | None = None, *, allow_nucleotides: bool = True
) -> Iterator[Protein]:
    """Stream the proteins of an in-memory object from `resolve_source`; see `convert_records`."""
    if is_data_frame(source):
        records = get_table_records(parse_sequence_table(convert_data_frame(source, name)))
    elif hasattr(source, "items"):
        records = (_convert_item(key, value, name) for key, value in source.items())
    elif all(isinstance(item, SeqRecord) for item in source):
        return convert_seq_records(source, name, genetic_code, allow_nucleotides=allow_nucleotides)
    else:
        type_names = ", ".join(sorted({type(item).__name__ for item in source}))
        raise InputError(f"{name} must contain only paths or only SeqRecords; got {type_names}")
    return convert_records(records, name, genetic_code, allow_nucleotides=allow_nucleotides)


def convert_labels(labels: Any) -> Table:
    """Convert a DataFrame, or families by id, to a table. An id may have a list of families."""
    if is_data_frame(labels):
        return convert_data_frame(labels, "labels")
    if not hasattr(labels, "items"):
        raise InputError(
            f"labels must be a path, a mapping from id to family or a DataFrame; got {type(labels).__name__}"
        )
    rows = [["id", "family"]]
    for key, value in labels.items():
        families = value if isinstance(value, list | tuple | set) else [value]
        rows += [[format_cell(key).strip(), format_cell(family).strip()] for family in families]
    return Table("labels", rows, list(range(len(rows))))


def _convert_item(key: object, value: object, name: str) -> RawRecord:
    if isinstance(value, str):
        return str(key), value
    if isinstance(value, SeqRecord):
        header, text = get_raw_record(value)
        return f"{key} {split_header(header)[1]}", text
    if isinstance(value, Seq | MutableSeq | bytes):
        return str(key), format_cell(value)
    if pd.isna(value) is True:
        return str(key), ""
    raise InputError(f"{name}[{key!r}] must be a str, Seq or SeqRecord; got {type(value).__name__}")
