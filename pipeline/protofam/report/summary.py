"""Aggregates predictions.tsv in one pass."""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from protofam.io.tsv import read_records
from protofam.report.columns import STATUS_DESCRIPTIONS
from protofam.report.inputs import Row
from protofam.report.selection import RowSelector

MAX_LISTED_ROWS = frozendict(assigned=6_000, related=2_000, ambiguous=600, no_family=400, invalid=100)
SAMPLE_COLUMNS = ("sample", "proteins", *STATUS_DESCRIPTIONS, "families", "expected_wrong")


@dataclass
class SampleSummary:
    """`expected_wrong` is the sum of 1 − probability over the assigned rows."""

    status_counts: Counter[str] = field(default_factory=Counter)
    family_counts: Counter[str] = field(default_factory=Counter)
    expected_wrong: float = 0


@dataclass
class GroupSummary:
    """The rows of one family and status, of one ancestor, or of one cluster."""

    example: str = ""
    sample_counts: Counter[str] = field(default_factory=Counter)
    family_counts: Counter[str] = field(default_factory=Counter)
    identity_counts: Counter[int] = field(default_factory=Counter)

    @property
    def row_count(self) -> int:
        return self.sample_counts.total()

    def add_row(self, row: Row) -> None:
        self.example = self.example or f"{row['id']} {row['description']}".strip()
        self.sample_counts[sys.intern(row["sample"])] += 1
        self.family_counts[sys.intern(row["best_family"])] += 1
        self.identity_counts[round(float(row["identity"] or 0))] += 1


class PredictionSummary:
    """Counts over all rows, and a selection of rows for each status.

    Attributes:
        samples: The counts by sample name, in input order.
        assigned, related: The rows of that status, by best family.
        ancestors: The rows that have an ancestor but no call, by ancestor.
        clusters: The related rows, by cluster.
        selectors: The rows to list, by status. A clustered row gains the cell `cluster`.
    """

    def __init__(self, sample_names: Iterable[str], rows: Iterable[Row], clusters_path: Path | None = None) -> None:
        self.samples = {name: SampleSummary() for name in sample_names}
        self.assigned: dict[str, GroupSummary] = defaultdict(GroupSummary)
        self.related: dict[str, GroupSummary] = defaultdict(GroupSummary)
        self.ancestors: dict[str, GroupSummary] = defaultdict(GroupSummary)
        self.clusters: dict[str, GroupSummary] = defaultdict(GroupSummary)
        self.selectors = {status: RowSelector(max_count) for status, max_count in MAX_LISTED_ROWS.items()}
        cluster_names = _read_cluster_names(clusters_path) if clusters_path else {}
        for row_index, row in enumerate(rows):
            sample, status = self.samples[row["sample"]], row["status"]
            sample.status_counts[status] += 1
            if status == "assigned":
                sample.family_counts[sys.intern(row["family"])] += 1
                sample.expected_wrong += 1 - float(row["probability"])
                self.assigned[row["family"]].add_row(row)
            elif row["ancestor"]:
                self.ancestors[row["ancestor"]].add_row(row)
            if status == "related":
                self.related[row["best_family"]].add_row(row)
                if names := cluster_names.get((row["sample"], row["id"])):
                    row["cluster"] = names.pop(0)
                    self.clusters[row["cluster"]].add_row(row)
            self.selectors[status].add_row(row_index, row)

    def count_statuses(self) -> dict[str, int]:
        """Return the number of rows of each status, over all samples."""
        samples = self.samples.values()
        return {status: sum(sample.status_counts[status] for sample in samples) for status in STATUS_DESCRIPTIONS}

    def list_sample_rows(self) -> list[list[str | float]]:
        """Return one row per sample, with the cells of SAMPLE_COLUMNS."""
        return [
            [
                name,
                sample.status_counts.total(),
                *(sample.status_counts[status] for status in STATUS_DESCRIPTIONS),
                len(sample.family_counts),
                round(sample.expected_wrong, 4),
            ]
            for name, sample in self.samples.items()
        ]


def _read_cluster_names(path: Path) -> dict[tuple[str, str], list[str]]:
    """Map (sample, id) to its clusters in file order; a repeated id has several."""
    cluster_names = defaultdict(list)
    for row in read_records(path):
        cluster_names[sys.intern(row["sample"]), row["id"]].append(sys.intern(row["cluster"]))
    return cluster_names
