"""Keeps the pairwise scores of references between runs, in blocks that never change.

A block is named by a hash of its pairs, in a directory named by the scoring. Jobs share a store without locks: a block
appears whole, and two blocks of one name are equal.
"""

from contextlib import suppress
from hashlib import blake2b
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from protofam.alignment.cache import NOT_ALIGNED
from protofam.alignment.scoring import Scoring
from protofam.arrays import BytesArray, IntArray, StringArray, hash_sequences, iter_row_chunks
from protofam.io.atomic import open_atomic

_CORRUPTION_ERRORS = (BadZipFile, OSError, EOFError, KeyError, ValueError)


def _match_keys(requested: BytesArray, stored: BytesArray) -> tuple[IntArray, IntArray]:
    """Return the indices in `requested` of the keys that are stored, and their indices in `stored`."""
    order = np.argsort(stored)
    indices = order[np.searchsorted(stored[order], requested).clip(max=len(stored) - 1)]
    matches = np.flatnonzero(stored[indices] == requested)
    return matches, indices[matches]


class ScoreStore:
    """An AlignmentCache that finds a pair in either order. A corrupt block counts as absent."""

    def __init__(self, directory: Path, scoring: Scoring) -> None:
        self._directory = directory / scoring.cache_key / "scores"
        self._keys: dict[Path, tuple[BytesArray, BytesArray]] = {}
        for path in sorted(self._directory.glob("*.npz")):
            with suppress(*_CORRUPTION_ERRORS), path.open("rb") as handle, np.load(handle) as block:
                self._keys[path] = (block["rows"], block["columns"])

    def get_scores(self, rows: StringArray, columns: StringArray) -> IntArray:
        scores = np.full((len(rows), len(columns)), NOT_ALIGNED, np.int32)
        row_keys, column_keys = hash_sequences(rows), hash_sequences(columns)
        for path in self._keys:
            with suppress(*_CORRUPTION_ERRORS):
                self._copy_block(path, scores, row_keys, column_keys)
                self._copy_block(path, scores.T, column_keys, row_keys)
        return scores

    def put_scores(self, rows: StringArray, columns: StringArray, scores: IntArray) -> None:
        is_aligned = scores != NOT_ALIGNED
        values, has_row, has_column = scores[is_aligned], is_aligned.any(axis=1), is_aligned.any(axis=0)
        row_keys, column_keys = hash_sequences(rows[has_row]), hash_sequences(columns[has_column])
        mask = np.packbits(is_aligned[has_row].compress(has_column, axis=1), axis=1)
        name = blake2b(b"/".join(part.tobytes() for part in (row_keys, column_keys, mask)), digest_size=16).hexdigest()
        path, values = self._directory / f"{name}.npz", values.astype(np.min_scalar_type(values.max()))
        with open_atomic(path, "wb") as handle:
            np.savez(handle, allow_pickle=False, rows=row_keys, columns=column_keys, aligned=mask, values=values)
        self._keys[path] = (row_keys, column_keys)

    def _copy_block(self, path: Path, scores: IntArray, row_keys: BytesArray, column_keys: BytesArray) -> None:
        (rows, stored_rows), (columns, stored_columns) = map(
            _match_keys, (row_keys, column_keys), self._keys[path], strict=True
        )
        if not len(rows) or not len(columns):
            return
        with path.open("rb") as handle, np.load(handle) as block:
            is_aligned = np.unpackbits(block["aligned"], axis=1, count=len(self._keys[path][1])).view(bool)
            stored = np.full(is_aligned.shape, NOT_ALIGNED, np.int32)
            stored[is_aligned] = block["values"]
        for chunk in iter_row_chunks(len(rows), len(column_keys)):
            part = np.full((len(rows[chunk]), len(column_keys)), NOT_ALIGNED, np.int32)
            part[:, columns] = stored[stored_rows[chunk]].take(stored_columns, axis=1)
            scores[rows[chunk]] = np.maximum(scores[rows[chunk]], part)
