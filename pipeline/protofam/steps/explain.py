"""The text of `protofam explain`."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import attrgetter
from typing import Any

import numpy as np

from protofam.alignment.aligner import Aligner
from protofam.alignment.pairwise import Alignment, compute_local_alignment
from protofam.arrays import make_string_array
from protofam.calibration.conformal import compute_p_values
from protofam.calibration.regression import expit
from protofam.errors import InputError
from protofam.model.evidence import compute_evidence
from protofam.model.trained import TrainedModel
from protofam.sequences.packed import PackedSequences
from protofam.sequences.queries import Query
from protofam.settings import PredictionConfig
from protofam.steps.predict import predict_tables

_COLUMNS_PER_LINE = 60
_LISTED_FAMILY_COUNT = 4
_MAX_ALIGNED_MEMBERS = 1000


def explain_predictions(
    model: TrainedModel,
    queries: Iterable[Query],
    query_id: str,
    aligner: Aligner,
    config: PredictionConfig,
    alignment_count: int,
) -> Iterator[str]:
    """Explain each row with the id or the accession `query_id`.

    Its whole sample is classified, because that sets the priors.

    Raises:
        InputError: If no query has that id.
    """
    is_found = False
    for sample in (list(sample) for _, sample in groupby(queries, attrgetter("sample"))):
        if selected := [query for query in sample if query_id in (query.id, *query.id.split("|")[1:])]:
            is_found = True
            yield from _explain_sample(model, sample, selected, aligner, config, alignment_count)
    if not is_found:
        raise InputError(f"the queries have no protein {query_id}: give an id, the first word of a FASTA header")


def _explain_sample(
    model: TrainedModel,
    sample: list[Query],
    selected: list[Query],
    aligner: Aligner,
    config: PredictionConfig,
    alignment_count: int,
) -> Iterator[str]:
    rows = [
        {name: values[index] for name, values in table.items()}
        for table, _ in predict_tables(model, sample if config.member_fraction is None else selected, aligner, config)
        for index, identifier in enumerate(table["id"])
        if identifier == selected[0].id
    ]
    for query, row in zip(selected, rows, strict=True):
        yield f"{query.id}: {row['status']}" + (f" ({row['note']})" if row["note"] else "")
        if query.residues:
            yield from _explain_row(model, query, row, aligner, config, alignment_count)


def _explain_row(
    model: TrainedModel,
    query: Query,
    row: dict[str, Any],
    aligner: Aligner,
    config: PredictionConfig,
    alignment_count: int,
) -> Iterator[str]:
    evidence = compute_evidence(model, make_string_array([query.residues]), aligner)
    (p_values,), (record,) = compute_p_values(evidence["logits"], model.margins), evidence
    family = record["families"][0]
    yield f"Best family: {row['best_family']}"
    yield f"Probability {row['probability']:.1%} and q-value {row['q_value']:g} in the sample {query.sample}"
    if row["ancestor"]:
        yield f"Ancestor: {row['ancestor']}"
    yield f"Prediction set at error rate {config.error_rate}: {row['prediction_set'] or 'empty'}"
    yield "\nEvidence, as likelihood ratios before the sample's priors:"
    yield f"  homologous to unrelated   {np.exp(float(record['homology_logit'])):9.2g}"
    yield f"  member to related         {np.exp(float(record['membership_logit'])):9.2g}"
    identities = [value for value in model.family_models.identities[family].tolist() if value >= 0]
    if identities:
        span = f"{min(identities)} to {max(identities)} %"
        yield f"Identity to the nearest reference: {row['identity']} %; among the family's references: {span}"
    yield f"\nTop families (the first has probability {expit(evidence['family_logit'])[0]:.1%} among them):"
    yield "       logit  p-value  family"
    for ranked, logit, p_value in zip(
        record["families"][:_LISTED_FAMILY_COUNT], record["logits"], p_values, strict=False
    ):
        if ranked >= 0:
            yield f"  {logit:10.2f}  {p_value:7.4f}  {model.families[ranked]}"
    yield "\nNearest references of the best family:"
    references = model.references
    members = np.union1d(np.flatnonzero(references.labels == family)[:_MAX_ALIGNED_MEMBERS], evidence["reference"])
    packed = PackedSequences.from_strings([query.residues])
    scores = aligner.score_pairs(packed, references.packed, np.zeros(len(members), int), members)
    for member in members[np.argsort(-scores, kind="stable")[:alignment_count]]:
        target = references.packed.get_string(member)
        alignment = compute_local_alignment(query.residues, target, aligner.scoring)
        log_evalue = aligner.scoring.compute_corrected_log_evalue(
            alignment.score, len(query.residues), len(target), model.reference_residues
        )
        yield f"\n{references.ids[member]} ({model.families[family]})"
        identity = f"{alignment.matches} of {len(alignment.query_row)} identical"
        yield f"  score {alignment.score}, E-value {np.exp(log_evalue):.3g}, {identity}"
        yield from _format_alignment(alignment)


def _format_alignment(alignment: Alignment) -> Iterator[str]:
    for start in range(0, len(alignment.query_row), _COLUMNS_PER_LINE):
        columns = slice(start, start + _COLUMNS_PER_LINE)
        query_line, target_line = alignment.query_row[columns], alignment.target_row[columns]
        query_position = alignment.query_start + start - alignment.query_row.count("-", 0, start)
        target_position = alignment.target_start + start - alignment.target_row.count("-", 0, start)
        yield f"\n  query     {query_position + 1:6} {query_line}"
        yield " " * 19 + "".join("|" if a == b else " " for a, b in zip(query_line, target_line, strict=True))
        yield f"  reference {target_position + 1:6} {target_line}"
