"""Training, from files to a model."""

from collections.abc import Mapping
from typing import Any

from protofam.alignment.aligner import Aligner
from protofam.alignment.scoring import Scoring
from protofam.errors import InputError
from protofam.io.query_reader import read_sequence_set
from protofam.io.reference_reader import read_reference
from protofam.methods.spec import parse_method
from protofam.model.train import TrainingSet, build_training_set, train_model
from protofam.model.trained import TrainedModel
from protofam.sequences.reference import Reference
from protofam.settings import Config

# The library's in-memory inputs by setting name. Each replaces the path of that setting.
type InMemoryInputs = Mapping[str, Any]


def read_configured_reference(config: Config, in_memory: InMemoryInputs = frozendict()) -> Reference:
    """Check the scoring and read the reference, for training and evaluation alike."""
    Scoring.from_config(config.training).check_logarithmic_regime()
    source = in_memory.get("reference", config.reference.reference)
    if source is None:
        raise InputError("reference is not set: give a sequence file, or a directory with one file per family")
    return read_reference(source, in_memory.get("labels", config.reference.labels), config.reference)


def read_training_set(config: Config, in_memory: InMemoryInputs = frozendict()) -> TrainingSet:
    """Read the reference, the unlabelled sequences and the negatives.

    Raises:
        InputError: If an input or the method is invalid, or training would exceed the physical memory.
    """
    parse_method(config.training.method)
    reference = read_configured_reference(config, in_memory)
    unlabelled = read_sequence_set(in_memory.get("unlabelled", config.training.unlabelled), "unlabelled")
    negatives = read_sequence_set(in_memory.get("negatives", config.training.negatives), "negatives")
    return build_training_set(reference, unlabelled, negatives, config)


def train_from_files(config: Config, aligner: Aligner, in_memory: InMemoryInputs = frozendict()) -> TrainedModel:
    return train_model(read_training_set(config, in_memory), config, aligner)
