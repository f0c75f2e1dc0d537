"""Selects the id column and the family column of a table by their headings."""

import re
from collections.abc import Mapping, Sequence

from protofam.errors import InputError, format_truncated_list

ID_HEADING = re.compile(
    r"#?\s*(((protein|sequence|seq|gene|uniprot|query|member)[ _.-]?)?(id|identifier|accession|name)"
    r"|entry|protein|gene|member|query|.*protein[ _.-]accession|header|locus[ _.-]?tag)",
    re.I,
)
# In descending order of preference.
_FAMILY_HEADINGS = tuple(
    re.compile(pattern, re.I)
    for pattern in (
        r"famil(y|ies)",
        r"(.*[ _.-])?(protein|gene)[ _.-]?famil(y|ies)",
        r"famil(y|ies)[ _.-]?(name|id)",
        r"(?!.*tax).*famil(y|ies).*",
        r"labels?|(cluster|orthogroup|hog)([ _.-]?(id|name))?",
    )
)
_OTHER_HEADING = re.compile(
    r"((protein|sequence|seq|aa)[ _.-]?)?(length|len|size|mass|sequence|seq)(\W.*)?"
    r"|(bit[ _-]?)?score|e[ _-]?value|start|end|description|organism|species|tax(on)?[ _-]?id",
    re.I,
)
_TAXONOMIC_HEADING = re.compile(r"kingdom|phylum|order|genus", re.I)
_TAXONOMIC_FAMILY = re.compile(r"[A-Z][a-z]+(idae|aceae)")


def is_family_heading(heading: str) -> bool:
    """Return whether `heading` is a usual name of a family column."""
    return any(pattern.fullmatch(heading) for pattern in _FAMILY_HEADINGS)


def is_row_number_column(cells: Sequence[str]) -> bool:
    """Return whether `cells` are increasing integers, as in an exported R or pandas index."""
    if not all(cell.isdecimal() and len(cell) < 10 for cell in cells):
        return False
    numbers = list(map(int, cells))
    return numbers == sorted(set(numbers))


def find_column(headings: Sequence[str], heading: str, setting_name: str, table_name: str) -> int:
    """Return the index of the column that a setting names. Case matters only between equal headings.

    Raises:
        InputError: There is not exactly one such column.
    """
    indices = [index for index, cell in enumerate(headings) if cell == heading]
    indices = indices or [index for index, cell in enumerate(headings) if cell.casefold() == heading.casefold()]
    if len(indices) != 1:
        raise InputError(
            f"{table_name} has {len(indices)} columns named {heading!r}: set {setting_name} to one of "
            f"{format_truncated_list(map(repr, filter(None, headings)), 30) or 'the headings of a header row'}"
        )
    return indices[0]


def select_family_column(headings: Sequence[str], candidates: Mapping[int, Sequence[str]], table_name: str) -> int:
    """Return the index of the family column: by its heading, or because it is the only candidate.

    Args:
        headings: One per column; all empty for a table without a header row.
        candidates: The cells of each non-empty column beside the ids, by index.
        table_name: For messages.

    Raises:
        InputError: The choice is ambiguous, or the only candidate has a heading such as "length".
    """
    names = format_truncated_list((repr(headings[index] or f"column {index + 1}") for index in candidates), 30)
    remedy = "set family_column to its heading" if any(headings) else "add a header row that names it 'family'"
    if not candidates:
        raise InputError(f"{table_name} has no column beside the ids: add a column 'family'")
    if len(candidates) == 1:
        (index,) = candidates
        if _OTHER_HEADING.fullmatch(headings[index]):
            raise InputError(
                f"{table_name}: the only column beside the ids is {names}. Add a column 'family', or set "
                f"family_column to {names} to use it"
            )
        return index
    matches = [[index for index in candidates if pattern.fullmatch(headings[index])] for pattern in _FAMILY_HEADINGS]
    has_taxonomy = any(map(_TAXONOMIC_HEADING.fullmatch, headings)) and bool(matches[1])
    taxonomic = [index for index in matches[0] if has_taxonomy or _contains_taxa(candidates[index])]
    for indices in matches:
        if indices := [index for index in indices if index not in taxonomic]:
            if len(indices) == 1:
                return indices[0]
            break
    cause = f" ({headings[taxonomic[0]]!r} contains taxa)" if taxonomic else ""
    raise InputError(f"{table_name}: the family column is ambiguous among {names}{cause}; {remedy}")


def _contains_taxa(cells: Sequence[str]) -> bool:
    values = set(cells) - {""}
    return 2 * sum(bool(_TAXONOMIC_FAMILY.fullmatch(value)) for value in values) > len(values)
