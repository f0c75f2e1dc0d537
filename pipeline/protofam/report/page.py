"""Renders report.html: one file with its data, scripts and styles."""

from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined

from protofam.io.atomic import open_atomic
from protofam.report.budget import encode_json
from protofam.report.columns import STATUS_DESCRIPTIONS
from protofam.report.inputs import ModelOverview, ResultTables
from protofam.report.protein_data import build_protein_data
from protofam.report.summary import PredictionSummary
from protofam.report.table_data import build_tables
from protofam.sequences.queries import Query


def write_page(
    path: Path,
    summary: PredictionSummary,
    tables: ResultTables,
    model: ModelOverview,
    queries: Iterable[Query],
    provenance: dict[str, Any],
) -> None:
    """Write the page. Its parts have size budgets that sum to less than 10 MB.

    Args:
        queries: One query per row of predictions.tsv, in the same order.
        provenance: The content of provenance.json.
    """
    status_counts = summary.count_statuses()
    data = build_tables(summary, model, tables.level_counts) | {
        "proteins": build_protein_data(summary, model, queries, tables.domains),
        "statusCounts": status_counts,
        "statusDescriptions": dict(STATUS_DESCRIPTIONS),
        "hasDomains": tables.domains is not None,
    }
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.filters["thousands"] = "{:,}".format
    page = environment.from_string(_read_asset("report.html.jinja")).render(
        read_asset=_read_asset,
        data=data,
        data_json=encode_json(data),
        model=model,
        provenance=provenance,
        summary=summary,
        status_counts=status_counts,
        expected_wrong=sum(sample.expected_wrong for sample in summary.samples.values()),
    )
    with open_atomic(path) as handle:
        handle.write(page)


def _read_asset(name: str) -> str:
    return files("protofam.report").joinpath("assets", name).read_text(encoding="utf-8")
