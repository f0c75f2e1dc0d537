# The resolved configuration, paths, size estimates and helper functions.

import shlex
import sys
from contextlib import contextmanager
from functools import cache

from protofam.errors import InputError
from protofam.methods.spec import parse_method
from protofam.orchestration.config import count_shards, estimate_file_sizes, resolve_config, write_job_config
from protofam.orchestration.fingerprints import get_fingerprint_path, update_fingerprint_file
from protofam.orchestration.genomes import plan_genome_jobs
from protofam.orchestration.literals import restore_literal_values
from protofam.orchestration.locks import lock_output_directory
from protofam.settings import Stage


@contextmanager
def exit_on_input_error():
    """Report invalid input in one line, without a traceback."""
    try:
        yield
    except (InputError, OSError) as error:
        sys.exit(f"protofam: error: {error}")


def estimate_megabytes(*setting_names):
    return sum(sum(estimate_file_sizes(name, CONFIG.to_mapping()[name])) for name in setting_names) / 1e6


def scale_by_attempt(amount):
    """Return a resource function that doubles `amount` on each retry."""
    return lambda wildcards, attempt: int(amount * 2 ** (attempt - 1))


@cache
def refresh_fingerprint(stage):
    if workflow.is_main_process:
        with exit_on_input_error():
            update_fingerprint_file(stage, CONFIG)
    return get_fingerprint_path(stage, CONFIG)


def get_fingerprint(stage):
    """Return an input function for a file that is rewritten when the stage's code, settings or inputs change."""
    return lambda wildcards: refresh_fingerprint(stage)


@cache
def list_gene_tables():
    with exit_on_input_error():
        return plan_genome_jobs(CONFIG)


def get_gene_tables(wildcards):
    refresh_fingerprint(Stage.PREDICT)
    return list_gene_tables()


def get_job_command(wildcards, threads):
    """Return the command prefix of a job.

    Snakemake does not track a parameter that is derived from `threads`, so only the fingerprints trigger reruns.
    """
    with exit_on_input_error():
        config_path = write_job_config(CONFIG, WORK_DIRECTORY / "config")
    return shlex.join([sys.executable, "-m", "protofam", "job", f"--config={config_path}", f"--threads={threads}"])


def get_conda_environment(wildcards):
    """Jobs run in protofam's own environment. Return its path if conda manages it, for --use-conda to activate."""
    return sys.prefix if Path(sys.prefix, "conda-meta").is_dir() else None


def get_shard_paths(directory_name, extension="tsv", input_name="queries"):
    return getattr(gather, input_name)(str(WORK_DIRECTORY / directory_name / f"{{scatteritem}}.{extension}"))


with exit_on_input_error():
    SETTINGS = restore_literal_values(config, workflow.configfiles, workflow.config_settings.config_args)
    CONFIG = resolve_config(SETTINGS, ROOT_DIRECTORY / "resources" / "example")

OUTPUT_DIRECTORY = CONFIG.execution.outdir
WORK_DIRECTORY = OUTPUT_DIRECTORY / "work"
LOG_DIRECTORY = OUTPUT_DIRECTORY / "logs"
MODEL = OUTPUT_DIRECTORY / "model.protofam"
THREADS = CONFIG.execution.threads
IS_MATRIX_METHOD = parse_method(CONFIG.training.method).is_matrix_method

QUERY_SHARD_COUNT = count_shards("queries", CONFIG)
REFERENCE_SHARD_COUNT = count_shards("reference", CONFIG)
# A full matrix is worth sharing at any size.
if IS_MATRIX_METHOD and not CONFIG.execution.shards:
    REFERENCE_SHARD_COUNT = max(REFERENCE_SHARD_COUNT, 2)

# A megabyte of FASTA is about a million residues. A model has up to 25 bytes per residue.
REFERENCE_MB = estimate_megabytes("reference", "unlabelled", "negatives")
MATRIX_MB = 2000 * REFERENCE_MB**2 if IS_MATRIX_METHOD else 0
MODEL_MB = estimate_megabytes("model") + 25 * REFERENCE_MB + MATRIX_MB / 10
QUERIES_MB = estimate_megabytes("queries")
LARGEST_SAMPLE_MB = max(estimate_file_sizes("queries", CONFIG.workflow.queries), default=0) / 1e6
# One core aligns a million residues to a million in under two minutes.
ALIGN_MINUTES = 2 * REFERENCE_MB**2 / THREADS if IS_MATRIX_METHOD else 0
# It scans a million residues against a million profile columns in a quarter of a minute.
CLASSIFY_MINUTES = QUERIES_MB * (0.1 + MODEL_MB / 25 * (2 if IS_MATRIX_METHOD else 0.25)) / THREADS

workflow.scattergather(reference=REFERENCE_SHARD_COUNT, queries=QUERY_SHARD_COUNT)


onstart:
    with exit_on_input_error():
        lock_output_directory(OUTPUT_DIRECTORY)


onsuccess:
    print(f"protofam: the results are in {OUTPUT_DIRECTORY}", file=sys.stderr)
