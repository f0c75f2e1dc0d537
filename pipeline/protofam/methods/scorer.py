"""The interface of a fitted method."""

from typing import NamedTuple, Protocol

from protofam.alignment.aligner import Aligner
from protofam.arrays import IntArray, StringArray
from protofam.auto.observations import Observations
from protofam.auto.preparation import PreparedSequences
from protofam.auto.search import HomologySearch
from protofam.calibration.family_scores import FamilyScores


class QueryBatch(NamedTuple):
    """Queries as given and as the search reads them; the reference identical to each and its family, or -1."""

    sequences: StringArray
    prepared: PreparedSequences
    known_references: IntArray
    known_families: IntArray


class Scorer(Protocol):
    """Ranks the families. Whether the best one is the query's own is judged by the search, for every method."""

    def score_queries(
        self, search: HomologySearch, queries: QueryBatch, aligner: Aligner
    ) -> tuple[FamilyScores, Observations]:
        """Return the ranking, and the observations of each query's best family. A known family ranks first."""

    def count_prototypes(self, search: HomologySearch) -> int:
        """Return the number of profiles or exemplars that the ranking compares a query with."""
