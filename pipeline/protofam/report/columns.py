"""The types of the result tables' columns, and the meanings of the statuses."""

STATUS_DESCRIPTIONS = frozendict(
    assigned="called as a member of a family",
    related="a homologue of a family, but probably not a member",
    ambiguous="probably a member, but of no family with enough confidence",
    no_family="no evidence of any family in the reference",
    invalid="not a valid protein sequence",
)
_NUMBER_TYPES: frozendict[str, type[int | float]] = frozendict(
    dict.fromkeys(["query_start", "query_end", "length", "start", "end"], int)
    | dict.fromkeys(["score", "probability", "q_value", "confidence", "credibility", "evalue", "bit_score"], float)
    | dict.fromkeys(["identity", "coverage", "reference_coverage"], float)
)


def parse_cell(column: str, text: str) -> str | float | None:
    """Return the number in a numeric column (None if the cell is empty), and the text in any other."""
    if number_type := _NUMBER_TYPES.get(column):
        return number_type(text) if text else None
    return text
