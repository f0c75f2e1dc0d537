"""A model update, from files."""

from protofam.alignment.aligner import Aligner
from protofam.io.reference_reader import read_reference
from protofam.model.trained import TrainedModel
from protofam.model.update import update_model
from protofam.settings import Config
from protofam.steps.train import InMemoryInputs


def update_from_files(
    model: TrainedModel, config: Config, aligner: Aligner, in_memory: InMemoryInputs = frozendict()
) -> TrainedModel:
    """Add the configured reference to `model`; without one, return it as it is, for saving in the current format."""
    source = in_memory.get("reference", config.reference.reference)
    if source is None:
        return model
    return update_model(
        model, read_reference(source, in_memory.get("labels", config.reference.labels), config.reference), aligner
    )
