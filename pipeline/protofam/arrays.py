"""Array type aliases and generic array functions."""

from collections.abc import Iterable, Iterator
from hashlib import blake2b
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

type FloatArray = NDArray[np.floating[Any]]
type IntArray = NDArray[np.integer[Any]]
type BoolArray = NDArray[np.bool_]
type StringArray = NDArray[np.object_]  # The elements are `str`.
type BytesArray = NDArray[np.bytes_]
type RecordArray = NDArray[np.void]
type AnyArray = NDArray[Any]  # For code that accepts several dtypes.


def group_indices(keys: AnyArray) -> list[IntArray]:
    """Return the ascending indices of each distinct key, in ascending key order."""
    order = np.argsort(keys, kind="stable")
    sorted_keys = keys[order]
    boundaries = np.flatnonzero(sorted_keys[1:] != sorted_keys[:-1]) + 1
    return list(np.split(order, boundaries)) if len(keys) else []


def iter_row_chunks(row_count: int, column_count: int, max_cells: int = 1 << 20) -> Iterator[slice]:
    """Yield row slices of at most `max_cells` cells (at least one row), to bound temporary arrays."""
    step = max(1, max_cells // max(column_count, 1))
    return (slice(start, min(start + step, row_count)) for start in range(0, row_count, step))


def split_by_cost(costs: IntArray | FloatArray, chunk_cost: float) -> list[slice]:
    """Cut a list into consecutive slices that cost about `chunk_cost` each; no slice is empty."""
    chunks = (np.cumsum(costs) - costs) // chunk_cost
    bounds = [*np.flatnonzero(np.diff(chunks, prepend=-1)).tolist(), len(costs)]
    return [slice(start, end) for start, end in pairwise(bounds)]


def compute_starts(lengths: IntArray) -> IntArray:
    """Return the offsets (n + 1) of n consecutive ranges with the given lengths."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def expand_ranges(starts: IntArray, lengths: IntArray) -> IntArray:
    """Concatenate `arange(start, start + length)` over the ranges."""
    offsets = compute_starts(lengths)
    indices: IntArray = np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])
    return indices


def find_group_maxima(keys: IntArray, values: FloatArray | IntArray) -> IntArray:
    """Return, for each distinct key in ascending order, the index of its first maximum in `values`."""
    order = np.lexsort((-values, keys))
    return order[np.flatnonzero(np.diff(keys[order], prepend=-1))]


def compute_group_maxima(keys: IntArray, values: FloatArray | IntArray, size: int, initial: float = 0) -> FloatArray:
    """Return the maximum of `initial` and the values of each key from 0 to `size` - 1."""
    maxima = np.full(size, initial, float)
    np.maximum.at(maxima, keys, values.astype(float))
    return maxima


def make_string_array(strings: Iterable[str]) -> StringArray:
    return np.fromiter(strings, object)


def get_lengths(sequences: StringArray) -> IntArray:
    return np.fromiter(map(len, sequences), np.int64, len(sequences))


def hash_sequences(sequences: Iterable[str]) -> BytesArray:
    """Return the 16-byte BLAKE2b hash of each sequence."""
    return np.array([blake2b(sequence.encode(), digest_size=16).digest() for sequence in sequences], "S16")


def rank_within_groups(keys: AnyArray) -> IntArray:
    """Return, for each element, the number of earlier elements with the same key."""
    order = np.argsort(keys, kind="stable")
    ranks = np.empty(len(keys), np.int64)
    ranks[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return ranks


def compute_max_by_label(
    values: FloatArray, labels: IntArray, label_count: int, fill_value: float = -np.inf
) -> FloatArray:
    """Reduce `values` (rows, columns) to (rows, label_count): the maximum over each label's columns.

    Columns with a negative label are ignored. A label without columns gets `fill_value`.
    """
    order = np.argsort(labels, kind="stable")[np.count_nonzero(labels < 0) :]
    present_labels, starts = np.unique(labels[order], return_index=True)
    maxima = np.full((len(values), label_count), fill_value, np.result_type(values, np.float32))
    for row_slice in iter_row_chunks(*values.shape) if len(order) else ():
        maxima[row_slice, present_labels] = np.maximum.reduceat(values[row_slice].take(order, axis=1), starts, axis=1)
    return maxima


def compute_reproducible_matmul(left: FloatArray, right: FloatArray) -> FloatArray:
    """Return `left @ right.T`, bit-identical for any batch of rows and any number of BLAS threads.

    Both operands are quantized per row to integers small enough that every dot product is exact in float64.
    """
    bit_count = (52 - left.shape[1].bit_length()) // 2

    def quantize(matrix: FloatArray) -> tuple[FloatArray, FloatArray]:
        scales = np.ldexp(1.0, np.frexp(np.abs(matrix).max(axis=1, initial=0))[1] - bit_count)
        return np.rint(matrix / scales[:, None]), scales

    (left, left_scales), (right, right_scales) = quantize(left), quantize(right)
    product: FloatArray = left @ right.T * left_scales[:, None] * right_scales
    return product
