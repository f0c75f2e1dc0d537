"""`protofam run`: launches the bundled workflow."""

import json
import os
import shutil
from argparse import ArgumentParser, Namespace
from contextlib import closing
from pathlib import Path

from protofam.cli import options, run_output
from protofam.errors import InputError, log
from protofam.io.atomic import open_atomic
from protofam.orchestration.config import resolve_config
from protofam.orchestration.inputs import spool_stream_inputs
from protofam.orchestration.launcher import run_snakemake
from protofam.orchestration.locks import acquire_lock
from protofam.settings import Stage

_PACKAGE_DIRECTORY = Path(__file__).parents[1]


def add_arguments(parser: ArgumentParser) -> None:
    stages = Stage.WORKFLOW | Stage.TRAIN | Stage.PREDICT
    options.add_setting_options(parser, stages, {"reference": (), "outdir": ("-o", "--output")})
    parser.add_argument("--cores", type=options.parse_positive_int, help="the number of cores (default: all)")
    parser.add_argument("--profile", help="slurm, or the name or directory of a Snakemake profile")
    parser.add_argument(
        "--snakemake", nargs="...", default=[], help="pass all further arguments to Snakemake, and show its log"
    )
    parser.epilog = "-o is required. Without any input, the bundled example is run."


def run_command(arguments: Namespace) -> None:
    workflow_root, config = _find_workflow_root(), options.parse_config(arguments)
    if not config.execution.outdir:
        raise InputError("the output directory is not set: give it with -o")
    config = spool_stream_inputs(config)
    # Snakemake runs in the work directory, so paths must be absolute.
    values = {
        name: value.absolute() if isinstance(value, Path) else value for name, value in config.to_mapping().items()
    }
    resolve_config(values, workflow_root / "resources" / "example")

    acquire_lock(values["outdir"], "launcher.lock")
    work_directory = values["outdir"] / "work"
    # Only the holder of that lock starts Snakemake in this directory, so any Snakemake lock is stale.
    shutil.rmtree(work_directory / ".snakemake" / "locks", ignore_errors=True)
    with open_atomic(work_directory / "config.json") as handle:
        json.dump(values, handle, indent=2, default=os.fspath)
    # The log of a cluster job reaches Snakemake's log only through --show-failed-logs.
    command = ["--snakefile", workflow_root / "Snakefile", "--show-failed-logs"]
    command += ["--directory", work_directory, "--configfile", work_directory / "config.json", "--rerun-incomplete"]
    if arguments.profile:
        command += ["--profile", _resolve_profile(arguments.profile, workflow_root)]
    if arguments.cores or not arguments.profile:
        command += ["--cores", str(arguments.cores or "all")]
    # The default scheduler waits for a solver under a lock that its SIGTERM handler takes too, which can deadlock.
    command += ["--scheduler", "greedy"]
    _run_and_summarize([*map(str, command), *arguments.snakemake], values["outdir"], bool(arguments.snakemake))


def _run_and_summarize(snakemake_arguments: list[str], output_directory: Path, is_verbose: bool) -> None:
    """Run the workflow. With `is_verbose`, Snakemake's log is shown instead of the progress and the summary.

    Raises:
        InputError: If the workflow fails.
    """
    log_path = output_directory / "logs" / "snakemake.log"
    with (
        os.fdopen(os.dup(2), "w", errors="backslashreplace") as terminal,
        closing(run_output.LogMonitor(terminal, is_verbose)) as monitor,
    ):
        exit_status = run_snakemake(snakemake_arguments, log_path, monitor.process_line)
    if monitor.is_stopped:
        raise InputError("the run was stopped by a signal: repeat the command to resume it")
    if not is_verbose:
        warnings = list(monitor.warnings)
        if exit_status == 0:
            log.info("\n".join(["", *run_output.format_sample_table(output_directory / "sample_summary.tsv"), ""]))
            warnings += run_output.read_provenance_warnings(output_directory / "provenance.json")
        elif not monitor.error:
            log.info("\n".join(monitor.tail))
        for warning in run_output.format_warnings(warnings, str(log_path)):
            log.warning(warning)
    if exit_status:
        raise InputError(monitor.error or f"the workflow failed; its log is {log_path}")
    if not is_verbose:
        log.info(f"The results are in {output_directory}; open report.html first.")


def _find_workflow_root() -> Path:
    """Return the root of a checkout, or the bundle directory of an installed wheel."""
    candidates = (_PACKAGE_DIRECTORY.parents[1], _PACKAGE_DIRECTORY / "bundle")
    return next(root for root in candidates if (root / "workflow" / "rules" / "queries.smk").is_file())


def _resolve_profile(name: str, workflow_root: Path) -> str:
    """Prefer a directory of that name, then a bundled profile; Snakemake looks up any other name."""
    candidates = (Path(name), workflow_root / "workflow" / "profiles" / name)
    return next((str(directory.absolute()) for directory in candidates if directory.is_dir()), name)
