"""The rows of predictions.tsv and domains.tsv, by column."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from protofam.arrays import AnyArray, BoolArray, FloatArray, IntArray, RecordArray, make_string_array
from protofam.calibration.conformal import compute_confidence_and_credibility, compute_p_values
from protofam.model.scoring_pass import ScoredBatch
from protofam.model.trained import TrainedModel
from protofam.sample_analysis.decision import (
    ASSIGNED,
    INVALID,
    NO_FAMILY,
    RELATED,
    STATUSES,
    Decisions,
    combine_logits,
    compute_posterior_logits,
)
from protofam.sample_analysis.priors import REFERENCE_PRIORS, Priors
from protofam.sequences.queries import map_to_contig
from protofam.sequences.records import join_notes
from protofam.settings import PredictionConfig

# A column is a list of strings, or a numeric array in which missing values are masked.
type Table = dict[str, list[str] | AnyArray]

PREDICTION_COLUMNS = (
    "sample", "id", "status", "family", "best_family", "score", "probability", "confidence", "credibility",
    "prediction_set", "nearest_reference", "evalue", "identity", "coverage", "query_start", "query_end", "note",
    "q_value", "description", "length", "bit_score", "reference_coverage", "ancestor", "contig", "start", "end",
    "strand",
)  # fmt: skip
DOMAIN_COLUMNS = (
    "sample", "id", "family", "start", "end", "probability", "nearest_reference", "evalue", "contig", "contig_start",
    "contig_end", "strand",
)  # fmt: skip
_STATUS_NAMES = make_string_array(STATUSES)


def build_prediction_table(
    model: TrainedModel, batch: ScoredBatch, decisions: Decisions, config: PredictionConfig
) -> Table:
    """Return one row per record of `batch`, whose valid queries have the `decisions`."""
    records, evidence, lengths = batch.records, batch.evidence, np.array(batch.records["length"])
    is_valid, hits, families = lengths > 0, evidence["hit"], evidence["family"]
    alignment = _describe_alignments(model, evidence, lengths[is_valid])
    is_rejected = (decisions.statuses == ASSIGNED) & ~_meets_conditions(alignment, config)
    statuses = np.where(is_rejected, RELATED, decisions.statuses)
    p_values = compute_p_values(evidence["logits"], model.margins)
    confidences, credibilities = compute_confidence_and_credibility(p_values)
    names, is_empty = model.families[families], hits["length"] == 0
    valid_columns = alignment | {
        "family": np.where(statuses == ASSIGNED, names, ""),
        "best_family": names,
        "score": combine_logits(compute_posterior_logits(evidence, REFERENCE_PRIORS, config)).round(4) + 0.0,
        "probability": decisions.probabilities,
        "q_value": decisions.q_values,
        "confidence": confidences.round(5),
        "credibility": credibilities.round(5),
        "prediction_set": _format_prediction_sets(
            model, evidence, select_prediction_sets(evidence, p_values, statuses, decisions.priors, config)
        ),
        "query_start": np.ma.array(hits["query_start"] + 1, mask=is_empty),
        "query_end": np.ma.array(hits["query_end"], mask=is_empty),
        "ancestor": _name_ancestors(model, families, statuses, decisions.ancestor_levels, is_rejected),
    }
    all_statuses, notes = np.full(len(lengths), INVALID), list(records["note"])
    all_statuses[is_valid] = statuses
    for row, note in _list_notes(model, evidence, is_rejected):
        index = np.flatnonzero(is_valid)[row] if len(evidence) < len(lengths) else row
        notes[index] = join_notes(notes[index], note)
    return (
        {name: _expand_column(values, is_valid) for name, values in valid_columns.items()}
        | {name: records[name] for name in ("id", "description", "contig", "strand")}
        | {name: _convert_coordinates(records[name]) for name in ("start", "end")}
        | {"sample": [batch.sample] * len(lengths), "status": _STATUS_NAMES[all_statuses].tolist(), "note": notes}
        | {"length": np.ma.array(lengths, mask=~is_valid)}
    )


def build_domain_table(
    model: TrainedModel, batch: ScoredBatch, proteins: Decisions, segments: Decisions, config: PredictionConfig
) -> Table:
    """Return the best hit of each assigned protein, and the assigned segments that are other hits."""
    indices = np.flatnonzero(batch.records["length"])
    lengths, is_assigned = np.array(batch.records["length"])[indices], proteins.statuses == ASSIGNED
    is_domain = (segments.statuses == ASSIGNED) & ~(batch.segments["is_primary"] & is_assigned[batch.segments["row"]])
    parts = batch.segments[is_domain]
    evidence = np.concatenate([batch.evidence[is_assigned], batch.segment_evidence[is_domain]])
    rows = np.concatenate([np.flatnonzero(is_assigned), parts["row"]])
    offsets = np.concatenate([np.zeros(is_assigned.sum(), int), parts["start"]])
    probabilities = np.concatenate([proteins.probabilities[is_assigned], segments.probabilities[is_domain]])
    alignment = _describe_alignments(model, evidence, lengths[rows])
    starts, ends = offsets + evidence["hit"]["query_start"] + 1, offsets + evidence["hit"]["query_end"]
    order = np.lexsort((starts, rows))
    order = order[(_meets_conditions(alignment, config) & (ends >= starts))[order]]
    genes = {name: [values[index] for index in indices[rows[order]]] for name, values in batch.records.items()}
    locations = (genes[name] for name in ("start", "end", "strand", "length"))
    ranges = list(map(map_to_contig, *locations, starts[order].tolist(), ends[order].tolist(), strict=True))
    return {name: genes[name] for name in ("id", "contig", "strand")} | {
        "sample": [batch.sample] * len(order),
        "family": model.families[evidence["family"][order]].tolist(),
        "start": starts[order],
        "end": ends[order],
        "probability": probabilities[order],
        "nearest_reference": alignment["nearest_reference"][order].tolist(),
        "evalue": alignment["evalue"][order],
        "contig_start": _convert_coordinates([start for start, _ in ranges]),
        "contig_end": _convert_coordinates([end for _, end in ranges]),
    }


def select_prediction_sets(
    evidence: RecordArray, p_values: FloatArray, statuses: IntArray, priors: Priors, config: PredictionConfig
) -> BoolArray:
    """Return which ranked families are in each set.

    Conformal coverage holds only for queries like the references. So the set of a homologue also has the best
    families until their probabilities sum to 1 − error_rate. If priors.homology > 0, this applies to every row.
    """
    weights = np.exp(evidence["logits"].astype(float) - evidence["logits"][:, :1])
    is_needed = np.cumsum(weights, axis=1) - weights < (1 - config.error_rate) * weights.sum(axis=1, keepdims=True)
    is_member = (p_values > config.error_rate) | (
        is_needed & ((statuses != NO_FAMILY) | (priors.homology > 0))[:, None]
    )
    sets: BoolArray = is_member & (evidence["families"] >= 0)
    return sets


def round_evalues(log_evalues: FloatArray) -> FloatArray:
    """Return the E-values with three significant digits."""
    logs = np.maximum(log_evalues / math.log(10), -400)
    codes, inverse = np.unique(np.floor(logs) * 10_000 + np.rint(100 * 10 ** (logs % 1)), return_inverse=True)
    pairs = (divmod(int(code), 10_000) for code in codes.tolist())
    return np.array([float(f"{digits}e{exponent - 2}") for exponent, digits in pairs])[inverse]


def _describe_alignments(model: TrainedModel, evidence: RecordArray, lengths: IntArray) -> dict[str, AnyArray]:
    hits, references = evidence["hit"], evidence["reference"]
    reference_lengths, (lambda_, k) = model.references.lengths[references], model.scoring.karlin_altschul
    log_evalues = model.scoring.compute_corrected_log_evalue(
        hits["score"], lengths, reference_lengths, model.reference_residues
    )
    return {
        "nearest_reference": model.references.ids[references],
        "evalue": round_evalues(log_evalues),
        "bit_score": ((lambda_ * hits["score"] - math.log(k)) / math.log(2)).round(1),
        "identity": (100 * hits["identities"] / np.maximum(hits["length"], 1)).round(1),
        "coverage": (100 * (hits["query_end"] - hits["query_start"]) / lengths).round(1),
        "reference_coverage": (100 * (hits["target_end"] - hits["target_start"]) / reference_lengths).round(1),
    }


def _meets_conditions(alignment: dict[str, AnyArray], config: PredictionConfig) -> BoolArray:
    is_met: BoolArray = (
        (alignment["identity"] >= (config.min_identity or 0))
        & (alignment["reference_coverage"] >= (config.min_coverage or 0))
        & (alignment["evalue"] <= (math.inf if config.max_evalue is None else config.max_evalue))
    )
    return is_met


def _format_prediction_sets(model: TrainedModel, evidence: RecordArray, sets: BoolArray) -> AnyArray:
    """A set is a prefix of the ranking. Names are quoted as in CSV, so that a CSV reader can split them."""
    families, sizes = evidence["families"], sets.sum(axis=1)
    names = np.empty(len(model.families), object)
    for family in np.unique(families[sets]):
        name = str(model.families[family])
        names[family] = '"' + name.replace('"', '""') + '"' if ";" in name or name[0] == '"' else name
    texts = np.where(sizes > 0, names[families[:, 0]], "")
    for rank in range(1, sizes.max(initial=0)):
        texts[sizes > rank] += ";" + names[families[sizes > rank, rank]]
    return texts


def _name_ancestors(
    model: TrainedModel, families: IntArray, statuses: IntArray, levels: IntArray, is_rejected: BoolArray
) -> AnyArray:
    if (hierarchy := model.hierarchy) is None:
        return np.full(len(families), "", object)
    # A call that fails a condition is still under its family's parent.
    levels = np.where(is_rejected, (hierarchy.paths[families] >= 0).sum(axis=1) - 2, levels)
    prefixes = np.where(levels >= 0, hierarchy.names[hierarchy.paths[families, levels]], "")
    return np.where(statuses == ASSIGNED, model.families[families], prefixes)


def _list_notes(model: TrainedModel, evidence: RecordArray, is_rejected: BoolArray) -> Iterable[tuple[int, str]]:
    references = model.references
    for row in np.flatnonzero(evidence["suspect"] >= 0).tolist():
        index = evidence["suspect"][row]
        label = model.families[references.labels[index]]
        yield row, f"identical to {references.ids[index]}, whose label {label} is a suspected mislabel"
    is_doubtful = (
        (model.corrected_labels[evidence["reference"]] >= 0) & (evidence["suspect"] < 0) & evidence["is_significant"]
    )
    for row in np.flatnonzero(evidence["is_excluded"]).tolist():
        yield row, f"nearer to the negative {model.negatives.ids[evidence['negative'][row]]}"
    for mask, note in (
        (evidence["has_tag"], "possible purification tag ignored"),
        (evidence["is_leader"], "the similarity is limited to the N-terminus, as for a signal peptide"),
        (is_doubtful, "the nearest reference is a suspected mislabel"),
        (is_rejected, "fails min_identity, min_coverage or max_evalue"),
    ):
        yield from ((row, note) for row in np.flatnonzero(mask).tolist())


def _expand_column(values: AnyArray, is_valid: BoolArray) -> list[str] | AnyArray:
    """Spread the values of the valid records over all records."""
    if not is_valid.all():
        column: Any = (
            np.full(len(is_valid), "", object)
            if values.dtype == object
            else np.ma.masked_all(len(is_valid), values.dtype)
        )
        column[is_valid] = values
        values = column
    return list(values.tolist()) if values.dtype == object else values


def _convert_coordinates(values: list[int | None]) -> AnyArray:
    coordinates = np.array([value or 0 for value in values], np.int64)
    return np.ma.array(coordinates, mask=coordinates == 0)
