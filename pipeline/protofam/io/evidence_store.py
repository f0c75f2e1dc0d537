"""Keeps the evidence on sequences between runs of one model, in compressed blocks that never change.

Jobs share a store without locks: a block appears whole, and is named by a hash of its keys.
"""

import threading
import zlib
from contextlib import suppress
from functools import lru_cache
from hashlib import blake2b
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import numpy as np

from protofam.arrays import BoolArray, IntArray, RecordArray, StringArray, group_indices
from protofam.io.atomic import open_atomic

_RECORDS_PER_BLOCK = 100_000
_CORRUPTION_ERRORS = (BadZipFile, zlib.error, OSError, EOFError, KeyError, ValueError)


def _hash_sequences(sequences: StringArray) -> IntArray:
    return np.frombuffer(b"".join(blake2b(sequence.encode(), digest_size=8).digest() for sequence in sequences), "<i8")


def _read_member(path: Path, name: str) -> bytes:
    with ZipFile(path) as archive:
        return archive.read(name)


class EvidenceStore:
    """An EvidenceCache in a directory. A corrupt block counts as absent; `flush` writes the pending records."""

    def __init__(self, directory: Path) -> None:
        self._directory, self._lock = directory, threading.Lock()
        self._pending: list[tuple[IntArray, RecordArray]] = []
        self._paths, keys = [], [np.empty(0, np.int64)]
        for path in sorted(directory.glob("*.zip")):
            with suppress(*_CORRUPTION_ERRORS):
                keys.append(np.frombuffer(_read_member(path, "keys"), "<i8"))
                self._paths.append(path)
        self._block_starts, all_keys = np.cumsum(list(map(len, keys))), np.concatenate(keys)
        self._order = np.argsort(all_keys)
        self._keys = all_keys[self._order]
        self._load_block = lru_cache(4)(self._read_block)
        self.hit_count = 0

    def fill(self, sequences: StringArray, evidence: RecordArray) -> BoolArray:
        keys, is_missing = _hash_sequences(sequences), np.ones(len(sequences), bool)
        indices = np.searchsorted(self._keys, keys)
        rows = np.flatnonzero(indices < np.searchsorted(self._keys, keys, side="right"))
        offsets = self._order[indices[rows]]
        blocks = np.searchsorted(self._block_starts, offsets, side="right") - 1
        for group in group_indices(blocks):
            block = int(blocks[group[0]])
            with self._lock, suppress(*_CORRUPTION_ERRORS):
                evidence[rows[group]] = self._load_block(block, evidence.dtype)[
                    offsets[group] - self._block_starts[block]
                ]
                is_missing[rows[group]] = False
                self.hit_count += len(group)
        return is_missing

    def add(self, sequences: StringArray, evidence: RecordArray) -> None:
        keys = _hash_sequences(sequences)
        with self._lock:
            self._pending.append((keys, evidence))
            if sum(len(keys) for keys, _ in self._pending) >= _RECORDS_PER_BLOCK:
                self.flush()

    def flush(self) -> None:
        if any(len(keys) for keys, _ in self._pending):
            keys, evidence = map(np.concatenate, zip(*self._pending, strict=True))
            path = self._directory / f"{blake2b(keys.tobytes(), digest_size=12).hexdigest()}.zip"
            with open_atomic(path, "wb") as handle, ZipFile(handle, "w") as archive:
                archive.writestr("keys", keys.tobytes())
                # The same byte of all records in turn compresses far better than the records do.
                archive.writestr(
                    "evidence", zlib.compress(evidence.view(np.uint8).reshape(len(keys), -1).T.tobytes(), 1)
                )
        self._pending.clear()

    def _read_block(self, block: int, dtype: np.dtype[np.void]) -> RecordArray:
        planes = np.frombuffer(zlib.decompress(_read_member(self._paths[block], "evidence")), np.uint8)
        self._paths[block].touch()
        return np.frombuffer(planes.reshape(dtype.itemsize, -1).T.tobytes(), dtype)


def prune_stores(root: Path, name: str, start_time: float) -> None:
    """Delete the blocks of other stores than `root/name`, and those that no job has used since `start_time`."""
    for path in root.glob("*/*.zip"):
        if path.parent.name != name or path.stat().st_mtime < start_time:
            path.unlink()
            with suppress(OSError):
                path.parent.rmdir()
