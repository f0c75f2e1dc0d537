"""The page's aggregate tables. Each has its `rows` within a size budget, and the `total` number of rows."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from protofam.io.tsv import read_count_rows
from protofam.report.budget import take_within_budget, truncate_text
from protofam.report.inputs import ModelOverview
from protofam.report.summary import SAMPLE_COLUMNS, GroupSummary, PredictionSummary

type Table = dict[str, Any]

MAX_HEAT_MAP_ROWS = 2_000
_TOP_FAMILY_COUNT = 3


def build_tables(summary: PredictionSummary, model: ModelOverview, level_counts_path: Path | None) -> dict[str, Any]:
    """Return the tables by name. Only the samples in the table `samples` have a column in the heat maps."""
    samples = _build_table(_iter_sample_rows(summary), len(summary.samples), 500)
    sample_names = [row["sample"] for row in samples["rows"]]
    heat_maps = [_build_family_heat_map(summary, sample_names)]
    if level_counts_path:
        heat_maps += _build_level_heat_maps(level_counts_path, len(sample_names))
    family_count = len(summary.assigned.keys() | summary.related.keys())
    return {
        "samples": samples,
        "families": _build_table(_iter_family_rows(summary, model), family_count, 1_200),
        "heatMaps": heat_maps,
        "ancestors": _build_table(_iter_group_rows(summary.ancestors), len(summary.ancestors), 120),
        "clusters": _build_table(_iter_group_rows(summary.clusters), len(summary.clusters), 250),
        "confusions": _build_table(model.confusions, len(model.confusions), 50),
        "mislabels": _build_table(model.suspected_mislabels, len(model.suspected_mislabels), 80),
        "reliability": model.reliability,
    }


def _build_table(rows: Iterable[object], total: int, max_kilobytes: float) -> Table:
    return {"rows": take_within_budget(rows, max_kilobytes), "total": total}


def _iter_sample_rows(summary: PredictionSummary) -> Iterator[dict[str, object]]:
    for cells, sample in zip(summary.list_sample_rows(), summary.samples.values(), strict=True):
        top_families = [f"{name} ({count:,})" for name, count in sample.family_counts.most_common(_TOP_FAMILY_COUNT)]
        yield dict(zip(SAMPLE_COLUMNS, cells, strict=True)) | {"top_families": truncate_text(", ".join(top_families))}


def _flatten_counts(counts: Iterable[tuple[int, int]]) -> list[int]:
    """Return [key, count, key, count, ...] by ascending key, without zero counts."""
    return list(chain.from_iterable(sorted(pair for pair in counts if pair[1])))


def _iter_family_rows(summary: PredictionSummary, model: ModelOverview) -> Iterator[dict[str, object]]:
    """Yield the families with a call or a related row, by descending counts."""
    empty_group = GroupSummary()
    groups = {
        name: (summary.assigned.get(name, empty_group), summary.related.get(name, empty_group))
        for name in sorted(summary.assigned.keys() | summary.related.keys())
    }
    for name in sorted(groups, key=lambda name: [-group.row_count for group in groups[name]]):
        (assigned, related), family = groups[name], model.families[name]
        histograms = Counter(map(round, family.reference_identities)), assigned.identity_counts, related.identity_counts
        yield {
            "family": name,
            "assigned": assigned.row_count,
            "samples": len(assigned.sample_counts),
            "related": related.row_count,
            "references": family.member_count,
            "held_out": family.held_out_count,
            "correct": family.correct_count,
            "identities": [_flatten_counts(histogram.items()) for histogram in histograms],
        }


def _iter_group_rows(groups: dict[str, GroupSummary]) -> Iterator[dict[str, object]]:
    for name, group in sorted(groups.items(), key=lambda item: -item[1].row_count):
        identities = sorted(group.identity_counts.elements())
        yield {
            "name": name,
            "proteins": group.row_count,
            "samples": len(group.sample_counts),
            "closest_family": group.family_counts.most_common(1)[0][0],
            "median_identity": identities[len(identities) // 2],
            "example": truncate_text(group.example),
        }


def _build_family_heat_map(summary: PredictionSummary, sample_names: Sequence[str]) -> Table:
    names = heapq.nsmallest(
        MAX_HEAT_MAP_ROWS, summary.assigned, key=lambda name: (-summary.assigned[name].row_count, name)
    )
    rows = (
        [name, _flatten_counts(enumerate(summary.assigned[name].sample_counts[sample] for sample in sample_names))]
        for name in names
    )
    return _build_table(rows, len(summary.assigned), 800) | {"level": None}


def _build_level_heat_maps(path: Path, sample_count: int) -> list[Table]:
    heaps: dict[str, list[tuple[int, str, list[int]]]] = defaultdict(list)
    label_counts: Counter[str] = Counter()
    for (level, label), counts in read_count_rows(path, key_count=2):
        if total := sum(counts):
            label_counts[level] += 1
            push = heapq.heappush if len(heaps[level]) < MAX_HEAT_MAP_ROWS else heapq.heappushpop
            push(heaps[level], (total, label, counts[:sample_count]))
    heat_maps = []
    for level, heap in heaps.items():
        heap.sort(key=lambda entry: (-entry[0], entry[1]))
        rows = ([label, _flatten_counts(enumerate(counts))] for _, label, counts in heap)
        heat_maps.append(_build_table(rows, label_counts[level], 500 / len(heaps)) | {"level": level})
    return heat_maps
