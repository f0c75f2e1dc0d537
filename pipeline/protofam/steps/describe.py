"""The text of `protofam info`, and the lists of what a model contains."""

from collections.abc import Iterator

import numpy as np

from protofam.methods.spec import parse_method
from protofam.model.trained import TrainedModel

MISLABEL_COLUMNS = ("id", "label", "suggested_family")
SEQUENCE_COLUMNS = ("id", "role", "family", "sequence")


def describe_model(model: TrainedModel) -> Iterator[str]:
    """Yield the model's summary, its contents, its settings and a table of held-out counts per family."""
    settings, scoring, metrics = model.settings, model.scoring, model.metrics
    yield model.format_summary()
    yield (
        f"Contains the full sequences and ids of {len(model.references):,} references, {len(model.unlabelled):,} "
        f"unlabelled proteins and {len(model.negatives):,} negatives; `info --sequences` lists them."
    )
    if len(model.references) < model.reference_count:
        yield "The model comes from format 1, which kept only the exemplars among the references."
    yield f"Scoring: {scoring.matrix}, and a gap of length k costs {scoring.gap_open} + {scoring.gap_extend}k"
    if parse_method(settings["method"]).is_matrix_method:
        yield f"Measure: {settings['measure']}; seed: {settings['seed']}"
    if model.hierarchy_separator:
        yield f"Hierarchy separator: {model.hierarchy_separator}"
    yield from (f"{key}: {value}" for key, value in model.origin.items() if value)
    columns = {
        "family": model.families,
        "members": metrics.member_counts,
        "exemplars": np.bincount(model.references.labels),
        "held_out": metrics.held_out_counts,
        "correct": metrics.correct_counts,
        "covered": metrics.covered_counts,
        "profiles": model.family_models.profile_counts,
    }
    yield "\n" + "\t".join(columns)
    yield from ("\t".join(map(str, row)) for row in zip(*columns.values(), strict=True))


def iter_model_sequences(model: TrainedModel) -> Iterator[tuple[str, str, str, str]]:
    """Yield SEQUENCE_COLUMNS for each sequence. An unlabelled one has the family whose profiles it joined."""
    names = np.append(model.families, "")
    for role, stored in (
        ("reference", model.references),
        ("unlabelled", model.unlabelled),
        ("negative", model.negatives),
    ):
        families = names[np.where(role == "negative", -1, stored.labels)]
        for identifier, family, sequence in zip(stored.ids, families, stored.unpack(), strict=True):
            yield identifier, role, family, sequence
