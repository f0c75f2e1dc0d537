"""What the page and the workbook are built from."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from protofam.alignment.scoring import Scoring

# A row of a result table: its cells by column name.
type Row = dict[str, str]


@dataclass(frozen=True)
class ResultTables:
    """The paths of a run's tables. None marks an optional table that the run did not write."""

    predictions: Path
    family_counts: Path
    domains: Path | None = None
    clusters: Path | None = None
    level_counts: Path | None = None


@dataclass(frozen=True)
class FamilyOverview:
    """A family of the model.

    Attributes:
        correct_count: The held-out members whose best family is their own.
        reference_identities: The percent identity of each reference to its nearest other member.
    """

    member_count: int
    held_out_count: int
    correct_count: int
    reference_identities: list[float]


@dataclass(frozen=True)
class ModelOverview:
    """The parts of a model that the page shows.

    Attributes:
        paper_method: The name of a paper's method, or None for the default method.
        families: The families by name.
        confusions: (true family, predicted family, count).
        suspected_mislabels: (id, label, predicted family).
        reliability: (mean probability, accuracy, count) for each probability bin.
        get_reference_sequence: Maps a family name and a reference id to the sequence, or None if it is not stored.
    """

    paper_method: str | None
    scoring: Scoring
    families: dict[str, FamilyOverview]
    confusions: list[tuple[str, str, int]]
    suspected_mislabels: list[tuple[str, str, str]]
    limitations: list[str]
    reliability: list[tuple[float, float, int]]
    get_reference_sequence: Callable[[str, str], str | None]
