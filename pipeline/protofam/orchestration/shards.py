"""Divides training and the queries among jobs, and stores their intermediate files."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, cast
from zipfile import ZipFile

import numpy as np
lazy from threadpoolctl import threadpool_limits

from protofam.alignment.aligner import MAX_BATCH_PAIRS, Aligner, build_upper_block_mask
from protofam.arrays import AnyArray, get_lengths, iter_row_chunks
from protofam.auto.family_models import FamilyModels
from protofam.auto.parameters import SearchParameters
from protofam.io.archive import read_arrays, read_manifest, write_archive
from protofam.io.tsv import open_table_writer, read_records, write_table
from protofam.sequences.queries import Query
from protofam.sequences.reference import Reference, SequenceSet
lazy from protofam.auto.fit import FamilyShard, fit_family_shard
lazy from protofam.model.train import TrainingSet, build_members


def save_training_set(path: Path, training_set: TrainingSet) -> None:
    parts = {"reference": vars(training_set.reference)}
    parts |= {"unlabelled": training_set.unlabelled._asdict(), "negatives": training_set.negatives._asdict()}
    write_archive(
        path, {}, {f"{part}.{name}": array for part, arrays in parts.items() for name, array in arrays.items()}
    )


def load_training_set(path: Path) -> TrainingSet:
    arrays = _read_arrays(path)
    unlabelled, negatives = (
        SequenceSet(arrays[f"{part}.ids"], arrays[f"{part}.sequences"]) for part in ("unlabelled", "negatives")
    )
    return TrainingSet(
        Reference(*(arrays[f"reference.{field.name}"] for field in fields(Reference))), unlabelled, negatives
    )


def write_family_shard(path: Path, reference: Reference, shard_index: int, shard_count: int, aligner: Aligner) -> None:
    """Fit one shard of the families. With fewer families than shards, the file may have no arrays."""
    members = build_members(reference, reference.sequences[:0], aligner)
    with threadpool_limits(1):
        shard = fit_family_shard(members, shard_index, shard_count, SearchParameters(), aligner)
    arrays = {field.name: getattr(shard.models, field.name) for field in fields(FamilyModels)} if shard else {}
    write_archive(path, {}, arrays | {"screened": shard.screened} if shard else {})


def read_family_shards(paths: Iterable[Path]) -> list[FamilyShard]:
    shards = []
    for arrays in filter(None, map(_read_arrays, paths)):
        screened = arrays.pop("screened")
        shards.append(FamilyShard(FamilyModels(**arrays), screened))
    return shards


def _read_arrays(path: Path) -> dict[str, AnyArray]:
    with ZipFile(path) as archive:
        return read_arrays(archive, read_manifest(archive))


def align_reference_shard(training_set: TrainingSet, shard_index: int, shard_count: int, aligner: Aligner) -> None:
    """Fill the aligner's cache with one shard's rows of the full matrix."""
    rows, unlabelled = training_set.reference.sequences, training_set.unlabelled.sequences
    columns = np.concatenate([rows, unlabelled])
    pair_mask = np.pad(build_upper_block_mask(len(rows)), ((0, 0), (0, len(unlabelled))), constant_values=True)
    row_costs = get_lengths(rows) * pair_mask.sum(axis=1, dtype=float)
    shard_indices = np.flatnonzero((np.cumsum(row_costs) - row_costs) * shard_count // row_costs.sum() == shard_index)
    for chunk in iter_row_chunks(len(shard_indices), len(columns), MAX_BATCH_PAIRS):
        aligner.compute_scores(rows[shard_indices[chunk]], columns, pair_mask[shard_indices[chunk]])


def write_query_shards(queries: Iterable[Query], shard_paths: Sequence[Path]) -> None:
    """Split the queries, in order, into shards of about equal size. Small samples share a shard."""
    combined_path = shard_paths[0].with_name("all.tsv")
    try:
        write_table(combined_path, Query._fields, queries)
        total_size, written_size, remaining = combined_path.stat().st_size, 0, read_query_shard(combined_path)
        for number, path in enumerate(shard_paths, 1):
            with open_table_writer(path, Query._fields) as writer:
                # Characters never outnumber bytes, so the last shard takes all remaining queries.
                while written_size * len(shard_paths) < total_size * number and (query := next(remaining, None)):
                    written_size += sum(len(str(cell)) for cell in query if cell) + len(query)
                    writer.writerow(query)
    finally:
        combined_path.unlink(missing_ok=True)


def read_query_shard(path: Path) -> Iterator[Query]:
    for record in read_records(path):
        coordinates = {name: int(record[name]) if record[name] else None for name in ("start", "end")}
        yield Query(**cast(dict[str, Any], record | coordinates))
