"""The schema of the current format, and its validation."""

from dataclasses import dataclass
from typing import Any, Literal, Union, get_args, get_origin

import numpy as np

from protofam.arrays import AnyArray
from protofam.model_file.document import Document

FORMAT_VERSION = 2
_LETTER_COUNT = 23


class SchemaError(ValueError):
    """A document that violates the schema."""


@dataclass(frozen=True)
class ArraySpec:
    """The declaration of an array.

    Attributes:
        dtype: An abstract or concrete NumPy scalar type; np.object_ means strings.
        shape: Fixed sizes, or dimension names. A name has one size throughout a document.
        index_into: The dimension that the elements index.
        minimum: The lowest valid index; −1 where it stands for "none".
        sums_to: The dimension that the elements, which are positive, partition.
    """

    dtype: type
    shape: tuple[str | int, ...]
    index_into: str | None = None
    minimum: int = 0
    sums_to: str | None = None


def _declare_sequences(section: str, dimension: str, min_label: int) -> dict[str, ArraySpec]:
    return {
        f"{section}.ids": ArraySpec(np.object_, (dimension,)),
        f"{section}.lengths": ArraySpec(np.int64, (dimension,), sums_to=f"{dimension}_residue"),
        f"{section}.residues": ArraySpec(np.uint8, (f"{dimension}_residue",), "letter"),
        f"{section}.labels": ArraySpec(np.integer, (dimension,), "family", min_label),
    }


# An entry is an ArraySpec or the type of a JSON value. A section is present with all its entries, or absent.
SCHEMA: frozendict[str, Any] = frozendict({
    "model.settings": dict[str, str | int | float | bool | list[str] | None],
    "model.origin": dict[str, str],
    "model.reference_residues": int,
    "model.hierarchy_separator": str | None,
    "model.uncalibrated_count": int,
    "model.families": ArraySpec(np.object_, ("family",)),

    "scoring.matrix": str,
    "scoring.gap_open": int,
    "scoring.gap_extend": int,
    "scoring.karlin_altschul": tuple[float, float] | None,

    **_declare_sequences("references", "reference", min_label=0),
    "references.corrected_labels": ArraySpec(np.integer, ("reference",), "family", minimum=-1),
    **_declare_sequences("unlabelled", "unlabelled", min_label=-1),
    "unlabelled.anchors": ArraySpec(np.integer, ("unlabelled",), "reference", minimum=-1),
    "unlabelled.region_starts": ArraySpec(np.integer, ("unlabelled",)),
    "unlabelled.region_lengths": ArraySpec(np.integer, ("unlabelled",)),
    "unlabelled.is_tentative": ArraySpec(np.bool_, ("unlabelled",)),
    **_declare_sequences("negatives", "negative", min_label=0),

    "metrics.member_counts": ArraySpec(np.integer, ("family",)),
    "metrics.held_out_counts": ArraySpec(np.integer, ("family",)),
    "metrics.correct_counts": ArraySpec(np.integer, ("family",)),
    "metrics.covered_counts": ArraySpec(np.integer, ("family",)),
    "metrics.confusions": list[tuple[str, str, int]],
    "metrics.set_sizes": list[float],
    "metrics.reliability": list[tuple[float, float, int]],

    "search.parameters": dict[str, float],
    "search.seed_parameters": dict[str, str | int],
    "search.families": ArraySpec(np.integer, ("family",), "family"),
    "search.member_counts": ArraySpec(np.integer, ("family",), sums_to="member"),
    "search.profile_counts": ArraySpec(np.integer, ("family",), sums_to="profile"),
    "search.nearest_distances": ArraySpec(np.floating, ("family",)),
    "search.max_distances": ArraySpec(np.floating, ("family",)),
    "search.identities": ArraySpec(np.integer, ("family", "pivot")),
    "search.log_length_means": ArraySpec(np.floating, ("family",)),
    "search.log_length_variances": ArraySpec(np.floating, ("family",)),
    "search.compositions": ArraySpec(np.floating, ("family", 20)),
    "search.members": ArraySpec(np.integer, ("member",), "reference"),
    "search.member_profiles": ArraySpec(np.integer, ("member",), "profile"),
    "search.profile_lengths": ArraySpec(np.int64, ("profile",), sums_to="profile_column"),
    "search.first_members": ArraySpec(np.integer, ("profile",), "member"),
    "search.is_tentative": ArraySpec(np.bool_, ("profile",)),
    "search.scores": ArraySpec(np.int8, ("profile_column", _LETTER_COUNT)),
    "search.conservation": ArraySpec(np.uint8, ("profile_column",)),
    "search.homology_weights": ArraySpec(np.floating, (4,)),
    "search.membership_weights": ArraySpec(np.floating, (8,)),
    "search.ancestor_weights": ArraySpec(np.floating, (7,)),
    "search.near_weights": ArraySpec(np.floating, (2,)),
    "search.width_limit": float,
    "search.family_prior_weight": float,
    "search.homology_threshold": float,
    "search.tail_slope": float,

    "conformal.margins": ArraySpec(np.floating, ("held_out",)),

    "auto.weights": ArraySpec(np.floating, (10,)),

    "matrix.measure": Literal["significance", "distance", "cosine", "reciprocal"],
    "matrix.columns": ArraySpec(np.integer, ("column",)),
    "matrix.exemplars": ArraySpec(np.object_, ("column",)),
    "matrix.self_scores": ArraySpec(np.integer, ("column",)),
    "matrix.inverse_temperature": float,

    "prototypes.alphas": ArraySpec(np.floating, ("prototype", "column")),
    "prototypes.offsets": ArraySpec(np.floating, ("prototype",)),
    "prototypes.labels": ArraySpec(np.integer, ("prototype",), "family"),

    "linear.weights": ArraySpec(np.floating, ("family", "column")),
    "linear.biases": ArraySpec(np.floating, ("family",)),

    "neighbours.labels": ArraySpec(np.integer, ("column",), "family"),
    "neighbours.k": int,
    "neighbours.margin_weight": float,

    "space_neighbour.points": ArraySpec(np.floating, ("point", "column")),
    "space_neighbour.labels": ArraySpec(np.integer, ("point",), "family"),
})  # fmt: skip

REQUIRED_SECTIONS = frozenset({"model", "scoring", "references", "unlabelled", "negatives", "metrics"})
_MATRIX_SECTIONS = [{"conformal", "matrix", name} for name in ("prototypes", "linear", "neighbours", "space_neighbour")]
# A document has the required sections and exactly one of these sets. Without `search`, it is refitted on loading.
SCORER_SECTIONS = (
    {"search", "conformal", "auto"},
    *({"search", *sections} for sections in _MATRIX_SECTIONS),
    set[str](),
    *_MATRIX_SECTIONS,
)


def validate_document(document: Document) -> None:
    """Check the sections, keys, value types, dtypes, shapes and index ranges. Float data is not scanned.

    Raises:
        SchemaError: At the first violation; the message names the key.
    """
    sections = set(document.sections)
    if not any(sections == REQUIRED_SECTIONS | scorer_sections for scorer_sections in SCORER_SECTIONS):
        raise SchemaError(f"the sections {', '.join(sorted(sections))} do not form a model")
    specs = {key: spec for key, spec in SCHEMA.items() if key.partition(".")[0] in sections}
    array_specs = {key: spec for key, spec in specs.items() if isinstance(spec, ArraySpec)}
    value_keys = specs.keys() - array_specs.keys()
    if mismatched_keys := (array_specs.keys() ^ document.arrays.keys()) | (value_keys ^ document.values.keys()):
        raise SchemaError(f"missing or unexpected keys: {', '.join(sorted(mismatched_keys))}")
    for key, value in document.values.items():
        if not _matches_type(value, specs[key]):
            raise SchemaError(f"{key} must have the type {specs[key]}; got {value!r:.80}")
    sizes = {"letter": _LETTER_COUNT}
    for key, spec in array_specs.items():
        _validate_array(key, document.arrays[key], spec, sizes)
    for key, spec in array_specs.items():
        array = document.arrays[key]
        if spec.index_into and array.size and not spec.minimum <= array.min() <= array.max() < sizes[spec.index_into]:
            raise SchemaError(f"{key} must be between {spec.minimum} and {sizes[spec.index_into] - 1}")
        if spec.sums_to and (array.min(initial=1) < 1 or array.sum() != sizes[spec.sums_to]):
            raise SchemaError(f"{key} must be positive and sum to {sizes[spec.sums_to]}")


def _validate_array(key: str, array: AnyArray, spec: ArraySpec, sizes: dict[str, int]) -> None:
    """Check the dtype and the shape, and record in `sizes` the dimensions that occur for the first time."""
    if not np.issubdtype(array.dtype, spec.dtype) or (array.dtype == object and set(map(type, array)) - {str}):
        expected_dtype = "string" if spec.dtype is np.object_ else spec.dtype.__name__
        raise SchemaError(f"{key} must have the dtype {expected_dtype}; got {array.dtype}")
    expected_shape = tuple(
        sizes.setdefault(dimension, size) if isinstance(dimension, str) else dimension
        for dimension, size in zip(spec.shape, array.shape, strict=False)
    )
    if array.ndim != len(spec.shape) or array.shape != expected_shape:
        raise SchemaError(f"{key} must have the shape {spec.shape} = {expected_shape}; got {array.shape}")


def _matches_type(value: Any, annotation: Any) -> bool:
    """Test a JSON value against a type annotation. Lists and tuples are interchangeable."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Union:
        return any(_matches_type(value, argument) for argument in arguments)
    if origin is Literal:
        return value in arguments
    if origin is dict:
        return isinstance(value, dict) and all(_matches_type(item, arguments[1]) for item in value.values())
    if origin in (list, tuple):
        if not isinstance(value, list | tuple):
            return False
        item_types = arguments if origin is tuple else arguments * len(value)
        return len(value) == len(item_types) and all(map(_matches_type, value, item_types, strict=True))
    return isinstance(value, int | float if annotation is float else annotation)
