"""The labelled proteins that a model is trained on."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from protofam.arrays import IntArray, StringArray, hash_sequences, make_string_array
from protofam.errors import InputError, format_truncated_list, log, warn_about
from protofam.sequences.records import Protein

MAX_REFERENCES = 2_000_000
MAX_FAMILIES = 50_000


class SequenceSet(NamedTuple):
    """Distinct valid sequences, sorted by hash, with the smallest id of each. Both have shape (n,)."""

    ids: StringArray
    sequences: StringArray


@dataclass(frozen=True)
class Reference:
    """Distinct sequences with their ids and labels.

    The rows are sorted by a hash of the sequence: a pseudo-random order that depends neither on the order
    of the input nor on the other proteins.

    Attributes:
        ids: Shape (n,).
        sequences: Shape (n,).
        labels: Indices into `families`, shape (n,).
        families: The sorted family names.
    """

    ids: StringArray
    sequences: StringArray
    labels: IntArray
    families: StringArray

    def select(self, indices: IntArray) -> tuple[Reference, IntArray]:
        """Return the subset at the ascending `indices`, and the indices of its families in this reference."""
        families, labels = np.unique(self.labels[indices], return_inverse=True)
        return Reference(self.ids[indices], self.sequences[indices], labels, self.families[families]), families


def build_reference(labelled_proteins: Iterable[tuple[Protein, str]]) -> Reference:
    """Build a reference from (protein, family) pairs.

    A sequence with several labels gets the most frequent one. It is excluded if they tie, as is an invalid
    record; warnings name both kinds.

    Raises:
        InputError: No protein remains, or the families exceed `MAX_FAMILIES`.
    """
    entries: dict[str, tuple[str, str]] = {}
    duplicates: dict[str, set[tuple[str, str]]] = defaultdict(set)
    invalid_records, input_families = [], set()
    for protein, family in labelled_proteins:
        entry = family, protein.id
        input_families.add(family)
        if not protein.residues:
            invalid_records.append(f"{protein.id} ({protein.note})")
        elif (first_entry := entries.setdefault(protein.residues, entry)) != entry:
            duplicates[protein.residues] |= {first_entry, entry}
    warn_about("excluded invalid reference records", invalid_records)
    _resolve_duplicates(entries, duplicates)
    if not entries:
        raise InputError("the reference has no valid protein with one label: check its sequences and labels")
    sequences = _sort_by_hash(entries)
    names, ids = zip(*map(entries.__getitem__, sequences), strict=True)
    families = sorted(set(names))
    if len(families) > MAX_FAMILIES:
        raise InputError(
            f"the reference has {len(families):,} families, which exceeds the maximum of {MAX_FAMILIES:,}: split it"
        )
    warn_about("excluded families without a remaining protein", sorted(input_families.difference(families)))
    spellings = {name: unicodedata.normalize("NFKC", name).casefold().rstrip(".") for name in families}
    spelling_counts = Counter(spellings.values())
    warn_about(
        "distinct families with similar names", (name for name in families if spelling_counts[spellings[name]] > 1)
    )
    family_indices = {family: index for index, family in enumerate(families)}
    labels = np.fromiter(map(family_indices.__getitem__, names), np.int64, len(names))
    return Reference(make_string_array(ids), sequences, labels, make_string_array(families))


def build_sequence_set(proteins: Iterable[Protein], source_name: str) -> SequenceSet:
    """Collect the distinct valid sequences of `proteins`, and warn about the invalid records."""
    ids: dict[str, str] = {}
    invalid_records = []
    for protein in proteins:
        if protein.residues:
            ids[protein.residues] = min(protein.id, ids.get(protein.residues, protein.id))
        else:
            invalid_records.append(f"{protein.id} ({protein.note})")
    warn_about(f"{source_name}: excluded invalid records", invalid_records)
    sequences = _sort_by_hash(ids)
    return SequenceSet(make_string_array(map(ids.__getitem__, sequences)), sequences)


def _sort_by_hash(sequences: Iterable[str]) -> StringArray:
    array = make_string_array(sequences)
    return array[np.argsort(hash_sequences(array))]


def _resolve_duplicates(entries: dict[str, tuple[str, str]], duplicates: dict[str, set[tuple[str, str]]]) -> None:
    """Set each duplicated sequence's (family, id) in `entries` by majority vote, and delete it on a tie."""
    identical, outvoted, tied = [], [], []
    for sequence, copies in duplicates.items():
        (majority_family, top_count), *other_counts = Counter(family for family, _ in copies).most_common(2)
        entries[sequence] = min(entry for entry in copies if entry[0] == majority_family)
        description = " = ".join(f"{identifier} ({family})" for family, identifier in sorted(copies))
        if not other_counts:
            identical.append(description)
        elif other_counts[0][1] < top_count:
            outvoted.append(description)
        else:
            tied.append(description)
            del entries[sequence]
    if identical:
        log.info(f"{len(identical):,} duplicated reference sequences count once: {format_truncated_list(identical)}")
    warn_about("sequences with several labels, which get the most frequent one", outvoted)
    warn_about("excluded sequences with several labels that tie", tied)
