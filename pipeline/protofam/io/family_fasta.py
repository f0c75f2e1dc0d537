"""Writes a directory with one FASTA file per family.

A hidden manifest records the files and their checksums. Only a file that matches it is ever replaced or deleted.
"""

import hashlib
import ntpath
import re
import shutil
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

from protofam.errors import InputError, format_truncated_list, log
from protofam.io.checksums import compute_file_checksum
from protofam.io.discovery import OUTPUT_MARKER
from protofam.io.tsv import read_records, write_table
from protofam.sequences.queries import Query

MANIFEST_NAME = ".protofam-manifest.tsv"
MAX_BUFFERED_CHARACTERS = 32_000_000
_MANIFEST_COLUMNS = ("family", "file", "sha256")
_STAGING_PREFIX = ".protofam-staging-"
_MAX_STEM_BYTES = 150
# Also a leading character that would hide the file, or make it an option.
_UNSAFE_IN_FILE_NAME = re.compile(r"^[.\- ]|[^\w .,+=@()'-]")
# Newick reserves ()[]:;,' and white space, and tree tools rename most other punctuation.
_UNSAFE_IN_SAMPLE = re.compile(r"[^\w.-]")
_UNSAFE_IN_ID = re.compile(r"[^\w.|-]")


def write_family_fasta(directory: Path, calls: Iterable[tuple[str, Query]]) -> dict[str, Path]:
    """Write `<family>.faa` for each family, and delete the unmodified files of earlier runs.

    Args:
        calls: Pairs of family and query. The queries of a sample are consecutive.

    Returns:
        The paths by family name.

    Raises:
        InputError: If another file has the name of an output. The directory is then unchanged.
    """
    directory.mkdir(parents=True, exist_ok=True)
    if not any(directory.iterdir()):  # Keeps a recursive search for samples out of a directory of our own.
        (directory / OUTPUT_MARKER).touch()
    for abandoned_directory in directory.glob(f"{_STAGING_PREFIX}*"):
        shutil.rmtree(abandoned_directory)
    with TemporaryDirectory(prefix=_STAGING_PREFIX, dir=directory) as staging_directory:
        staged_paths = _stage_records(Path(staging_directory), _format_records(calls))
        file_names = choose_file_names(staged_paths)
        _install_files(directory, [(family, file_names[family], path) for family, path in staged_paths.items()])
    return {family: directory / name for family, name in sorted(file_names.items())}


def choose_file_names(families: Collection[str]) -> dict[str, str]:
    """Map each family to a portable file name.

    Unsafe characters become "_". A name that is too long, or that equals another on a case-insensitive file system,
    gains "~" and a hash of the family.
    """
    stems = {family: _UNSAFE_IN_FILE_NAME.sub("_", family) for family in families}
    stems = {family: "_" * ntpath.isreserved(f"{stem}.faa") + stem for family, stem in stems.items()}
    folded_stems = {family: unicodedata.normalize("NFKC", stem).casefold() for family, stem in stems.items()}
    stem_counts = Counter(folded_stems.values())
    for family, stem in stems.items():
        if stem_counts[folded_stems[family]] > 1 or len(stem.encode()) > _MAX_STEM_BYTES:
            prefix = stem.encode()[:_MAX_STEM_BYTES].decode(errors="ignore")
            stems[family] = f"{prefix}~{hashlib.sha256(family.encode()).hexdigest()[:12]}"
    return {family: f"{stem}.faa" for family, stem in stems.items()}


def list_generated_files(directory: Path) -> list[Path]:
    """Return the files that the manifest lists, and that have not been modified."""
    return [directory / name for _, name, _ in _read_unmodified_entries(directory)]


def remove_generated_files(directory: Path) -> None:
    """Delete the unmodified files that the manifest lists, and then the manifest."""
    for path in [*list_generated_files(directory), directory / MANIFEST_NAME]:
        path.unlink(missing_ok=True)


def _make_unique(name: str, last_numbers: dict[str, int]) -> str:
    """Append "_2", "_3", ... to a name that is a key of `last_numbers`, and register the result there."""
    unique_name = name
    while unique_name in last_numbers:
        last_numbers[name] += 1
        unique_name = f"{name}_{last_numbers[name]}"
    last_numbers[unique_name] = 1
    return unique_name


def _format_records(calls: Iterable[tuple[str, Query]]) -> Iterator[tuple[str, str]]:
    """Yield (family, FASTA record), with the id `sample|id`. It is unique across all families."""
    used_prefixes: dict[str, int] = {}
    for sample, sample_calls in groupby(calls, key=lambda call: call[1].sample):
        prefix = _make_unique(_UNSAFE_IN_SAMPLE.sub("_", sample), used_prefixes)
        used_ids: dict[str, int] = {}
        for family, query in sample_calls:
            yield family, f">{prefix}|{_make_unique(_UNSAFE_IN_ID.sub('_', query.id), used_ids)}\n{query.residues}\n"


def _stage_records(staging_directory: Path, records: Iterable[tuple[str, str]]) -> dict[str, Path]:
    """Append the records to one file per family, with a bounded buffer and one open file at a time."""
    staged_paths: dict[str, Path] = {}
    buffers: dict[str, list[str]] = defaultdict(list)

    def flush_buffers() -> None:
        for family, texts in buffers.items():
            path = staged_paths.setdefault(family, staging_directory / str(len(staged_paths)))
            with path.open("a", encoding="utf-8", newline="") as handle:
                handle.writelines(texts)
        buffers.clear()

    buffered_size = 0
    for family, text in records:
        buffers[family].append(text)
        buffered_size += len(text)
        if buffered_size > MAX_BUFFERED_CHARACTERS:
            flush_buffers()
            buffered_size = 0
    flush_buffers()
    return staged_paths


def _compute_checksum(path: Path) -> str | None:
    """Return None for a link, a directory or a missing file."""
    return compute_file_checksum(path) if path.is_file(follow_symlinks=False) else None


def _read_unmodified_entries(directory: Path) -> list[tuple[str, ...]]:
    if not (directory / MANIFEST_NAME).exists():
        return []
    # Comparing with the listing excludes an entry that points outside the directory.
    names = {path.name for path in directory.iterdir()}
    return [
        tuple(entry[column] for column in _MANIFEST_COLUMNS)
        for entry in read_records(directory / MANIFEST_NAME)
        if entry["file"] in names and _compute_checksum(directory / entry["file"]) == entry["sha256"]
    ]


def _install_files(directory: Path, staged_files: list[tuple[str, str, Path]]) -> None:
    """Replace the files of the previous run by `staged_files`, given as (family, file name, staged path)."""
    old_entries = _read_unmodified_entries(directory)
    new_entries = sorted((family, name, compute_file_checksum(path)) for family, name, path in staged_files)
    old_paths = [directory / name for _, name, _ in old_entries]
    # Inodes, since a case-insensitive file system finds an old file under a new spelling.
    old_inodes = {path.stat().st_ino for path in old_paths}
    targets = (directory / name for _, name, _ in new_entries)
    if conflicts := [
        path.name for path in targets if path.exists(follow_symlinks=False) and path.lstat().st_ino not in old_inodes
    ]:
        raise InputError(
            f"{directory} contains {format_truncated_list(conflicts)}, which protofam did not write or which changed "
            "since: move these files, or choose another output directory"
        )
    # An interruption must leave every generated file listed.
    write_table(directory / MANIFEST_NAME, _MANIFEST_COLUMNS, [*old_entries, *new_entries])
    for path in old_paths:
        path.unlink(missing_ok=True)
    other_names = sorted(path.name for path in directory.glob("*.faa"))
    for _, name, staged_path in staged_files:
        staged_path.replace(directory / name)
    write_table(directory / MANIFEST_NAME, _MANIFEST_COLUMNS, new_entries)
    if other_names:
        log.warning(f"{directory} also contains files that are not from this run: {format_truncated_list(other_names)}")
