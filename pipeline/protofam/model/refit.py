"""Completes a model that has no homology search, from the sequences that it contains."""

from dataclasses import replace
from typing import Any

import numpy as np

from protofam.alignment.aligner import Aligner
from protofam.auto.members import Recruitment
from protofam.model.train import NO_SEQUENCES, TrainingSet, train_model
from protofam.model.trained import TrainedModel
from protofam.sequences.reference import Reference, SequenceSet
from protofam.settings import Config

# The distance of a remote member.
_UNKNOWN_BREADTH = 2.0


def refit_model(stored: dict[str, Any], threads: int | None) -> TrainedModel:
    """Train `auto` on the stored sequences, and keep the `stored` fields of TrainedModel that do not depend on it."""
    references, unlabelled, is_matrix_method = stored["references"], stored["unlabelled"], "scorer" in stored
    reference = Reference(references.ids, references.unpack(), references.labels, stored["families"])
    training_set = TrainingSet(
        reference, NO_SEQUENCES if is_matrix_method else SequenceSet(unlabelled.ids, unlabelled.unpack())
    )
    model = train_model(training_set, Config.from_mapping({}), Aligner(stored["scoring"], threads))
    kept = {name: value for name, value in stored.items() if name != "corrected_labels"}
    if not is_matrix_method:
        # The unlabelled exemplars that joined no profile stay in the model too.
        recruits = set(model.unlabelled.unpack())
        rows = np.array(
            [index for index, sequence in enumerate(training_set.unlabelled.sequences) if sequence in recruits], int
        )
        labels, recruitment = np.full(len(unlabelled), -1), Recruitment.create_empty(len(unlabelled))
        labels[rows] = model.unlabelled.labels
        for name, values in vars(model.recruitment).items():
            getattr(recruitment, name)[rows] = values
        return replace(replace(model, **kept), unlabelled=replace(unlabelled, labels=labels), recruitment=recruitment)
    # A few central exemplars do not show how broad their family is.
    models = model.family_models
    is_sparse = 2 * models.member_counts < stored["metrics"].member_counts
    distances = {
        name: np.where(is_sparse, np.fmax(getattr(models, name), _UNKNOWN_BREADTH), getattr(models, name))
        for name in ("nearest_distances", "max_distances")
    }
    return replace(model, **kept, family_models=replace(models, **distances))
