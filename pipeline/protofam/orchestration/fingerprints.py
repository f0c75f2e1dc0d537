"""Fingerprint files, which make Snakemake rerun a stage when its code, settings or input contents change.

Unlike modification times and Snakemake's metadata, they are stored with the results. They also record the input
checksums for provenance.json.
"""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from protofam.errors import InputError, collect_warnings, format_truncated_list
from protofam.io.atomic import open_atomic
from protofam.io.family_fasta import MANIFEST_NAME, remove_generated_files
from protofam.orchestration.config import RESULT_NAMES
from protofam.orchestration.inputs import get_input_checksums, get_input_listing
from protofam.orchestration.locks import lock_output_directory
from protofam.settings import Config, Stage
from protofam.steps.provenance import compute_code_checksum

# Checksums by setting name and file.
type InputChecksums = dict[str, dict[str, str]]


def compute_fingerprint(stage: Stage, config: Config) -> str:
    """Hash the code, the settings of `stage`, and the contents, sample names and skipped files of its inputs.

    Raises:
        InputError: If the stage's main input is not set.
    """
    if stage is Stage.PREDICT and not config.workflow.queries:
        raise InputError("queries is not set: give a proteome or genome file, or a directory of them")
    if stage is Stage.EVALUATE and not config.reference.reference:
        raise InputError("reference is not set: an evaluation cannot use a model instead")
    listings = [get_input_listing(name, path) for name, path in config.get_input_paths(stage).items()]
    names = [(list(listing.files), listing.warnings) for listing in listings]
    content = [compute_code_checksum(), config.get_parameters(stage), get_input_checksums(stage, config), names]
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:16]


def get_fingerprint_path(stage: Stage, config: Config) -> Path:
    assert config.execution.outdir and stage.name
    return config.execution.outdir / "work" / "fingerprints" / stage.name.lower()


def update_fingerprint_file(stage: Stage, config: Config) -> None:
    """Write the file only if the fingerprint changes, so that its modification time marks the last change."""
    path, fingerprint = get_fingerprint_path(stage, config), compute_fingerprint(stage, config)
    if _read_record(path).get("fingerprint") != fingerprint:
        assert config.execution.outdir
        lock_output_directory(config.execution.outdir)
        # Snakemake ignores a newer input if the working directory's metadata has its checksum. The nonce
        # prevents that when a fingerprint returns to an earlier value.
        record = {"fingerprint": fingerprint, "nonce": os.urandom(8).hex()}
        _write_record(path, record | {"inputs": get_input_checksums(stage, config)})


def read_fingerprint(stage: Stage, config: Config) -> str:
    return str(_read_record(get_fingerprint_path(stage, config))["fingerprint"])


def read_input_checksums(stage: Stage, config: Config) -> InputChecksums:
    """Return the checksums that the fingerprint of `stage` was computed from."""
    return dict(_read_record(get_fingerprint_path(stage, config)).get("inputs", {}))


def check_inputs_unchanged(stage: Stage, config: Config) -> None:
    """Raise an InputError if the inputs of `stage` no longer have the checksums of its fingerprint."""
    expected = read_input_checksums(stage, config)
    if changed := [name for name, files in get_input_checksums(stage, config).items() if files != expected.get(name)]:
        raise InputError(f"{format_truncated_list(changed)} changed after the run started: run again")


@contextmanager
def record_reading(stage: Stage, config: Config) -> Iterator[None]:
    """Enclose the job that reads the inputs of `stage`, to store its warnings for provenance.json.

    Raises:
        InputError: If the inputs no longer have the checksums of the fingerprint.
    """
    with collect_warnings() as warnings:
        yield
    check_inputs_unchanged(stage, config)
    _write_record(get_fingerprint_path(stage, config).with_suffix(".warnings"), {"warnings": warnings})


def read_reading_records(config: Config) -> tuple[InputChecksums, list[str]]:
    """Return the input checksums and the distinct warnings of training and prediction."""
    stages = (Stage.TRAIN, Stage.PREDICT)
    checksums = {name: files for stage in stages for name, files in read_input_checksums(stage, config).items()}
    records = [_read_record(get_fingerprint_path(stage, config).with_suffix(".warnings")) for stage in stages]
    return checksums, list(dict.fromkeys(message for record in records for message in record.get("warnings", [])))


def remove_outdated_results(config: Config) -> None:
    """Delete the result files that are older than the training or the prediction fingerprint."""
    assert config.execution.outdir
    paths = [get_fingerprint_path(stage, config) for stage in (Stage.TRAIN, Stage.PREDICT)]
    change_time = max((path.stat().st_mtime_ns for path in paths if path.exists()), default=0)
    for path in map(config.execution.outdir.joinpath, RESULT_NAMES):
        with suppress(FileNotFoundError):  # A parallel job may delete it first.
            if path.stat().st_mtime_ns < change_time:
                path.unlink()
    family_directory = config.execution.outdir / "families"
    with suppress(FileNotFoundError):
        if (family_directory / MANIFEST_NAME).stat().st_mtime_ns < change_time:
            remove_generated_files(family_directory)


def _read_record(path: Path) -> dict[str, Any]:
    with suppress(FileNotFoundError, ValueError, TypeError):
        return dict(json.loads(path.read_bytes()))
    return {}


def _write_record(path: Path, record: dict[str, Any]) -> None:
    with open_atomic(path) as handle:
        json.dump(record, handle, indent=1)
