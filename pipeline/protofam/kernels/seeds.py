"""A spaced-seed index over the references, in a reduced alphabet."""

import numpy as np

from protofam.arrays import AnyArray
from protofam.kernels.selection import insert_ranked
from protofam.native.intrinsics import kernel, view_elements

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_BITS_PER_LETTER = np.uint64(4)
# The reduced code of a letter that is no standard amino acid.
_UNKNOWN = 15


@kernel
def hash_seeds(sequence: AnyArray, reduction: AnyArray, shape: int, span: int, hashes: AnyArray) -> int:
    """Write the hash of each seed of `sequence` that has no unknown letter in its span; return their number.

    `shape` has four bits set for each position that must match. The upper 32 bits of an entry of `hashes` are the
    hash, and the lower ones the position of the seed's last residue.
    """
    window, valid, count = np.uint64(0), 0, 0
    residues, codes, output = view_elements(sequence), view_elements(reduction), view_elements(hashes)
    for position in range(len(sequence)):
        code = codes[residues[position]]
        window = window << _BITS_PER_LETTER | np.uint64(code)
        valid = 0 if code == _UNKNOWN else valid + 1
        output[count] = (window & np.uint64(shape)) * _MULTIPLIER >> np.uint64(32) << np.uint64(32) | np.uint64(
            position
        )
        count += valid >= span
    return count


@kernel
def build_index(
    residues: AnyArray,
    starts: AnyArray,
    order: AnyArray,
    reduction: AnyArray,
    shape: int,
    span: int,
    bucket_bits: int,
    hashes: AnyArray,
    bucket_starts: AnyArray,
    entries: AnyArray,
) -> int:
    """Counting sort of all seeds by bucket; within a bucket, the references appear in `order`.

    An entry holds 16 further bits of the hash, the reference (24 bits) and the position (24 bits).
    """
    shift, buckets, output = np.uint64(64 - bucket_bits), view_elements(bucket_starts), view_elements(entries)
    for reference in order:
        sequence = residues[starts[reference] : starts[reference + 1]]
        for seed in range(hash_seeds(sequence, reduction, shape, span, hashes)):
            buckets[(hashes[seed] >> shift) + np.uint64(2)] += 1
    for bucket in range(2, len(bucket_starts)):
        buckets[bucket] += buckets[bucket - 1]
    for reference in order:
        sequence = residues[starts[reference] : starts[reference + 1]]
        for seed in range(hash_seeds(sequence, reduction, shape, span, hashes)):
            slot, value = (hashes[seed] >> shift) + np.uint64(1), np.int64(hashes[seed])
            output[buckets[slot]] = (value >> 32 & 0xFFFF) << 48 | np.int64(reference) << 24 | value & 0xFFFFFF
            buckets[slot] += 1
    return 0


@kernel
def score_diagonal(query: AnyArray, target: AnyArray, diagonal: int, table: AnyArray) -> int:
    """The best ungapped score where query position minus target position equals `diagonal`."""
    left, right, scores = view_elements(query), view_elements(target), view_elements(table)
    best = score = 0
    for position in range(max(0, diagonal), min(len(query), len(target) + diagonal)):
        score = max(0, score + scores[left[position] * table.shape[1] + right[position - diagonal]])
        best = max(best, score)
    return best


@kernel
def search_index(
    query_residues: AnyArray,
    query_starts: AnyArray,
    excluded_groups: AnyArray,
    residues: AnyArray,
    starts: AnyArray,
    groups: AnyArray,
    reduction: AnyArray,
    shape: int,
    span: int,
    bucket_bits: int,
    bucket_starts: AnyArray,
    entries: AnyArray,
    max_bucket_size: int,
    table: AnyArray,
    hashes: AnyArray,
    votes: AnyArray,
    touched: AnyArray,
    group_counts: AnyArray,
    max_per_group: int,
    ranked: AnyArray,
    results: AnyArray,
) -> int:
    """Write `results` (queries, 2, limit): the references with the most seed matches, and their diagonal scores.

    A group, such as a family, contributes at most `max_per_group` references; negative groups and
    `excluded_groups[query]` contribute none. `votes` (references, 3) and `group_counts` are zero before and after.
    `ranked` (2, n) bounds the shortlist.
    """
    shift = np.uint64(64 - bucket_bits)
    for query in range(len(query_starts) - 1):
        sequence, touched_count = query_residues[query_starts[query] : query_starts[query + 1]], 0
        for seed in range(hash_seeds(sequence, reduction, shape, span, hashes)):
            bucket, value = np.int64(hashes[seed] >> shift), np.int64(hashes[seed])
            first = np.int64(bucket_starts[bucket])
            for index in range(first, min(np.int64(bucket_starts[bucket + 1]), first + max_bucket_size)):
                entry = entries[index]
                if (entry >> 48 ^ value >> 32) & 0xFFFF:
                    continue
                reference, diagonal = entry >> 24 & 0xFFFFFF, (value & 0xFFFFFF) - (entry & 0xFFFFFF)
                if votes[reference, 0] == 0:
                    touched[touched_count] = reference
                    touched_count += 1
                votes[reference, 0] += 1
                # Boyer-Moore majority vote for the diagonal.
                if votes[reference, 2] == 0:
                    votes[reference, 1] = diagonal
                votes[reference, 2] += 1 if votes[reference, 1] == diagonal else -1
        ranked_count = 0
        for reference in touched[:touched_count]:
            if groups[reference] >= 0 and groups[reference] != excluded_groups[query]:
                # The shorter of two references with equal matches is the closer one.
                key = np.int64(votes[reference, 0]) << 24 | 0xFFFFFF - (starts[reference + 1] - starts[reference])
                ranked_count = insert_ranked(ranked[0], ranked[1], ranked_count, reference, key)
        result_count = 0
        for reference in ranked[0, :ranked_count]:
            if group_counts[groups[reference]] < max_per_group:
                group_counts[groups[reference]] += 1
                target = residues[starts[reference] : starts[reference + 1]]
                score = score_diagonal(sequence, target, votes[reference, 1], table)
                # Seed matches off the best diagonal count too, so that a gap does not hide a close reference.
                score += 4 * votes[reference, 0]
                result_count = insert_ranked(results[query, 0], results[query, 1], result_count, reference, score)
        for reference in touched[:touched_count]:
            votes[reference, 0] = votes[reference, 2] = group_counts[max(groups[reference], 0)] = 0
    return 0
