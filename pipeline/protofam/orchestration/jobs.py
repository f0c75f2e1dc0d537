"""The workflow's jobs: one function per rule.

A job takes the configuration, and its rule's named inputs and outputs as keyword-only parameters. `protofam job`
derives its options from the signatures, whose types may be Path, `Path | None`, `list[Path]` or str.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from protofam.alignment.aligner import Aligner
from protofam.alignment.scoring import Scoring
from protofam.errors import log
from protofam.io import tsv
from protofam.io.atomic import open_atomic
from protofam.io.batch_file import read_batch_files, write_batch
from protofam.io.evidence_store import EvidenceStore, prune_stores
from protofam.io.gff3 import write_gff3
from protofam.io.score_store import ScoreStore
from protofam.model.decision_pass import iter_tables
from protofam.model.evidence import get_evidence_dtype
from protofam.model.scoring_pass import score_queries
from protofam.model_file import load_model, save_model
from protofam.orchestration import genomes, shards
from protofam.orchestration.config import LEVEL_COUNTS_NAME
from protofam.orchestration.fingerprints import (
    get_fingerprint_path,
    read_fingerprint,
    read_reading_records,
    record_reading,
    remove_outdated_results,
)
from protofam.orchestration.inputs import get_input_listing
from protofam.settings import Config, Stage
from protofam.steps.align import write_matrix
from protofam.steps.describe import MISLABEL_COLUMNS
from protofam.steps.predict import write_tables
lazy from protofam.model.train import train_model
lazy from protofam.report.inputs import ResultTables
lazy from protofam.steps.cluster import cluster_related
lazy from protofam.steps.evaluate import evaluate_files, write_evaluation
lazy from protofam.steps.extract import extract_in_order
lazy from protofam.steps.provenance import write_provenance
lazy from protofam.steps.report import build_model_overview, write_reports
lazy from protofam.steps.train import read_training_set

JOBS: dict[str, Callable[..., None]] = {}


def register_job[Job: Callable[..., None]](job: Job) -> Job:
    JOBS[job.__name__] = job
    return job


def run_job(name: str, config: Config, arguments: dict[str, Any]) -> None:
    """Run a job. If it writes a result, the results of earlier inputs are deleted first, so that none are mixed."""
    paths = [value for value in arguments.values() if isinstance(value, Path)]
    # Snakemake deletes a job's outputs before it starts.
    if any(path.parent == config.execution.outdir and not path.exists() for path in paths):
        remove_outdated_results(config)
    JOBS[name](config, **arguments)


def _create_reference_aligner(config: Config) -> Aligner:
    """Return an aligner whose score matrices are cached in `outdir/scores/reference`."""
    assert config.execution.outdir
    scoring = Scoring.from_config(config.training)
    return Aligner.from_config(
        scoring, config.execution, ScoreStore(config.execution.outdir / "scores" / "reference", scoring)
    )


def _get_evidence_directory(config: Config) -> Path:
    """The evidence on queries depends on the model and the code, as the training fingerprint does."""
    assert config.execution.outdir
    return config.execution.outdir / "scores" / "queries" / read_fingerprint(Stage.TRAIN, config)


def _parse_shard(shard: str) -> tuple[int, int]:
    """Return the index and the count of Snakemake's scatter item, such as "2-of-5"."""
    number, shard_count = map(int, shard.split("-of-"))
    return number - 1, shard_count


def _find_samples(config: Config) -> dict[str, Path]:
    assert config.workflow.queries
    return get_input_listing("queries", config.workflow.queries).files


def _log_pair_counts(aligner: Aligner) -> None:
    log.info(f"{aligner.aligned_count:,} pairs aligned, {aligner.cached_count:,} read from the cache")


@register_job
def check_reference(config: Config, *, training_set: Path) -> None:
    with record_reading(Stage.TRAIN, config):
        shards.save_training_set(training_set, read_training_set(config))


@register_job
def fit_families(config: Config, *, training_set: Path, shard: str, families: Path) -> None:
    aligner = Aligner.from_config(Scoring.from_config(config.training), config.execution)
    shards.write_family_shard(families, shards.load_training_set(training_set).reference, *_parse_shard(shard), aligner)


@register_job
def align_reference(config: Config, *, training_set: Path, shard: str) -> None:
    aligner = _create_reference_aligner(config)
    shards.align_reference_shard(shards.load_training_set(training_set), *_parse_shard(shard), aligner)
    _log_pair_counts(aligner)


@register_job
def gather_matrix(config: Config, *, training_set: Path, matrix: Path, rows: Path) -> None:
    reference = shards.load_training_set(training_set).reference
    write_matrix(matrix, [], [], _create_reference_aligner(config).compute_symmetric_scores(reference.sequences))
    tsv.write_table(rows, ["id", "family"], zip(reference.ids, reference.families[reference.labels], strict=True))


@register_job
def fit_model(config: Config, *, training_set: Path, families: list[Path], model: Path) -> None:
    aligner = _create_reference_aligner(config)
    trained_model = train_model(
        shards.load_training_set(training_set), config, aligner, shards.read_family_shards(families)
    )
    save_model(trained_model, model)
    log.info(trained_model.format_summary())


@register_job
def copy_model(config: Config, *, model: Path) -> None:
    assert config.workflow.model
    with record_reading(Stage.TRAIN, config):
        save_model(load_model(config.workflow.model, config.execution.threads), model)


@register_job
def extract_genes(config: Config, *, genes: Path) -> None:
    genomes.extract_genes(genes, config.prediction.genetic_code)


@register_job
def split_queries(config: Config, *, query_shards: list[Path]) -> None:
    with record_reading(Stage.PREDICT, config):
        shards.write_query_shards(genomes.read_workflow_queries(config), query_shards)


@register_job
def classify_shard(config: Config, *, model: Path, queries: Path, evidence: Path) -> None:
    trained_model = load_model(model)
    aligner = Aligner.from_config(trained_model.scoring, config.execution)
    store = EvidenceStore(_get_evidence_directory(config)) if config.execution.keep_query_scores else None
    with open_atomic(evidence, "wb") as handle:
        for batch in score_queries(
            trained_model, shards.read_query_shard(queries), aligner, config.workflow.domains, store
        ):
            write_batch(handle, batch)
    if store:
        store.flush()
    log.info(
        f"{aligner.aligned_count:,} pairs aligned, {store.hit_count if store else 0:,} sequences read from the cache"
    )


@register_job
def gather_predictions(
    config: Config,
    *,
    model: Path,
    evidence: list[Path],
    predictions: Path,
    counts: Path,
    mislabels: Path,
    domains: Path | None,
    gff3: Path | None,
) -> None:
    """Decide each sample as a whole. level_counts.tsv is no output of the rule, because it depends on the model."""
    trained_model, samples = load_model(model), list(_find_samples(config))
    for stale_name in ("domains.tsv", "domains.gff3", LEVEL_COUNTS_NAME):
        predictions.with_name(stale_name).unlink(missing_ok=True)
    read_batches = partial(read_batch_files, evidence, get_evidence_dtype(trained_model))
    totals = write_tables(
        iter_tables(trained_model, read_batches, config.prediction, bool(domains)), predictions, domains
    )
    if domains and gff3:
        write_gff3(gff3, domains)
    families = list(trained_model.families)
    tsv.write_table(counts, ["family", *samples], totals.iter_family_rows(families, samples))
    if separator := trained_model.hierarchy_separator:
        rows = totals.iter_level_rows(families, samples, separator)
        tsv.write_table(predictions.with_name(LEVEL_COUNTS_NAME), ["level", "label", *samples], rows)
    tsv.write_table(mislabels, MISLABEL_COLUMNS, trained_model.list_suspected_mislabels())
    directory = _get_evidence_directory(config)
    prune_stores(directory.parent, directory.name, get_fingerprint_path(Stage.PREDICT, config).stat().st_mtime)
    log.info(totals.format_summary())


@register_job
def cluster_related_rows(config: Config, *, model: Path, predictions: Path, clusters: Path) -> None:
    trained_model = load_model(model)
    aligner = Aligner.from_config(trained_model.scoring, config.execution)
    cluster_related(trained_model, predictions, genomes.reread_workflow_queries(config), clusters, aligner)


@register_job
def record_provenance(config: Config, *, model: Path, predictions: Path, provenance: Path) -> None:
    write_provenance(provenance, config, model, predictions, *read_reading_records(config))


@register_job
def render_report(
    config: Config,
    *,
    model: Path,
    predictions: Path,
    counts: Path,
    domains: Path | None,
    clusters: Path | None,
    provenance: Path,
    sample_summary: Path,
    page: Path,
    workbook: Path,
) -> None:
    level_counts = predictions.with_name(LEVEL_COUNTS_NAME)
    write_reports(
        build_model_overview(load_model(model)),
        ResultTables(predictions, counts, domains, clusters, level_counts if level_counts.exists() else None),
        genomes.reread_workflow_queries(config),
        provenance,
        sample_summary_path=sample_summary,
        page_path=page,
        workbook_path=workbook,
    )


@register_job
def extract_families(config: Config, *, predictions: Path, marker: Path) -> None:
    extract_in_order(predictions, genomes.reread_workflow_queries(config), marker.parent)


@register_job
def cross_validate(config: Config, *, summary: Path) -> None:
    tables = evaluate_files(config, None, _create_reference_aligner(config))
    write_evaluation(summary.parent, tables)
    log.info(tables["summary"].to_string(index=False))
