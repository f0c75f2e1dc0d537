import numpy as np
import pytest
from reference_alignment import compute_ungapped_score, generate_profile
from synthetic_data import mutate_sequence

from protofam.alignment import scan
from protofam.arrays import compute_starts
from protofam.kernels.ungapped import MAX_STRIDE
from protofam.native.loader import call_kernel
from protofam.sequences.alphabet import generate_random_proteins
from protofam.sequences.packed import PackedSequences


@pytest.mark.parametrize("lengths", [[5], [700], [1, 2, 11, 12, 13, 24, 25, *range(30, 130), 1500]], ids=len)
def test_scan_matches_plain_recurrence(rng, monkeypatch, lengths):
    monkeypatch.setattr(scan, "_TILE_RESIDUES", 200)
    consensuses = generate_random_proteins(lengths, rng)
    table, starts = np.vstack([generate_profile(text, rng) for text in consensuses]), compute_starts(np.array(lengths))
    queries = [consensuses[-1][:150], mutate_sequence(consensuses[-1][-300:], 0.5, rng), "W", "XBZ"]
    queries += generate_random_proteins([30, 90], rng)
    expected = np.zeros((len(queries), len(lengths)), int)
    for profile, start, length in zip(*scan.cut_segments(starts), strict=True):
        # The padding after a segment subtracts 128 per column, so a score above that can outlast the segment.
        padded = np.pad(table[start : start + length], ((0, -length % MAX_STRIDE), (0, 0)), constant_values=-128)
        scores = [compute_ungapped_score(padded, query, MAX_STRIDE) for query in queries]
        expected[:, profile] = np.maximum(expected[:, profile], scores)
    actual = scan.UngappedScanner.build(table, starts).compute_scores(PackedSequences.from_strings(queries))
    assert np.array_equal(actual, expected)
    assert actual.max() == 255 or lengths == [5]


def test_every_window_of_the_overlap_length_lies_in_one_segment(rng):
    starts = compute_starts(np.append(rng.integers(1, 400, 30), 3000))
    profiles, first_columns, lengths = scan.cut_segments(starts)
    assert np.count_nonzero(profiles == 30) > 1
    for profile in range(31):
        firsts, ends = first_columns[profiles == profile], (first_columns + lengths)[profiles == profile]
        assert (firsts[0], ends[-1]) == (starts[profile], starts[profile + 1])
        assert (ends[:-1] - firsts[1:] >= scan.SEGMENT_OVERLAP).all()


@pytest.mark.parametrize(("min_count", "limit"), [(1, 1), (1, 8), (3, 8), (2, 50)])
def test_profile_selection_matches_sorting(rng, min_count, limit):
    scores, offsets = rng.integers(0, 12, (60, 40), np.uint8), 8 * rng.integers(0, 5, 40)
    groups, excluded, thresholds = rng.integers(0, 5, 40), rng.integers(-1, 5, 60), 8 * rng.integers(0, 25, 60)
    actual = np.full((60, limit), -1)
    arguments = (scores, offsets, groups, excluded, thresholds, min_count, np.empty(limit, np.int64), actual)
    call_kernel("selection.select_profiles", *arguments)
    for query, keys in enumerate(16 * scores.astype(int) - offsets):
        ranked = [profile for profile in np.argsort(-keys, kind="stable") if groups[profile] != excluded[query]][:limit]
        expected = ranked[:min_count] + [index for index in ranked[min_count:] if keys[index] >= thresholds[query]]
        assert actual[query].tolist() == expected + [-1] * (limit - len(expected))
