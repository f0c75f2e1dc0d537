from dataclasses import replace

import numpy as np
import pytest
from synthetic_data import mutate_sequence

from protofam.alignment.aligner import Aligner
from protofam.alignment.seed_index import SeedIndex, SeedParameters
from protofam.sequences.alphabet import generate_random_proteins
from protofam.sequences.packed import PackedSequences

PARAMETERS = SeedParameters("1101011", "A ST C DN EQ KR G H ILVM FYW P", 1000, 1000, 1000, 1000)


def list_seeds(sequence):
    groups = {letter: group for group in PARAMETERS.letter_groups.split() for letter in group}
    windows = (sequence[start : start + 7] for start in range(len(sequence) - 6))
    return {
        tuple(groups[letter] for letter, flag in zip(window, PARAMETERS.pattern, strict=True) if flag == "1")
        for window in windows
        if set(window) <= groups.keys()
    }


def build_index(references, labels, **changes):
    return SeedIndex.build(PackedSequences.from_strings(references), np.array(labels), replace(PARAMETERS, **changes))


def search_index(index, queries, excluded_family=-1):
    return index.search(PackedSequences.from_strings(queries), np.full(len(queries), excluded_family), Aligner().table)


def test_hits_are_the_pairs_that_share_a_seed(rng):
    references = generate_random_proteins(rng.integers(3, 150, 80).tolist(), rng)
    queries = [mutate_sequence(sequence, 0.5, rng) for sequence in references[:30]] + ["A", "X" * 30]
    queries += [references[0][:20] + "X" + references[0][21:]]
    rows, targets, scores = search_index(build_index(references, range(80)), queries)
    reference_seeds = list(map(list_seeds, references))
    expected = {
        (row, target)
        for row, seeds in enumerate(map(list_seeds, queries))
        for target in range(80)
        if seeds & reference_seeds[target]
    }
    assert 50 < len(expected) < 1500
    assert sorted(zip(rows.tolist(), targets.tolist(), strict=True)) == sorted(expected)
    assert (np.diff(scores)[np.diff(rows) == 0] <= 0).all()


@pytest.fixture
def relatives(rng):
    """A protein, and relatives at increasing distances."""
    (ancestor,) = generate_random_proteins([300], rng)
    return [ancestor] + [
        "".join("P" if index % step == 0 else letter for index, letter in enumerate(ancestor))
        for step in (60, 30, 15, 9)
    ]


def test_limits_and_exclusions_keep_the_nearest_references(relatives):
    labels, query = [0, 0, 0, 1, 1], relatives[:1]
    index = build_index(relatives, labels)
    assert search_index(index, query)[1].tolist() == [0, 1, 2, 3, 4]
    assert search_index(index, query, excluded_family=0)[1].tolist() == [3, 4]
    assert search_index(index.exclude(np.arange(5) < 2), query)[1].tolist() == [2, 3, 4]
    assert search_index(build_index(relatives, labels, max_per_family=1), query)[1].tolist() == [0, 3]
    assert search_index(build_index(relatives, labels, max_hits=2), query)[1].tolist() == [0, 1]


def test_full_bucket_does_not_hide_a_small_family(relatives):
    index = build_index([relatives[0]] * 50 + [relatives[0]], [0] * 50 + [1], max_bucket_size=4)
    assert 50 in search_index(index, relatives[:1])[1]
