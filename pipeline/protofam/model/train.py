"""From a reference to a calibrated model: the one path of training, of each evaluation fold and of a refit."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from importlib.metadata import version

import numpy as np
from threadpoolctl import threadpool_limits

from protofam.alignment.aligner import Aligner
from protofam.arrays import IntArray, StringArray, get_lengths, make_string_array
from protofam.auto.fit import FamilyShard, FittedSearch, calibrate_search, fit_family_shard
from protofam.auto.likelihood import fit_likelihood_model, fit_ranking_weights
from protofam.auto.members import Members, Recruitment
from protofam.auto.observations import observe_in_batches
from protofam.auto.parameters import SearchParameters
from protofam.auto.preparation import prepare_sequences
from protofam.auto.search import HomologySearch
from protofam.calibration.family_scores import FamilyScores
from protofam.errors import InputError, log, warn_about
from protofam.methods.auto_scorer import AutoScorer
from protofam.methods.fit import check_matrix_memory, fit_matrix_scorer
from protofam.methods.scorer import Scorer
from protofam.methods.spec import MethodSpec, parse_method
from protofam.model.stored_sequences import StoredSequences
from protofam.model.trained import TrainedModel
from protofam.model.validation import ValidationMetrics
from protofam.sequences.hierarchy import Hierarchy
from protofam.sequences.packed import PackedSequences
from protofam.sequences.reference import Reference, SequenceSet
from protofam.settings import Config, Stage

NO_SEQUENCES = SequenceSet(make_string_array([]), make_string_array([]))


@dataclass(frozen=True)
class TrainingSet:
    """No sequence of `unlabelled` or `negatives` is a reference."""

    reference: Reference
    unlabelled: SequenceSet = NO_SEQUENCES
    negatives: SequenceSet = NO_SEQUENCES


def build_training_set(
    reference: Reference, unlabelled: SequenceSet, negatives: SequenceSet, config: Config
) -> TrainingSet:
    """Keep the sequences that the method can use, and check the settings against them before any work.

    Raises:
        InputError: If the method lacks an unlabelled set or would exceed the physical memory, or the labels do not
            form a hierarchy.
    """
    method = parse_method(config.training.method)
    if len(unlabelled.ids) and not method.uses_unlabelled:
        log.warning(f"method {method.name} ignores unlabelled proteins; auto and the -se methods use them")
        unlabelled = NO_SEQUENCES
    if method.requires_unlabelled and not len(unlabelled.ids):
        raise InputError(f"method {method.name} needs unlabelled proteins: set unlabelled, for example to the queries")
    if method.is_matrix_method:
        sizes = (len(reference.ids), len(reference.ids) + len(unlabelled.ids))
        check_matrix_memory(*sizes, f"method {method.name}", "use method auto, which does not")
    if config.training.hierarchy_separator:
        Hierarchy.build(reference.families, config.training.hierarchy_separator)
    references = set(reference.sequences)
    warn_about(
        "ignored negatives that are references",
        (name for name, sequence in zip(*negatives, strict=True) if sequence in references),
    )
    return TrainingSet(
        reference,
        _remove_sequences(unlabelled, references | set(negatives.sequences)),
        _remove_sequences(negatives, references),
    )


def _remove_sequences(sequences: SequenceSet, removed: set[str]) -> SequenceSet:
    is_kept = np.array([sequence not in removed for sequence in sequences.sequences], bool)
    return SequenceSet(sequences.ids[is_kept], sequences.sequences[is_kept])


def build_members(reference: Reference, unlabelled: StringArray, aligner: Aligner) -> Members:
    packed = PackedSequences.from_strings([*reference.sequences, *unlabelled])
    labels = np.concatenate([reference.labels, np.full(len(unlabelled), -1)])
    return Members(prepare_sequences(packed, aligner.table), labels, Recruitment.create_empty(len(unlabelled)))


def fit_search(
    reference: Reference, unlabelled: StringArray, seed: int, aligner: Aligner, shards: Sequence[FamilyShard] = ()
) -> FittedSearch:
    """Fit and cross-validate the homology search. `shards` from `fit_family_shard` save time, and change no result."""
    members, parameters = build_members(reference, unlabelled, aligner), SearchParameters()
    # The tasks run on their own threads, which BLAS's would compete with.
    with threadpool_limits(1):
        shards = shards or list(filter(None, [fit_family_shard(members, 0, 1, parameters, aligner)]))
        return calibrate_search(members, shards, parameters, aligner, seed)


def train_model(
    training_set: TrainingSet, config: Config, aligner: Aligner, shards: Sequence[FamilyShard] = ()
) -> TrainedModel:
    """Train a model that is identical for any number of threads and shards."""
    method, seed = parse_method(config.training.method), config.training.seed
    unlabelled = (NO_SEQUENCES if method.is_matrix_method else training_set.unlabelled).sequences
    fitted = fit_search(training_set.reference, unlabelled, seed, aligner, shards)
    # BLAS rounding depends on the thread count.
    with threadpool_limits(1):
        return fit_and_calibrate(method, training_set, fitted, config, aligner, np.random.default_rng(seed))


def fit_and_calibrate(
    method: MethodSpec,
    training_set: TrainingSet,
    fitted: FittedSearch,
    config: Config,
    aligner: Aligner,
    rng: np.random.Generator,
    held_out_count: float = math.inf,
) -> TrainedModel:
    """Fit the ranking of `method` and the likelihood ratios of the search.

    Args:
        rng, held_out_count: As for `fit_matrix_method`; they apply to the papers' methods only.
    """
    reference, unlabelled, search = training_set.reference, training_set.unlabelled, fitted.search
    measure, separator = method.fixed_measure or config.training.measure, config.training.hierarchy_separator
    scorer: Scorer
    if method.is_matrix_method:
        scorer, indices, scores = fit_matrix_scorer(
            method, measure, reference, unlabelled.sequences, aligner, rng, held_out_count
        )
        labels, recruitment = np.full(len(unlabelled.ids), -1), Recruitment.create_empty(len(unlabelled.ids))
        is_stored = np.ones(len(labels), bool)
    else:
        scorer, indices, scores = _fit_auto_scorer(fitted, reference.labels)
        labels, recruitment = fitted.members.labels[len(reference.ids) :], fitted.members.recruitment
        is_stored = labels >= 0
    margins = np.sort(scores.compute_label_margins(reference.labels[indices]))
    hierarchy = Hierarchy.build(reference.families, separator) if separator else None
    threshold = search.parameters.homology_threshold
    return TrainedModel(
        settings=config.get_parameters(Stage.TRAIN)
        | {"method": method.name, "measure": measure}
        | aligner.scoring.to_settings(),
        origin=describe_origin(training_set),
        scoring=aligner.scoring,
        families=reference.families,
        hierarchy_separator=separator,
        reference_residues=int(get_lengths(reference.sequences).sum()),
        references=StoredSequences.pack(reference.ids, reference.sequences, reference.labels),
        corrected_labels=fitted.corrected_labels,
        unlabelled=StoredSequences.pack(unlabelled.ids[is_stored], unlabelled.sequences[is_stored], labels[is_stored]),
        recruitment=recruitment.select(is_stored),
        negatives=label_negatives(training_set.negatives, search, aligner),
        search_parameters=search.parameters,
        family_models=search.models,
        likelihood=fit_likelihood_model(fitted.calibration, reference.labels, threshold, hierarchy),
        scorer=scorer,
        margins=margins,
        metrics=ValidationMetrics.compute(reference, indices, scores, margins),
    )


def _fit_auto_scorer(fitted: FittedSearch, labels: IntArray) -> tuple[AutoScorer, IntArray, FamilyScores]:
    held_out = fitted.calibration.members
    weights = fit_ranking_weights(held_out, labels)
    return AutoScorer(weights), held_out.indices, held_out.observations.rank_families(weights)


def label_negatives(negatives: SequenceSet, search: HomologySearch, aligner: Aligner) -> StoredSequences:
    """Store the negatives with their best families, in the order that NegativeIndex needs."""
    prepared = prepare_sequences(PackedSequences.from_strings(negatives.sequences), aligner.table)
    observations = observe_in_batches(search, prepared, aligner)
    families = observations.best["family"]
    order = np.lexsort((-observations.significances, families))
    return StoredSequences.pack(negatives.ids[order], negatives.sequences[order], families[order])


def describe_origin(training_set: TrainingSet) -> dict[str, str]:
    """Return the protofam version, and checksums that do not depend on the order or layout of the input files."""

    def compute_checksum(*columns: StringArray) -> str:
        checksum = sha256()
        for index, row in enumerate(zip(*columns, strict=True)):
            checksum.update(("\n" * bool(index) + "\t".join(row)).encode())
        return checksum.hexdigest() if len(columns[0]) else ""

    reference = training_set.reference
    return {
        "protofam": version("protofam"),
        "reference_sha256": compute_checksum(reference.ids, reference.families[reference.labels], reference.sequences),
        "unlabelled_sha256": compute_checksum(training_set.unlabelled.sequences),
        "negatives_sha256": compute_checksum(training_set.negatives.sequences),
    }
