"""Fits the homology search in two stages: family models in independent shards, and then their calibration."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from protofam.alignment.aligner import Aligner
from protofam.alignment.seed_index import SeedIndex
from protofam.arrays import IntArray
from protofam.auto.family_fit import fit_families
from protofam.auto.family_models import FamilyModels, merge_family_models
from protofam.auto.held_out import MAX_MEMBERS, CrossFitter
from protofam.auto.likelihood import CalibrationSet
from protofam.auto.members import Members
from protofam.auto.mislabels import find_mislabels, screen_references
from protofam.auto.parameters import SearchParameters
from protofam.auto.search import HomologySearch
from protofam.auto.unlabelled import recruit_unlabelled

# Above this fraction, suspects are removed from the models. Rarer ones are often true but unusual members, so they
# stay, and only prevent the calls that rest on them.
_MAX_KEPT_MISLABEL_FRACTION = 0.01
_MAX_MISLABEL_ROUNDS = 2


@dataclass(frozen=True)
class FamilyShard:
    """The models of some families, and those of their references that may be mislabelled."""

    models: FamilyModels
    screened: IntArray


@dataclass(frozen=True)
class FittedSearch:
    """A search with its calibration set.

    Attributes:
        members: With the labels of recruited unlabelled sequences, and without those of removed mislabels.
        corrected_labels: For each reference, the family that it fits instead of its label, or -1.
    """

    search: HomologySearch
    members: Members
    corrected_labels: IntArray
    calibration: CalibrationSet


def fit_family_shard(
    members: Members, shard_index: int, shard_count: int, parameters: SearchParameters, aligner: Aligner
) -> FamilyShard | None:
    """Fit one of `shard_count` runs of families with about equally many residues; None if the run is empty."""
    labels, references = members.labels[: members.reference_count], members.references
    costs = np.bincount(labels, references.packed.lengths)
    families = np.flatnonzero((np.cumsum(costs) - costs) * shard_count // costs.sum() == shard_index)
    if not len(families):
        return None
    seed_index = SeedIndex.build(references.packed, labels, parameters.seeds)
    screened = screen_references(seed_index, np.flatnonzero(np.isin(labels, families)), aligner)
    del seed_index
    return FamilyShard(fit_families(members, families, parameters, aligner), screened)


def calibrate_search(
    members: Members, shards: Sequence[FamilyShard], parameters: SearchParameters, aligner: Aligner, seed: int
) -> FittedSearch:
    """Join the shards, recruit unlabelled sequences, find suspected mislabels, and search the held-out sets."""
    labels, models = members.labels[: members.reference_count], merge_family_models([shard.models for shard in shards])
    search = HomologySearch.build(parameters, members.references, labels, models)
    fitter = CrossFitter(*recruit_unlabelled(search, members, aligner), aligner, seed)
    screened = np.sort(np.concatenate([shard.screened for shard in shards]))[: 4 * MAX_MEMBERS]
    corrected_labels = np.full(len(labels), -1)
    for round_index in range(_MAX_MISLABEL_ROUNDS + 1):
        sample = fitter.sample_members()
        held_out = fitter.hold_out_members(np.union1d(sample, screened[:0] if round_index else screened))
        if round_index == _MAX_MISLABEL_ROUNDS:
            break
        suspects, other_labels = find_mislabels(fitter.search, labels, held_out)
        corrected_labels[suspects] = other_labels
        if np.isin(suspects, sample).sum() <= _MAX_KEPT_MISLABEL_FRACTION * len(sample):
            break
        fitter = _remove_references(fitter, suspects)
    held_out = held_out.select(np.isin(held_out.indices, sample) & (corrected_labels[held_out.indices] < 0))
    calibration = CalibrationSet(held_out, fitter.hold_out_clades(), fitter.hold_out_families(), fitter.search_decoys())
    return FittedSearch(fitter.search, fitter.members, corrected_labels, calibration)


def _remove_references(fitter: CrossFitter, references: IntArray) -> CrossFitter:
    """Refit the families of `references` without them."""
    search, members, families = fitter.search, fitter.members.exclude(references), fitter.members.labels[references]
    refitted = fit_families(members, np.unique(families), search.parameters, fitter.aligner)
    return replace(
        fitter, search=search.replace_models(merge_family_models([search.models, refitted])), members=members
    )
