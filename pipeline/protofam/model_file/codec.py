"""Converts between model classes and the schema's literal keys, so that renaming a field changes no file."""

from dataclasses import asdict
from typing import Any

from protofam.alignment.scoring import Scoring
from protofam.alignment.seed_index import SeedParameters
from protofam.auto.family_models import FamilyModels
from protofam.auto.likelihood import LikelihoodModel
from protofam.auto.members import Recruitment
from protofam.auto.parameters import SearchParameters
from protofam.classifiers.predictors import (
    LinearClassifier,
    NeighbourClassifier,
    PrototypeClassifier,
    SpaceNeighbourClassifier,
)
from protofam.methods.auto_scorer import AutoScorer
from protofam.methods.matrix_scorer import MatrixScorer
from protofam.model.stored_sequences import StoredSequences
from protofam.model.trained import TrainedModel
from protofam.model.validation import ValidationMetrics
from protofam.model_file.document import Document
from protofam.model_file.schema import FORMAT_VERSION
lazy from protofam.model.refit import refit_model

_SEQUENCE_SECTIONS = ("references", "unlabelled", "negatives")
_SEQUENCE_KEYS = frozendict(ids="ids", lengths="lengths", residues="residues", labels="labels")
# For each class, its fields' keys. Both directions read this table; fields that hold objects are nested below.
_KEYS: frozendict[type, dict[str, str]] = frozendict({
    TrainedModel: {
        "settings": "model.settings",
        "origin": "model.origin",
        "reference_residues": "model.reference_residues",
        "families": "model.families",
        "hierarchy_separator": "model.hierarchy_separator",
        "uncalibrated_count": "model.uncalibrated_count",
        "corrected_labels": "references.corrected_labels",
        "margins": "conformal.margins",
    },
    Scoring: {"matrix": "scoring.matrix", "gap_open": "scoring.gap_open", "gap_extend": "scoring.gap_extend"},
    Recruitment: {
        "anchors": "unlabelled.anchors",
        "starts": "unlabelled.region_starts",
        "lengths": "unlabelled.region_lengths",
        "is_tentative": "unlabelled.is_tentative",
    },
    FamilyModels: {
        "families": "search.families",
        "member_counts": "search.member_counts",
        "profile_counts": "search.profile_counts",
        "nearest_distances": "search.nearest_distances",
        "max_distances": "search.max_distances",
        "identities": "search.identities",
        "log_length_means": "search.log_length_means",
        "log_length_variances": "search.log_length_variances",
        "compositions": "search.compositions",
        "members": "search.members",
        "member_profiles": "search.member_profiles",
        "profile_lengths": "search.profile_lengths",
        "first_members": "search.first_members",
        "is_tentative": "search.is_tentative",
        "scores": "search.scores",
        "conservation": "search.conservation",
    },
    LikelihoodModel: {
        "homology_weights": "search.homology_weights",
        "membership_weights": "search.membership_weights",
        "ancestor_weights": "search.ancestor_weights",
        "near_weights": "search.near_weights",
        "width_limit": "search.width_limit",
        "family_prior_weight": "search.family_prior_weight",
        "homology_threshold": "search.homology_threshold",
        "tail_slope": "search.tail_slope",
    },
    ValidationMetrics: {
        "member_counts": "metrics.member_counts",
        "held_out_counts": "metrics.held_out_counts",
        "correct_counts": "metrics.correct_counts",
        "covered_counts": "metrics.covered_counts",
        "confusions": "metrics.confusions",
        "set_sizes": "metrics.set_sizes",
        "reliability": "metrics.reliability",
    },
    AutoScorer: {"weights": "auto.weights"},
    MatrixScorer: {
        "measure": "matrix.measure",
        "exemplars": "matrix.exemplars",
        "self_scores": "matrix.self_scores",
        "inverse_temperature": "matrix.inverse_temperature",
    },
    PrototypeClassifier: {
        "columns": "matrix.columns",
        "alphas": "prototypes.alphas",
        "offsets": "prototypes.offsets",
        "labels": "prototypes.labels",
    },
    LinearClassifier: {"columns": "matrix.columns", "weights": "linear.weights", "biases": "linear.biases"},
    NeighbourClassifier: {
        "columns": "matrix.columns",
        "labels": "neighbours.labels",
        "k": "neighbours.k",
        "margin_weight": "neighbours.margin_weight",
    },
    SpaceNeighbourClassifier: {
        "columns": "matrix.columns",
        "points": "space_neighbour.points",
        "labels": "space_neighbour.labels",
    },
})  # fmt: skip
_CLASSIFIERS_BY_SECTION: frozendict[str, type] = frozendict(
    prototypes=PrototypeClassifier,
    linear=LinearClassifier,
    neighbours=NeighbourClassifier,
    space_neighbour=SpaceNeighbourClassifier,
)


def serialize_model(model: TrainedModel) -> Document:
    """Return the model as a document of the current format."""
    entries = _collect_entries(model) | {"scoring.karlin_altschul": model.scoring.karlin_altschul}
    for section in _SEQUENCE_SECTIONS:
        entries |= {f"{section}.{key}": getattr(getattr(model, section), name) for name, key in _SEQUENCE_KEYS.items()}
    parameters = asdict(model.search_parameters)
    entries |= {"search.seed_parameters": parameters.pop("seeds"), "search.parameters": parameters}
    return Document(FORMAT_VERSION).add_entries(entries)


def _collect_entries(instance: object) -> dict[str, Any]:
    entries = {key: getattr(instance, name) for name, key in _KEYS[type(instance)].items()}
    for child in vars(instance).values():
        if type(child) in _KEYS:
            entries |= _collect_entries(child)
    return entries


def build_model(document: Document, threads: int | None = None) -> TrainedModel:
    """Return the model of a validated document of the current format. `threads` applies to a refit."""

    def build[Instance](cls: type[Instance], **nested: object) -> Instance:
        return cls(**{name: document[key] for name, key in _KEYS[cls].items()}, **nested)

    parameters = document["scoring.karlin_altschul"]
    values = {
        name: document[key] for name, key in _KEYS[TrainedModel].items() if key.partition(".")[0] in document.sections
    }
    values["scoring"] = build(Scoring, stored_parameters=parameters and tuple(parameters))
    values["metrics"], values["recruitment"] = build(ValidationMetrics), build(Recruitment)
    for section in _SEQUENCE_SECTIONS:
        values[section] = StoredSequences(
            **{name: document[f"{section}.{key}"] for name, key in _SEQUENCE_KEYS.items()}
        )
    for section in _CLASSIFIERS_BY_SECTION.keys() & document.sections:
        values["scorer"] = build(MatrixScorer, classifier=build(_CLASSIFIERS_BY_SECTION[section]))
    if "search" not in document.sections:
        return refit_model(values, threads)
    if "auto" in document.sections:
        values["scorer"] = build(AutoScorer)
    search_parameters = SearchParameters(
        SeedParameters(**document["search.seed_parameters"]), **document["search.parameters"]
    )
    return TrainedModel(
        search_parameters=search_parameters,
        family_models=build(FamilyModels),
        likelihood=build(LikelihoodModel),
        **values,
    )
