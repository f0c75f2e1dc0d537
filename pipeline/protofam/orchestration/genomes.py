"""Extracts the genes of each genome in a job of its own, and keeps them for reruns.

A genome's files in `outdir/work/genomes` are named by a checksum of its sample name, its contents, the genetic
code and the program: `.json` describes the job, `.tsv` has the genes, and `.warnings` the job's warnings.
"""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path

from protofam.errors import InputError, collect_warnings, log
from protofam.io.atomic import open_atomic
from protofam.io.checksums import compute_file_checksum
from protofam.io.query_reader import read_samples
from protofam.io.sequence_reader import is_genome
from protofam.io.tsv import write_table
from protofam.orchestration.fingerprints import check_inputs_unchanged, read_input_checksums
from protofam.orchestration.inputs import get_file_key, get_input_listing
from protofam.orchestration.shards import read_query_shard
from protofam.sequences.queries import Query
from protofam.settings import Config, Stage
from protofam.steps.provenance import compute_code_checksum


def plan_genome_jobs(config: Config) -> list[Path]:
    """Describe the job of each genome among the queries, and return the paths of the gene tables."""
    table_paths = []
    for sample, path, checksum, table_path in _iter_samples(config):
        if not table_path.exists():
            if not is_genome(path):
                continue
            with open_atomic(table_path.with_suffix(".json")) as handle:
                json.dump({"sample": sample, "path": str(path.absolute()), "sha256": checksum}, handle)
        table_paths.append(table_path)
    return table_paths


def extract_genes(table_path: Path, genetic_code: int | None) -> None:
    """Run the job that `plan_genome_jobs` described for `table_path`.

    Raises:
        InputError: If the genome is invalid, or has changed since the job was planned.
    """
    job = json.loads(table_path.with_suffix(".json").read_bytes())
    path = Path(job["path"])

    def iter_genes() -> Iterator[Query]:
        """The table is completed last, so its existence implies a checked input and stored warnings."""
        with collect_warnings() as warnings:
            yield from read_samples({job["sample"]: path}, genetic_code)
        if compute_file_checksum(path) != job["sha256"]:
            raise InputError(f"{path} changed after the run started: run again")
        with open_atomic(table_path.with_suffix(".warnings")) as handle:
            json.dump(warnings, handle)

    write_table(table_path, Query._fields, iter_genes())


def read_workflow_queries(config: Config) -> Iterator[Query]:
    """Stream all queries, log the warnings of the search and of the genome jobs, and delete unused gene tables."""
    assert config.workflow.queries and config.execution.outdir
    for message in get_input_listing("queries", config.workflow.queries).warnings:
        log.warning(message)
    used_names = set()
    for sample, path, _, table_path in _iter_samples(config):
        used_names.add(table_path.stem)
        if table_path.exists():
            for message in json.loads(table_path.with_suffix(".warnings").read_bytes()):
                log.warning(message)
            yield from read_query_shard(table_path)
        else:
            yield from read_samples({sample: path}, config.prediction.genetic_code)
    for path in (config.execution.outdir / "work" / "genomes").glob("*"):
        if path.stem not in used_names:
            path.unlink()


def reread_workflow_queries(config: Config) -> Iterator[Query]:
    """Stream the queries of predictions.tsv again, without repeating their warnings.

    Raises:
        InputError: After the last query, if the files have changed since they were classified.
    """
    with collect_warnings(suppress=True):
        yield from read_workflow_queries(config)
    check_inputs_unchanged(Stage.PREDICT, config)


def _iter_samples(config: Config) -> Iterator[tuple[str, Path, str, Path]]:
    """Yield each sample's name, file and recorded checksum, and the path of its gene table if it were a genome."""
    assert config.workflow.queries and config.execution.outdir
    checksums, code_checksum = read_input_checksums(Stage.PREDICT, config).get("queries", {}), compute_code_checksum()
    for sample, path in get_input_listing("queries", config.workflow.queries).files.items():
        checksum = checksums.get(get_file_key(path, config.workflow.queries), "")
        key = hashlib.sha256(json.dumps([sample, checksum, config.prediction.genetic_code, code_checksum]).encode())
        yield sample, path, checksum, config.execution.outdir / "work" / "genomes" / f"{key.hexdigest()[:20]}.tsv"
