"""The summary per sample, the page and the workbook of a run."""

import json
from collections.abc import Iterable
from pathlib import Path

from protofam.io.tsv import read_header, read_records, write_table
from protofam.methods.spec import parse_method
from protofam.model.trained import TrainedModel
from protofam.report.inputs import FamilyOverview, ModelOverview, ResultTables
from protofam.report.page import write_page
from protofam.report.summary import SAMPLE_COLUMNS, PredictionSummary
from protofam.report.workbook import write_workbook
from protofam.sequences.queries import Query


def build_model_overview(model: TrainedModel) -> ModelOverview:
    """Adapt a model for the page."""
    metrics, method, references = model.metrics, parse_method(model.settings["method"]), model.references
    indices = {
        key: index for index, key in enumerate(zip(model.families[references.labels], references.ids, strict=True))
    }
    identities = [[float(value) for value in row if value >= 0] for row in model.family_models.identities.tolist()]
    counts = (values.tolist() for values in (metrics.member_counts, metrics.held_out_counts, metrics.correct_counts))

    def get_reference_sequence(family: str, identifier: str) -> str | None:
        return references.packed.get_string(indices[family, identifier]) if (family, identifier) in indices else None

    return ModelOverview(
        paper_method=method.name if method.is_matrix_method else None,
        scoring=model.scoring,
        families=dict(zip(model.families, map(FamilyOverview, *counts, identities, strict=True), strict=True)),
        confusions=metrics.confusions,
        suspected_mislabels=model.list_suspected_mislabels(),
        limitations=metrics.list_caveats(model.families),
        reliability=metrics.reliability,
        get_reference_sequence=get_reference_sequence,
    )


def write_reports(
    model: ModelOverview,
    tables: ResultTables,
    queries: Iterable[Query],
    provenance_path: Path,
    *,
    sample_summary_path: Path,
    page_path: Path,
    workbook_path: Path,
) -> None:
    """Write the three summaries. `queries` has one query per row of predictions.tsv, in the same order."""
    provenance = json.loads(provenance_path.read_bytes())
    sample_names = read_header(tables.family_counts)[1:]  # Unlike predictions.tsv, it names the empty samples.
    summary = PredictionSummary(sample_names, read_records(tables.predictions), tables.clusters)
    write_table(sample_summary_path, SAMPLE_COLUMNS, summary.list_sample_rows())
    write_page(page_path, summary, tables, model, queries, provenance)
    write_workbook(workbook_path, summary, tables, provenance["warnings"])
