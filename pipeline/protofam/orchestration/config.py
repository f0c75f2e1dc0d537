"""Resolves the workflow's configuration, and passes it to the jobs."""

import hashlib
import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from protofam.alignment.scoring import Scoring
from protofam.errors import InputError
from protofam.io.atomic import check_output_directory, check_outputs, open_atomic
from protofam.io.streams import is_stream
from protofam.methods.spec import parse_method
from protofam.orchestration.inputs import get_input_listing
from protofam.settings import Config, Stage
from protofam.steps.extract import check_extract_directory

LEVEL_COUNTS_NAME = "level_counts.tsv"
RESULT_NAMES = (
    LEVEL_COUNTS_NAME,
    "suspected_mislabels.tsv",
    "predictions.tsv",
    "family_counts.tsv",
    "clusters.tsv",
    "domains.tsv",
    "domains.gff3",
    "provenance.json",
    "report.html",
    "sample_summary.tsv",
    "results.xlsx",
)
_EXAMPLE_FILES = frozendict(reference="reference.fasta", labels="labels.tsv", queries="queries.fasta")
_BYTES_PER_SHARD = frozendict(reference=5_000_000, queries=20_000_000)
_MAX_SHARDS = 1000
_DEFAULT_THREADS_PER_JOB = 8


def resolve_config(values: Mapping[str, Any], example_directory: Path) -> Config:
    """Validate the settings, and fill in `outdir` and `threads`. Without inputs, select the example.

    Raises:
        InputError: If a setting is unknown or invalid, or an input is missing or would be overwritten.
    """
    values = {
        name: os.path.expanduser(value) if isinstance(value, Path) else value  # noqa: PTH111 (Path's raises for ~name)
        for name, value in Config.from_mapping(values).to_mapping().items()
    }
    use_example = not any(values[name] for name in ("model", *_EXAMPLE_FILES))
    if use_example:
        values |= {name: example_directory / file_name for name, file_name in _EXAMPLE_FILES.items()}
    values["outdir"] = values["outdir"] or ("results/example" if use_example else "results/run")
    _check_config(Config.from_mapping(values), Path(values["outdir"]))
    values["threads"] = values["threads"] or _DEFAULT_THREADS_PER_JOB
    return Config.from_mapping(values)


def _check_config(config: Config, output_directory: Path) -> None:
    training_inputs = config.get_input_paths(Stage.TRAIN)
    if not (training_inputs.keys() == {"model"} or ("reference" in training_inputs and "model" not in training_inputs)):
        raise InputError(
            "set either reference (with its further inputs, such as labels) or model, but not both; "
            f"got {', '.join(training_inputs) or 'neither'}"
        )
    if re.search(r"[{}]|<[a-z][a-z0-9_]*>", str(output_directory)):
        raise InputError(
            f"Snakemake reads braces and <name> in {output_directory} as wildcards and variables: choose another outdir"
        )
    Scoring.from_config(config.training)
    for method_name in (config.training.method, *(config.evaluation.methods or ())):
        parse_method(method_name)
    input_paths = config.get_input_paths(Stage.TRAIN | Stage.PREDICT | Stage.EVALUATE)
    for name, path in input_paths.items():
        if is_stream(path):
            raise InputError(f"{name}: {path} is a pipe, but jobs need a regular file; save it, or use `protofam run`")
        if not path.exists():
            raise InputError(f"{name}: {path} does not exist; check the path")
    check_output_directory(output_directory)
    input_files = [file for name, path in input_paths.items() for file in get_input_listing(name, path).files.values()]
    check_outputs([output_directory / name for name in RESULT_NAMES], input_files)
    check_extract_directory(output_directory / "families", list(input_paths.values()))


def count_shards(setting_name: str, config: Config) -> int:
    """Return the number of jobs for the input "reference" or "queries"."""
    size = sum(estimate_file_sizes(setting_name, config.to_mapping()[setting_name]))
    return config.execution.shards or min(max(size // _BYTES_PER_SHARD[setting_name], 1), _MAX_SHARDS)


def estimate_file_sizes(setting_name: str, path: Path | None) -> list[int]:
    """Estimate the decompressed size in bytes of each file of an input."""
    files = get_input_listing(setting_name, path).files.values() if path else ()
    return [file.stat().st_size * (3 if file.suffix in (".gz", ".bz2", ".xz", ".zst") else 1) for file in files]


def write_job_config(config: Config, directory: Path) -> Path:
    """Write the settings as JSON for the jobs, so that no value passes through Snakemake's templates or a shell.

    The file is named by its checksum, so a dry run with other settings cannot affect the jobs of a running workflow.
    """
    text = json.dumps(config.to_mapping(), indent=2, default=os.fspath)
    path = directory / f"{hashlib.sha256(text.encode()).hexdigest()[:16]}.json"
    if not path.exists():
        with open_atomic(path) as handle:
            handle.write(text)
    return path


def read_job_config(path: Path, threads: int) -> Config:
    """Read the file of `write_job_config`, with the thread count that Snakemake granted to the job."""
    return Config.from_mapping(json.loads(path.read_text(encoding="utf-8")) | {"threads": threads})
