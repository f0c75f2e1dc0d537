"""Upgrades documents of released formats, one version at a time. Imports no model class."""

import json
from collections.abc import Callable
from io import BytesIO
from typing import Any
from zipfile import ZipFile

import numpy as np

from protofam.arrays import AnyArray, get_lengths, make_string_array
from protofam.model_file.document import Document

_FORMAT_2_LETTERS = b"ARNDCQEGHILKMFPSTWYVBZX"
_FORMAT_1_KEYS = frozendict({
    "model.origin": "origin",
    "model.reference_residues": "reference_residues",
    "model.families": "families",
    "scoring.matrix": "settings.scoring.matrix",
    "scoring.gap_open": "settings.scoring.gap_open",
    "scoring.gap_extend": "settings.scoring.gap_extend",
    "metrics.member_counts": "quality.members",
    "metrics.held_out_counts": "quality.tested",
    "metrics.correct_counts": "quality.right",
    "metrics.covered_counts": "quality.covered",
    "metrics.confusions": "quality.confusions",
    "metrics.set_sizes": "quality.set_sizes",
    "metrics.reliability": "quality.reliability",
})  # fmt: skip
_FORMAT_1_KEYS_BY_CLASS = frozendict({
    "RuleScorer": {
        "matrix.measure": "scorer.measure",
        "matrix.columns": "scorer.rule.columns",
        "matrix.self_scores": "scorer.self_scores",
        "matrix.inverse_temperature": "calibration.odds.sharpness",
    },
    "Prototypes": {
        "prototypes.alphas": "scorer.rule.alphas",
        "prototypes.offsets": "scorer.rule.offsets",
        "prototypes.labels": "scorer.rule.labels",
    },
    "Hyperplanes": {"linear.weights": "scorer.rule.weights", "linear.biases": "scorer.rule.biases"},
    "Neighbours": {"neighbours.labels": "scorer.rule.labels", "neighbours.k": "scorer.rule.k"},
    "SpaceNeighbour": {"space_neighbour.points": "scorer.rule.points", "space_neighbour.labels": "scorer.rule.labels"},
})  # fmt: skip


def read_format_1(archive: ZipFile) -> Document:
    """Flatten format 1's tree of classes: the keys are field paths, and the sections are the class names."""
    document = Document(1)

    def read_array(name: str) -> Any:
        # Reading the whole member verifies its CRC-32, which np.load on the archive would skip.
        return np.lib.format.read_array(BytesIO(archive.read(f"{name}.npy")), allow_pickle=False)

    def visit_node(node: dict[str, Any], key: str) -> None:
        match node:
            case {"class": class_name, "fields": children}:
                document.sections.append(class_name)
                for name, child in children.items():
                    visit_node(child, f"{key}.{name}" if key else name)
            case {"texts": name}:
                document.arrays[key] = make_string_array(json.loads(read_array(name).tobytes()))
            case {"array": name}:
                document.arrays[key] = read_array(name)
            case _:
                document.values[key] = node["value"]

    visit_node(json.loads(read_array("index").tobytes())["model"], "")
    return document


def _pack_sequences(section: str, ids: AnyArray, sequences: AnyArray, labels: AnyArray) -> dict[str, AnyArray]:
    residues = (
        "".join(sequences).encode().translate(bytes.maketrans(_FORMAT_2_LETTERS, bytes(range(len(_FORMAT_2_LETTERS)))))
    )
    arrays = {
        "ids": ids,
        "lengths": get_lengths(sequences),
        "residues": np.frombuffer(residues, np.uint8),
        "labels": labels,
    }
    return {f"{section}.{name}": array for name, array in arrays.items()}


def _migrate_1_to_2(old: Document) -> Document:
    """The exemplars become the references. Format 1 has no search, so the result has none either."""
    keys = dict(_FORMAT_1_KEYS)
    for class_name in old.sections:
        keys |= _FORMAT_1_KEYS_BY_CLASS.get(class_name, {})
    entries = {new_key: old[old_key] for new_key, old_key in keys.items()}
    entries["model.settings"] = {
        key.rpartition(".")[2]: value for key, value in old.values.items() if key.startswith("settings.")
    }
    entries["scoring.karlin_altschul"] = None
    if entries["scoring.matrix"] == "blosum80":
        entries["scoring.matrix"] = entries["model.settings"]["matrix"] = "blosum80-third-bit"
    if "Neighbours" in old.sections:
        entries["neighbours.margin_weight"] = 0.01
    owner = "scorer.cascade" if "AutoScorer" in old.sections else "scorer"
    exemplars = (old["exemplar_ids"], old[f"{owner}.sequences"], old[f"{owner}.labels"])
    is_labelled = exemplars[2] >= 0
    for section, rows in (("references", is_labelled), ("unlabelled", ~is_labelled), ("negatives", slice(0))):
        entries |= _pack_sequences(section, *(array[rows] for array in exemplars))
    entries |= {
        "references.corrected_labels": np.full(is_labelled.sum(), -1),
        "unlabelled.anchors": exemplars[2][~is_labelled],
        "unlabelled.region_starts": np.zeros_like(entries["unlabelled.lengths"]),
        "unlabelled.region_lengths": entries["unlabelled.lengths"],
        "unlabelled.is_tentative": np.zeros(len(entries["unlabelled.lengths"]), bool),
        "model.hierarchy_separator": None,
        "model.uncalibrated_count": 0,
    }
    if "RuleScorer" in old.sections:
        entries["matrix.exemplars"] = exemplars[1][: len(entries["matrix.columns"])]
        entries["conformal.margins"] = (old["calibration.margins"] * entries["matrix.inverse_temperature"]).astype(
            np.float32
        )
    return Document(2).add_entries(entries)


# By the version that each function reads.
_MIGRATIONS: frozendict[int, Callable[[Document], Document]] = frozendict({1: _migrate_1_to_2})


def migrate_document(document: Document) -> Document:
    """Return the document in the current format."""
    while document.version in _MIGRATIONS:
        document = _MIGRATIONS[document.version](document)
    return document
