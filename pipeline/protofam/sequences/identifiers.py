"""Joins the ids of a label table to the ids of sequences."""

import re
from collections.abc import Iterable
from functools import cached_property

_FIELD_SEPARATOR = re.compile(r"[|()]|^UniRef\d+_|/\d+-\d+$")
_VERSION = re.compile(r"\.\d+$")


class IdentifierIndex:
    """Finds the sequence id that a table cell refers to.

    A cell matches an id that it equals. Otherwise it matches the only id that has it as a field (`P1` for
    `sp|P1|NAME` or `P1/5-60`) or that differs from it by a version suffix on one side (`P1` and `P1.2`).
    """

    def __init__(self, ids: Iterable[str]) -> None:
        self.ids = dict.fromkeys(ids)

    @cached_property
    def _ids_by_field(self) -> dict[str, str | None]:
        """None marks a field of several ids."""
        return _index_unique((field, name) for name in self.ids for field in _FIELD_SEPARATOR.split(name) if field)

    @cached_property
    def _ids_by_accession(self) -> dict[str, str | None]:
        versioned = ((field, name) for field, name in self._ids_by_field.items() if "." in field)
        return _index_unique((_VERSION.sub("", field), name) for field, name in versioned)

    @cached_property
    def keys(self) -> set[str]:
        """The cells that `find_id` resolves by one look-up."""
        return {*self.ids, *self._ids_by_field, *self._ids_by_accession}

    def find_id(self, cell: str) -> str | None:
        """Return the sequence id that `cell` refers to, or None if there is not exactly one."""
        if cell in self.ids:
            return cell or None
        if cell in self._ids_by_field:
            return self._ids_by_field[cell]
        if cell in self._ids_by_accession:
            return self._ids_by_accession[cell]
        # A cell may contain a whole FASTA header, or a longer form of the id.
        word = next(iter(cell.lstrip(">").split(None, 1)), "")
        if word != cell:
            return self.find_id(word) if word else None
        if (accession := _VERSION.sub("", cell)) != cell and (name := self._ids_by_field.get(accession)):
            return name
        fields = _FIELD_SEPARATOR.split(cell)
        names = {name for field in fields for name in (field, _VERSION.sub("", field)) if name and name in self.ids}
        return names.pop() if len(names) == 1 else None

    def find_ids(self, cells: Iterable[str]) -> set[str]:
        """Return the sequence ids that any of `cells` refers to."""
        return set(filter(None, map(self.find_id, set(cells))))


def _index_unique(pairs: Iterable[tuple[str, str | None]]) -> dict[str, str | None]:
    index: dict[str, str | None] = {}
    for key, name in pairs:
        if index.setdefault(key, name) != name:
            index[key] = None
    return index
