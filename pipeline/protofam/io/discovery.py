"""Finds the sample files and the family files of directories, and names them."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from protofam.errors import InputError, collect_warnings, format_truncated_list, log
from protofam.io.formats import Format, UnsupportedFormatError, get_base_name, get_extension, has_sequence_extension
from protofam.io.sequence_reader import ANNOTATED_GENOME_FORMATS, SequenceFile
from protofam.io.streams import STANDARD_STREAM, decode_text, is_stream

# A directory with this file was written by protofam, and is not searched for samples.
OUTPUT_MARKER = ".protofam-output"

_OUTPUT_SUBDIRECTORIES = ("work", "logs", "scores", "families", "evaluation")
_ASSEMBLY_ACCESSION = re.compile(r"GC[AF]_\d{9}\.\d+")
# NCBI and Bakta append these to the name of a genome. NCBI Datasets uses them alone.
_ROLE_SUFFIX = re.compile(r"(^|[_.])(protein|(cds_from_|rna_from_)?genomic|translated_cds|cds|rna|hypotheticals)$")
_SECONDARY_ROLE = re.compile(r"(^|[_.])((cds|rna)(_from_genomic)?|translated_cds|hypotheticals)$")
_PROKKA_DEFAULT_NAME = re.compile(r"PROKKA_\d{8}")
# Files that accompany genomes, and need not be opened to be skipped.
_OTHER_EXTENSIONS = (".gff", ".gff3", ".gtf", ".json", ".jsonl", ".tsv", ".csv", ".xlsx", ".tbl", ".sqn", ".log")


class InputListing(NamedTuple):
    """Files by sample or family name, and the warnings about skipped files."""

    files: dict[str, Path]
    warnings: list[str]


class _Sample(NamedTuple):
    path: Path
    name: str


def find_samples(paths: Iterable[Path]) -> dict[str, Path]:
    """Map sample names to files, in input order, and log a warning that names each skipped file.

    A file or pipe is one sample. A directory is searched recursively, and the files of one genome give one
    sample: its GenBank or EMBL file, else its proteins, else its contigs. Samples with equal file names are
    named after their directories.

    Raises:
        InputError: A path does not exist, a directory has no sequence file, or two samples cannot be told apart.
    """
    samples: list[_Sample] = []
    for path in paths:
        if path == STANDARD_STREAM:
            samples.append(_Sample(path, "stdin"))
        elif _is_directory(path):
            directory_samples = list(_search_directory(path, set(), is_root=True))
            _check_not_empty(path, directory_samples)
            samples += directory_samples
        else:
            samples.append(_Sample(path, get_base_name(path)))
    return _assign_unique_names(samples)


def find_reference_files(path: Path, labels_path: Path | None = None) -> dict[str, Path]:
    """Map base names to the file at `path`, or to the sequence files directly in that directory.

    Raises:
        InputError: `path` does not exist or has no sequence file, or two files have the same base name.
    """
    if not _is_directory(path):
        return {get_base_name(path): path}
    files, subdirectories, skipped = _list_directory(path)
    skipped |= {directory: "subdirectory" for directory in subdirectories if not _is_output_directory(directory)}
    if labels_path:
        skipped = {file: reason for file, reason in skipped.items() if file.resolve() != labels_path.resolve()}
    _warn_about_skipped(path, skipped)
    _check_not_empty(path, files)
    named_files: dict[str, Path] = {}
    for file in files:
        if (other := named_files.setdefault(name := get_base_name(file), file)) != file:
            raise InputError(f"{other} and {file} would both be named {name}: rename or remove one")
    return named_files


def list_input_files(setting_name: str, path: Path) -> InputListing:
    """Return the files that the input setting `setting_name` stands for, and the warnings, without logging them."""
    with collect_warnings(suppress=True) as warnings:
        return InputListing(
            find_reference_files(path) if setting_name == "reference" else find_samples([path]), warnings
        )


def _is_directory(path: Path) -> bool:
    if not (is_stream(path) or path.exists()):
        raise InputError(f"{str(path)[:300]} does not exist: check the path")
    return path != STANDARD_STREAM and path.is_dir()


def _check_not_empty(directory: Path, files: list[Path] | list[_Sample]) -> None:
    if not files:
        names = format_truncated_list(sorted(entry.name for entry in directory.iterdir())) or "nothing"
        raise InputError(f"{directory} has no sequence files (it contains {names}): give FASTA, GenBank or EMBL files")


def _is_output_directory(directory: Path) -> bool:
    return (directory / OUTPUT_MARKER).exists() or any(
        (directory / "work" / name).exists() for name in ("launcher.lock", "workflow.lock")
    )


def _list_directory(directory: Path) -> tuple[list[Path], list[Path], dict[Path, str]]:
    """Return the sequence files, the subdirectories, and the reason for skipping each other entry."""
    files, subdirectories, skipped = [], [], {}
    for entry in sorted(os.scandir(directory), key=lambda entry: entry.name):
        path = directory / entry.name
        if entry.name.startswith("."):
            # macOS stores metadata as "._<name>".
            if has_sequence_extension(path) and not entry.name.startswith("._"):
                skipped[path] = "hidden file"
        elif entry.is_dir():
            subdirectories.append(path)
        elif not entry.is_file() and is_stream(path):
            skipped[path] = "not a regular file"
        elif has_sequence_extension(path) or not (reason := _get_skip_reason(path)):
            files.append(path)
        else:
            skipped[path] = reason
    return files, subdirectories, skipped


def _get_skip_reason(path: Path) -> str:
    """Decide on a file without a sequence extension by its contents. A corrupt file raises InputError."""
    if get_extension(path) in _OTHER_EXTENSIONS:
        return "not a sequence file"
    if not os.access(path, os.R_OK):
        return "not readable"
    try:
        file_format = SequenceFile(path).format
    except UnsupportedFormatError as error:
        return str(error).removeprefix(f"{path} is ").partition(". Give")[0]
    return "not a sequence file" if file_format in (Format.EMPTY, Format.TABLE) else ""


def _warn_about_skipped(directory: Path, skipped: dict[Path, str]) -> None:
    names_by_reason = defaultdict(list)
    for path, reason in skipped.items():
        names_by_reason[reason].append(path.name)
    if skipped:
        listing = "; ".join(f"{', '.join(names)} ({reason})" for reason, names in names_by_reason.items())
        log.warning(decode_text(f"{directory}: skipped {listing}"))


def _search_directory(directory: Path, visited: set[Path], is_root: bool = False) -> Iterator[_Sample]:
    visited.add(directory.resolve())
    files, subdirectories, skipped = _list_directory(directory)
    if _is_output_directory(directory):  # The user named it, so its top level may contain samples.
        subdirectories = [path for path in subdirectories if path.name not in _OUTPUT_SUBDIRECTORIES]
    directory_name = _get_directory_names(directory)[-1]
    is_assembly = bool(_ASSEMBLY_ACCESSION.match(directory_name))
    genomes = defaultdict(list)
    for file in files:
        genomes["" if is_assembly else _ROLE_SUFFIX.sub("", get_base_name(file))].append(file)
    samples = []
    for genome_name, genome_files in genomes.items():
        selected = _select_preferred_files(genome_files)
        skipped |= {file: f"{selected[0].name} is used" for file in genome_files if file not in selected}
        if len(selected) > 1 or (is_root and len(genome_files) == 1 and not is_assembly):
            samples += [_Sample(file, get_base_name(file)) for file in selected]
        elif not genome_name or (len(genomes) == 1 and not is_root and _PROKKA_DEFAULT_NAME.fullmatch(genome_name)):
            samples.append(_Sample(selected[0], directory_name))
        else:
            samples.append(_Sample(selected[0], genome_name))
    _warn_about_skipped(directory, skipped)
    yield from sorted(samples)
    for path in subdirectories:
        if path.resolve() in visited:
            _warn_about_skipped(directory, {path: "link to a directory that is already included"})
        elif _is_output_directory(path):
            log.info(decode_text(f"{path} is an output directory of protofam, and is not searched"))
        else:
            yield from _search_directory(path, visited)


def _select_preferred_files(files: list[Path]) -> list[Path]:
    """Return the best form of a genome. Equally good files with different names are different samples."""
    if len(files) == 1:
        return files
    ranks = {file: _rank_file(file) for file in files}
    return [file for file in files if ranks[file] == min(ranks.values())]


def _rank_file(path: Path) -> tuple[int, bool, bool]:
    file = SequenceFile(path)
    if file.format in ANNOTATED_GENOME_FORMATS:
        kind = 0
    elif file.format is Format.EMPTY:
        kind = 3
    else:
        kind = 2 if get_extension(path) in (".fna", ".ffn") or file.is_nucleotide_fasta() else 1
    is_subset = bool(_SECONDARY_ROLE.search(get_base_name(path))) or get_extension(path) in (".ffn", ".cds")
    # Bakta writes both GenBank and EMBL, Prokka both .fna and .fsa, and NCBI both protein FASTA and GenPept.
    return kind, is_subset, file.format in (Format.EMBL, Format.GENPEPT) or get_extension(path) in (".fsa", ".gbf")


def _get_directory_names(directory: Path) -> list[str]:
    # Path.resolve would replace the user's names by those of symbolic link targets.
    return [decode_text(name) for name in Path(os.path.abspath(directory)).parts[1:]] or ["root"]  # noqa: PTH100


def _assign_unique_names(samples: list[_Sample]) -> dict[str, Path]:
    """Replace a repeated name by the directory name, then by ever more of the path."""
    names = [sample.name for sample in samples]
    directory_counts = Counter(sample.path.parent for sample in samples)
    depth = 0
    while repeated := {name for name, count in Counter(names).items() if count > 1}:
        depth += 1
        previous_names = names.copy()
        for index, (path, name) in enumerate(samples):
            if names[index] in repeated:
                parts = _get_directory_names(path.parent)[-depth:]
                names[index] = "_".join(parts if directory_counts[path.parent] == 1 else [*parts, name])
        if names == previous_names and depth > 1:
            first, second, *_ = (sample for sample, name in zip(samples, names, strict=True) if name == min(repeated))
            raise InputError(
                f"{first.path} and {second.path} would both be named {first.name}: rename or omit one. "
                "If they are forms of one genome, give their directory"
            )
    return {name: sample.path for name, sample in zip(names, samples, strict=True)}
