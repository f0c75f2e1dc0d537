"""`protofam job`: runs one job of the workflow, with options derived from its signature."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_type_hints

from protofam.cli import options
from protofam.orchestration.config import read_job_config
from protofam.orchestration.jobs import JOBS, run_job

_OPTION_KEYWORDS: frozendict[object, dict[str, Any]] = frozendict({
    str: {"required": True},
    Path: {"type": Path, "required": True},
    Path | None: {"type": Path, "nargs": "?"},
    list[Path]: {"type": Path, "nargs": "*", "required": True},
})  # fmt: skip


def _get_parameter_types(job: Callable[..., None]) -> dict[str, object]:
    return {name: annotation for name, annotation in get_type_hints(job).items() if name not in ("config", "return")}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--config", type=Path, required=True, help="the workflow's resolved settings, as JSON")
    parser.add_argument("--threads", type=options.parse_positive_int, default=1, help="the number of threads")
    subparsers = parser.add_subparsers(dest="job", required=True)
    for job_name, job in JOBS.items():
        job_parser = subparsers.add_parser(job_name)
        for name, annotation in _get_parameter_types(job).items():
            job_parser.add_argument("--" + name.replace("_", "-"), **_OPTION_KEYWORDS[annotation])


def run_command(arguments: Namespace) -> None:
    job, config = JOBS[arguments.job], read_job_config(arguments.config, arguments.threads)
    run_job(arguments.job, config, {name: getattr(arguments, name) for name in _get_parameter_types(job)})
