"""Adds members and families to a model."""

from dataclasses import fields, replace

import numpy as np
from threadpoolctl import threadpool_limits

from protofam.alignment.aligner import Aligner
from protofam.arrays import BoolArray, IntArray, get_lengths, hash_sequences
from protofam.auto.family_fit import fit_families
from protofam.auto.family_models import merge_family_models
from protofam.auto.held_out import CrossFitter
from protofam.auto.members import Members
from protofam.auto.mislabels import find_mislabels
from protofam.auto.search import HomologySearch
from protofam.errors import InputError, log, warn_about
from protofam.methods.auto_scorer import AutoScorer
from protofam.model.stored_sequences import StoredSequences
from protofam.model.train import (
    TrainingSet,
    build_members,
    build_training_set,
    describe_origin,
    label_negatives,
    train_model,
)
from protofam.model.trained import TrainedModel
from protofam.model.validation import ValidationMetrics
from protofam.sequences.reference import MAX_FAMILIES, MAX_REFERENCES, Reference, SequenceSet
from protofam.settings import Config, TrainingConfig

# Past this fraction of references that the calibration has not seen, an update retrains.
MAX_UNCALIBRATED_FRACTION = 0.1


def update_model(model: TrainedModel, additions: Reference, aligner: Aligner) -> TrainedModel:
    """Return the model with `additions`. A sequence that it already has takes the new id and label.

    Only the changed families are refitted, unless much has changed or the method is one of the papers'.

    Raises:
        InputError: If the result exceeds a limit of size.
    """
    if len(model.references) < model.reference_count:
        log.warning(
            f"the model comes from format 1 and has only its {len(model.references):,} exemplars of "
            f"{model.reference_count:,} references; retrain from the reference file to use them all"
        )
    reference, old_indices, is_changed = _merge_references(model, additions)
    names = {field.name for field in fields(TrainingConfig)}
    config = Config.from_mapping({name: value for name, value in model.settings.items() if name in names})
    unlabelled, negatives = (SequenceSet(stored.ids, stored.unpack()) for stored in (model.unlabelled, model.negatives))
    training_set = build_training_set(reference, unlabelled, negatives, config)
    uncalibrated_count = model.uncalibrated_count + int(is_changed.sum())
    is_relabelled = is_changed[old_indices].any()
    if (
        is_relabelled
        or not isinstance(model.scorer, AutoScorer)
        or uncalibrated_count > MAX_UNCALIBRATED_FRACTION * len(reference.ids)
    ):
        return train_model(training_set, config, aligner)
    with threadpool_limits(1):
        updated = _refit_changed_families(
            model, model.scorer, training_set, old_indices, np.flatnonzero(is_changed), aligner
        )
    return replace(updated, uncalibrated_count=uncalibrated_count)


def _merge_references(model: TrainedModel, additions: Reference) -> tuple[Reference, IntArray, BoolArray]:
    """Return the joint reference, the index in it of each old reference, and the mask of new or relabelled ones."""
    old_count, old_names = len(model.references), model.families[model.references.labels]
    sequences = np.concatenate([model.references.unpack(), additions.sequences])
    ids = np.concatenate([model.references.ids, additions.ids])
    names = np.concatenate([old_names, additions.families[additions.labels]])
    _, last, inverse = np.unique(hash_sequences(sequences)[::-1], return_index=True, return_inverse=True)
    kept, old_indices = len(sequences) - 1 - last, inverse[::-1][:old_count]
    families, labels = np.unique(names[kept], return_inverse=True)
    if len(families) > MAX_FAMILIES or len(kept) > MAX_REFERENCES:
        raise InputError(f"the updated model would exceed {MAX_FAMILIES:,} families or {MAX_REFERENCES:,} references")
    is_changed = np.ones(len(kept), bool)
    is_changed[old_indices] = names[kept][old_indices] != old_names
    relabelled = np.flatnonzero(is_changed[old_indices])
    warn_about(
        "relabelled references",
        (f"{ids[row]} ({old_names[row]} to {names[kept[old_indices[row]]]})" for row in relabelled),
    )
    return Reference(ids[kept], sequences[kept], labels, families), old_indices, is_changed


def _refit_changed_families(
    model: TrainedModel,
    scorer: AutoScorer,
    training_set: TrainingSet,
    old_indices: IntArray,
    new_indices: IntArray,
    aligner: Aligner,
) -> TrainedModel:
    """Refit the families of the references `new_indices`, and hold those out to check their labels."""
    reference, parameters, size = training_set.reference, model.search_parameters, len(training_set.reference.ids)
    # Both maps end in -1, which the index -1 selects.
    family_map, reference_map = (
        np.append(np.searchsorted(reference.families, model.families), -1),
        np.append(old_indices, -1),
    )
    is_unlabelled = np.isin(
        hash_sequences(model.unlabelled.unpack()), hash_sequences(training_set.unlabelled.sequences)
    )
    unlabelled_labels, recruitment = (
        family_map[model.unlabelled.labels[is_unlabelled]],
        model.recruitment.select(is_unlabelled),
    )
    recruitment = replace(recruitment, anchors=reference_map[recruitment.anchors])
    corrected_labels = np.full(size, -1)
    corrected_labels[old_indices] = family_map[model.corrected_labels]
    sequences = build_members(reference, training_set.unlabelled.sequences, aligner).sequences
    members = Members(sequences, np.append(reference.labels, unlabelled_labels), recruitment)
    members = members.exclude(np.delete(old_indices, model.family_models.members))

    old_models = model.family_models
    models = [replace(old_models, families=family_map[old_models.families], members=old_indices[old_models.members])]
    if len(new_indices):
        models.append(fit_families(members, np.unique(reference.labels[new_indices]), parameters, aligner))
    search = HomologySearch.build(parameters, members.references, reference.labels, merge_family_models(models))
    fitter = CrossFitter(search, members, aligner, model.settings["seed"])
    held_out = fitter.hold_out_members(new_indices[search.models.member_counts[reference.labels[new_indices]] > 1])
    suspects, other_labels = find_mislabels(search, reference.labels, held_out)
    corrected_labels[suspects] = other_labels

    new_metrics = ValidationMetrics.compute(
        reference, held_out.indices, held_out.observations.rank_families(scorer.weights), model.margins
    )
    counts = {name: getattr(new_metrics, name) for name in ("held_out_counts", "correct_counts", "covered_counts")}
    for name, values in counts.items():
        values[family_map[:-1]] += getattr(model.metrics, name)
    # The references that a format 1 model lacks still count.
    member_counts = np.bincount(reference.labels[new_indices], minlength=len(reference.families))
    member_counts[family_map[:-1]] += model.metrics.member_counts
    return replace(
        model,
        origin=describe_origin(training_set),
        families=reference.families,
        reference_residues=model.reference_residues + int(get_lengths(reference.sequences[new_indices]).sum()),
        references=StoredSequences.pack(reference.ids, reference.sequences, reference.labels),
        corrected_labels=corrected_labels,
        unlabelled=StoredSequences.pack(*training_set.unlabelled, unlabelled_labels),
        recruitment=recruitment,
        negatives=label_negatives(training_set.negatives, search, aligner),
        family_models=search.models,
        metrics=replace(model.metrics, member_counts=member_counts, **counts),
    )
