"""Counts over the rows of predictions.tsv."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from protofam.model.tables import Table
from protofam.sample_analysis.decision import STATUSES
from protofam.sequences.hierarchy import list_prefixes

_MAX_LISTED_SAMPLES = 10


@dataclass
class PredictionCounts:
    """By sample: the counts of statuses, of assigned families and of ancestors, and the expected wrong calls."""

    statuses: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    families: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    ancestors: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    expected_wrong: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))

    def add(self, table: Table) -> None:
        """Count a table of one sample."""
        sample = table["sample"][0]
        self.statuses[sample].update(table["status"])
        self.families[sample].update(filter(None, table["family"]))
        self.ancestors[sample].update(filter(None, table["ancestor"]))
        self.expected_wrong[sample] += sum(compress(1 - np.ma.filled(table["probability"], 1), table["family"]))

    def iter_family_rows(self, families: Sequence[str], samples: Sequence[str]) -> Iterator[list[object]]:
        for family in families:
            yield [family, *(self.families[sample][family] for sample in samples)]

    def iter_level_rows(
        self, families: Sequence[str], samples: Sequence[str], separator: str
    ) -> Iterator[list[object]]:
        """Yield the level, the prefix and each sample's number of rows whose ancestor is at or below it."""
        counts = [Counter[str]() for _ in samples]
        for sample, sample_counts in zip(samples, counts, strict=True):
            for ancestor, count in self.ancestors[sample].items():
                sample_counts.update(dict.fromkeys(list_prefixes(ancestor, separator), count))
        for level, prefix in sorted(
            {entry for family in families for entry in enumerate(list_prefixes(family, separator), 1)}
        ):
            yield [level, prefix, *(sample_counts[prefix] for sample_counts in counts)]

    def format_summary(self) -> str:
        """State the totals, and those of the first samples."""

        def format_counts(counts: Counter[str], expected_wrong: float) -> str:
            by_status = ", ".join(f"{counts[status]:,} {status}" for status in STATUSES)
            return f"{counts.total():,} queries: {by_status}; {expected_wrong:,.1f} wrong calls expected"

        lines = [format_counts(sum(self.statuses.values(), Counter()), sum(self.expected_wrong.values()))]
        for sample in list(self.statuses)[:_MAX_LISTED_SAMPLES] if len(self.statuses) > 1 else ():
            lines.append(f"  {sample}: {format_counts(self.statuses[sample], self.expected_wrong[sample])}")
        if len(self.statuses) > _MAX_LISTED_SAMPLES:
            lines.append(f"  and {len(self.statuses) - _MAX_LISTED_SAMPLES:,} more samples")
        return "\n".join(lines)
