"""Every setting, declared once.

The command's options, the workflow's validation and fingerprints, the jobs' configuration, the provenance record and
the library's keyword arguments are derived from these fields. A test checks config/config.yaml against them.
"""

import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields
from enum import Flag, auto
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from types import NoneType
from typing import Any, Literal, Self, Union, get_args, get_origin

from protofam.errors import InputError


class Stage(Flag):
    """The stages that read a setting. WORKFLOW marks a setting that only the workflow has."""

    ALIGN = auto()
    TRAIN = auto()
    PREDICT = auto()
    EVALUATE = auto()
    UPDATE = auto()
    EXTRACT = auto()
    WORKFLOW = auto()


_TRAIN_EVALUATE = Stage.TRAIN | Stage.EVALUATE
_SCORING_STAGES = Stage.ALIGN | _TRAIN_EVALUATE
_READING_STAGES = _TRAIN_EVALUATE | Stage.UPDATE
_ALL_STAGES = _SCORING_STAGES | Stage.PREDICT | Stage.UPDATE | Stage.EXTRACT


@dataclass(frozen=True)
class Range:
    """The valid interval of a number, closed unless `exclusive`."""

    minimum: float = -math.inf
    maximum: float = math.inf
    exclusive: bool = False

    def __contains__(self, value: float) -> bool:
        return self.minimum < value < self.maximum if self.exclusive else self.minimum <= value <= self.maximum

    def __str__(self) -> str:
        if self.maximum == math.inf:
            return f"{'>' if self.exclusive else '>='} {self.minimum}"
        return f"between {self.minimum} and {self.maximum}" + (" (exclusive)" if self.exclusive else "")


FRACTION = Range(0, 1, exclusive=True)
_PERCENT = Range(0, 100)
# The NCBI translation tables that both Biopython and Prodigal implement.
GENETIC_CODES = (1, 2, 3, 4, 5, 6, 9, 10, 11, 12, 13, 14, 15, 16, 21, 22, 23, 24, 25, 26, 29, 30, 32, 33)


def declare(default: Any, stages: Stage, description: str, valid_range: Range | None = None) -> Any:
    """Declare a setting as a dataclass field.

    The field's annotation is its type: bool, int, float, str, Path, a Literal of choices or tuple[str, ...], each
    optionally `| None`. A Path is an input file or directory, unless the field belongs to ExecutionConfig.
    """
    return field(default=default, metadata={"stages": stages, "description": description, "valid_range": valid_range})


@dataclass(frozen=True, kw_only=True)
class _Section:
    """Converts and validates its fields on construction."""

    def __post_init__(self) -> None:
        for setting in _get_section_settings(type(self)):
            object.__setattr__(self, setting.name, setting.parse(getattr(self, setting.name)))


@dataclass(frozen=True, kw_only=True)
class ReferenceConfig(_Section):
    """Where the reference is, and how it is read."""

    reference: Path | None = declare(None, _READING_STAGES, "a sequence file, or a directory with one file per family")
    labels: Path | None = declare(None, _READING_STAGES, "a table of id and family; not needed for a directory")
    label_pattern: str | None = declare(
        None, _READING_STAGES, "a regular expression whose first group takes the family from the FASTA header"
    )
    family_name: str | None = declare(None, _READING_STAGES, "makes a reference without labels one family of this name")
    id_column: str | None = declare(None, _READING_STAGES, "the heading of the table's id column")
    family_column: str | None = declare(None, _READING_STAGES, "the heading of the table's family column")


@dataclass(frozen=True, kw_only=True)
class TrainingConfig(_Section):
    """What a model depends on, beside its reference. `parse_method` and `Scoring` validate the names."""

    unlabelled: Path | None = declare(None, Stage.TRAIN, "proteins for semi-supervised training, such as the queries")
    negatives: Path | None = declare(None, Stage.TRAIN, "known non-members; no call resembles one more than its family")
    hierarchy_separator: str | None = declare(None, Stage.TRAIN, "splits labels into levels, such as / or .")
    method: str = declare("auto", Stage.TRAIN, "auto, or a method of the papers: crpc-3, space-svm, best-hit, ...")
    measure: Literal["significance", "distance", "cosine", "reciprocal"] = declare(
        "significance", _TRAIN_EVALUATE, "the dissimilarity measure for the papers' methods"
    )
    matrix: str = declare("blosum62", _SCORING_STAGES, "the substitution matrix")
    gap_open: int | None = declare(
        None, _SCORING_STAGES, "a gap of length k costs gap_open + k * gap_extend (default: by matrix)", Range(0, 100)
    )
    gap_extend: int | None = declare(
        None, _SCORING_STAGES, "the cost per residue of a gap (default: by matrix)", Range(1, 20)
    )
    seed: int = declare(0, _TRAIN_EVALUATE, "the random seed for fold assignment", Range(0))


@dataclass(frozen=True, kw_only=True)
class PredictionConfig(_Section):
    """How a model's scores become rows of predictions.tsv."""

    max_wrong: float = declare(0.015, Stage.PREDICT, "the target false discovery rate; lower is stricter", FRACTION)
    error_rate: float = declare(0.05, Stage.PREDICT, "the rate at which prediction sets miss the true family", FRACTION)
    family_breadth: Literal["reference", "homology"] = declare(
        "reference", Stage.PREDICT, "a family is as broad as its references show, or includes every homologue"
    )
    member_fraction: float | None = declare(
        None, Stage.PREDICT, "the expected fraction of members; makes rows independent (default: estimated)", FRACTION
    )
    min_identity: float | None = declare(None, Stage.PREDICT, "the percent identity that a call needs", _PERCENT)
    min_coverage: float | None = declare(None, Stage.PREDICT, "the reference coverage that a call needs", _PERCENT)
    max_evalue: float | None = declare(None, Stage.PREDICT, "the highest E-value of a call", Range(0))
    genetic_code: int | None = declare(
        None,
        Stage.PREDICT | Stage.EXTRACT,
        "the NCBI translation table for nucleotide queries (default: 11 or 4, detected)",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.genetic_code not in (None, *GENETIC_CODES):
            raise InputError(f"genetic_code must be one of {str(GENETIC_CODES)[1:-1]}; got {self.genetic_code}")


@dataclass(frozen=True, kw_only=True)
class EvaluationConfig(_Section):
    """The design of a cross-validation."""

    methods: tuple[str, ...] | None = declare(
        None, Stage.EVALUATE, "comma-separated method names (default: auto,best-hit; for a matrix, space-svm,best-hit)"
    )
    folds: int = declare(10, Stage.EVALUATE, "the number of folds", Range(2))
    repeats: int = declare(10, Stage.EVALUATE, "the number of repetitions", Range(1))
    group_relatives: bool = declare(False, Stage.EVALUATE, "keep close relatives in one fold")
    learning_curves: bool = declare(False, Stage.EVALUATE, "vary the sizes of the labelled and unlabelled sets")


@dataclass(frozen=True, kw_only=True)
class WorkflowConfig(_Section):
    """The workflow's inputs and targets, which the single commands take as arguments."""

    model: Path | None = declare(None, Stage.WORKFLOW | Stage.TRAIN, "a trained model, instead of a reference")
    queries: Path | None = declare(
        None, Stage.WORKFLOW | Stage.PREDICT, "a proteome or genome file, or a directory of them"
    )
    domains: bool = declare(True, Stage.WORKFLOW | Stage.PREDICT, "also write the domains of each protein")


@dataclass(frozen=True, kw_only=True)
class ExecutionConfig(_Section):
    """Settings that change no result, and so enter no fingerprint."""

    outdir: Path | None = declare(None, Stage.WORKFLOW, "the output directory")
    engine: Literal["auto", "parasail"] = declare("auto", _ALL_STAGES, "the alignment engine; results are identical")
    threads: int | None = declare(
        None, _ALL_STAGES, "the number of threads (default: all cores; in the workflow, up to 8 per job)", Range(1)
    )
    shards: int | None = declare(
        None, Stage.WORKFLOW, "the number of alignment jobs (default: by input size)", Range(1, 1000)
    )
    keep_query_scores: bool = declare(True, Stage.WORKFLOW, "cache the queries' alignment scores for reruns")


@dataclass(frozen=True)
class Config:
    """All settings, by section. Users see one flat namespace."""

    reference: ReferenceConfig
    training: TrainingConfig
    prediction: PredictionConfig
    evaluation: EvaluationConfig
    workflow: WorkflowConfig
    execution: ExecutionConfig

    @classmethod
    def from_mapping(cls, values: Mapping[str, Any]) -> Self:
        """Build the configuration from values by setting name. Missing settings take their defaults.

        Raises:
            InputError: If a name is unknown or a value is invalid.
        """
        if unknown_names := sorted(values.keys() - get_settings().keys()):
            raise InputError(f"unknown setting {', '.join(unknown_names)}; config/config.yaml lists the settings")
        section_types: list[Any] = [section.type for section in fields(cls)]
        return cls(*(
            section_type(**{entry.name: values[entry.name] for entry in fields(section_type) if entry.name in values})
            for section_type in section_types
        ))  # fmt: skip

    def to_mapping(self) -> dict[str, Any]:
        """Return the values by setting name."""
        return {name: value for section in vars(self).values() for name, value in vars(section).items()}

    def get_parameters(self, stages: Stage) -> dict[str, Any]:
        """Return the values that affect the results of `stages`, other than input paths."""
        values, settings = self.to_mapping(), get_settings(stages | Stage.WORKFLOW).values()
        return {s.name: values[s.name] for s in settings if s.affects_results and s.value_type is not Path}

    def get_input_paths(self, stages: Stage) -> dict[str, Path]:
        """Return the input paths of `stages` that are set."""
        values, settings = self.to_mapping(), get_settings(stages | Stage.WORKFLOW).values()
        return {s.name: values[s.name] for s in settings if s.is_input_path and values[s.name]}


@dataclass(frozen=True)
class Setting:
    """One declaration, with its annotation resolved into `value_type`, `choices` and `is_optional`."""

    name: str
    value_type: type
    choices: tuple[str, ...]
    is_optional: bool
    affects_results: bool
    default: Any
    stages: Stage
    description: str
    valid_range: Range | None

    @property
    def is_input_path(self) -> bool:
        return self.value_type is Path and self.affects_results

    def parse(self, value: Any) -> Any:
        """Convert a value from Python, YAML or the command line to the declared type.

        Raises:
            InputError: If the value has another type, or is outside the range or the choices.
        """
        if self.is_optional and (value is None or (isinstance(value, str) and not value)):
            return None
        with suppress(ValueError):
            parsed = _convert(value, self.value_type)
            if (not self.choices or parsed in self.choices) and (not self.valid_range or parsed in self.valid_range):
                return parsed
        expected = f"one of {', '.join(self.choices)}" if self.choices else _TYPE_DESCRIPTIONS[self.value_type]
        raise InputError(
            f"{self.name} must be {expected}{f' {self.valid_range}' * bool(self.valid_range)}; got {value!r}"
        )


_TYPE_DESCRIPTIONS: frozendict[type, str] = frozendict({
    bool: "true or false", int: "an integer", float: "a number", str: "a string", Path: "a path",
    tuple: "one or more names",
})  # fmt: skip


def _convert(value: Any, value_type: Any) -> Any:
    if value_type is bool and str(value).lower() in ("true", "false"):
        return str(value).lower() == "true"
    if value_type is tuple and isinstance(value, Iterable):
        if names := value.replace(",", " ").split() if isinstance(value, str) else list(map(str, value)):
            return tuple(dict.fromkeys(names))
    elif not isinstance(value, bool):
        if value_type is int and isinstance(value, str | Integral):
            return int(value)
        if value_type is float and isinstance(value, str | Real):
            return float(value)
        # Snakemake's `--config` converts a name such as 2027 to an integer.
        if value_type is str and isinstance(value, str | int):
            return str(value)
        if value_type is Path and isinstance(value, str | int | PathLike):
            return Path(str(value) if isinstance(value, int) else value)
    raise ValueError(value)


def _get_section_settings(section_type: Any) -> list[Setting]:
    settings = []
    for entry in fields(section_type):
        alternatives = get_args(entry.type) if get_origin(entry.type) is Union else (entry.type,)
        annotation: Any = alternatives[0]
        choices = get_args(annotation) if get_origin(annotation) is Literal else ()
        value_type = str if choices else get_origin(annotation) or annotation
        is_optional, affects_results = NoneType in alternatives, section_type is not ExecutionConfig
        settings.append(
            Setting(entry.name, value_type, choices, is_optional, affects_results, entry.default, **entry.metadata)
        )
    return settings


def get_settings(stages: Stage = _ALL_STAGES | Stage.WORKFLOW) -> dict[str, Setting]:
    """Return the declarations that any of `stages` reads; those of the workflow alone only with Stage.WORKFLOW."""
    return {
        setting.name: setting
        for section in fields(Config)
        for setting in _get_section_settings(section.type)
        if (setting.stages & stages & ~Stage.WORKFLOW or setting.stages is Stage.WORKFLOW)
        and (Stage.WORKFLOW in stages or Stage.WORKFLOW not in setting.stages)
    }
