"""Average linkage, the learned cutoff, and the cluster command."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from synthetic_data import mutate_sequence, read_table, write_fasta

import protofam
from protofam.alignment.aligner import Aligner
from protofam.arrays import make_string_array
from protofam.cli import main
from protofam.io.tsv import write_table
from protofam.sample_analysis.cluster_cutoff import compute_f1_scores, learn_cutoff
from protofam.sample_analysis.clusters import cluster_sequences
from protofam.sample_analysis.linkage import SAMPLE_SIZE, AverageLinkage, Merge
from protofam.sequences.alphabet import generate_random_proteins
from protofam.sequences.packed import PackedSequences
from protofam.sequences.queries import Query
from protofam.steps import cluster as cluster_step


def link_matrix(condensed_similarities, max_distance):
    similarities = squareform(np.array(condensed_similarities, float))
    result = AverageLinkage(len(similarities), lambda first, second: similarities[first, second], max_distance)
    edges = np.triu_indices(len(similarities), 1)
    result.merge_along_edges(*edges, similarities[edges])
    return result


def get_partition(labels):
    """Number the labels by first occurrence, so that equal partitions compare equal."""
    return pd.factorize(np.asarray(labels))[0].tolist()


def generate_superfamilies(seed, count=4):
    """Return sequences, and the family and superfamily of each: three sister families of five members each."""
    rng = np.random.default_rng(seed)
    roots = generate_random_proteins([200] * count, rng)
    ancestors = [mutate_sequence(root, 0.25, rng) for root in roots for _ in range(3)]
    sequences = [mutate_sequence(ancestor, 0.05, rng) for ancestor in ancestors for _ in range(5)]
    families = np.arange(len(sequences)) // 5
    return {f"p{index}": sequence for index, sequence in enumerate(sequences)}, families, families // 3


def cluster_by_homology(sequences):
    return get_partition(cluster_sequences(make_string_array(sequences), None, Aligner(threads=1)))


@pytest.fixture(scope="module")
def models():
    sequences, families, superfamilies = generate_superfamilies(0)
    return {
        level: protofam.train(sequences, {name: f"f{label}" for name, label in zip(sequences, labels, strict=True)})
        for level, labels in (("family", families), ("superfamily", superfamilies))
    }


def test_linkage_matches_hand_worked_case():
    # The pairs are 01, 02, 03, 12, 13, 23. The pair 12 is closer than 23, but the mean of 02 and 12 is not.
    similarities = [0.9, 0.2, 0.1, 0.8, 0.1, 0.6]
    merges = link_matrix(similarities, math.inf).merges
    assert [merge[:2] for merge in merges] == [(0, 1), (2, 3), (0, 2)]
    assert [math.exp(-merge.distance) for merge in merges] == pytest.approx([0.9, 0.6, (0.2 + 0.1 + 0.8 + 0.1) / 4])
    assert link_matrix(similarities, -math.log(0.4)).get_labels().tolist() == [0, 0, 2, 2]


def test_linkage_requires_a_majority_of_related_pairs():
    assert link_matrix([0.5, 0, 0.4], math.inf).get_labels().tolist() == [0, 0, 2]


@pytest.mark.parametrize("seed", range(20))
def test_linkage_matches_scipy_where_samples_are_complete(seed):
    similarities = np.random.default_rng(seed).uniform(0.05, 1, math.comb(SAMPLE_SIZE + 1, 2))
    tree = linkage(1 - similarities, "average")
    for threshold in (0.45, 0.6, 0.8):
        labels = link_matrix(similarities, -math.log(threshold)).get_labels()
        assert get_partition(labels) == get_partition(fcluster(tree, 1 - threshold, "distance"))


def test_f1_scores_match_hand_worked_case():
    merges, labels = [Merge(0, 1, 0.1), Merge(0, 2, 0.5)], np.array([0, 0, 1])
    scores = compute_f1_scores(merges, labels, np.array([True, True, False]), np.array([0.05, 0.2, 1]))
    # The precision and the recall are (1, 1/2), (1, 1) and (2/3, 1).
    assert scores == pytest.approx([2 / 3, 1, 4 / 5])


def test_granularity_follows_the_model(models):
    sequences, families, superfamilies = generate_superfamilies(1)
    assert get_partition(protofam.cluster(sequences, models["family"])["cluster"]) == families.tolist()
    assert get_partition(protofam.cluster(sequences, models["superfamily"])["cluster"]) == superfamilies.tolist()
    assert get_partition(protofam.cluster(sequences)["cluster"]) == superfamilies.tolist()


@pytest.mark.parametrize("labels", [[0, 1, 2, 3], [0, 0, 1, 1]], ids=["singletons", "unrelated members"])
def test_uninformative_reference_gives_no_cutoff(labels):
    references = PackedSequences.from_strings(generate_random_proteins([100] * 4, np.random.default_rng(0)))
    assert learn_cutoff(references, np.array(labels), Aligner()) is None


@pytest.mark.parametrize("fusion_count", [1, 30])
def test_fusions_do_not_join_their_domains(fusion_count):
    rng = np.random.default_rng(0)
    first, second = generate_random_proteins([120, 180], rng)
    ancestors = [first] * 3 + [second] * 3 + [first + second] * fusion_count
    labels = cluster_by_homology([mutate_sequence(ancestor, 0.1, rng) for ancestor in ancestors])
    assert labels[:6] == [0, 0, 0, 1, 1, 1]


def test_low_complexity_regions_do_not_join_proteins():
    rng = np.random.default_rng(0)
    sequences = [flank + "".join(rng.choice(list("QQQQNS"), 150)) for flank in generate_random_proteins([90] * 12, rng)]
    assert cluster_by_homology(sequences) == list(range(12))


def test_near_identical_copies_do_not_split_a_family():
    rng = np.random.default_rng(0)
    (root,) = generate_random_proteins([150], rng)
    ancestors = [mutate_sequence(root, 0.2, rng) for _ in range(4)]
    assert set(cluster_by_homology([mutate_sequence(ancestor, 0.01, rng) for ancestor in ancestors * 150])) == {0}


@pytest.mark.parametrize(("sequences", "expected"), [([], []), (["MK"], [0]), (["MKL", "WWF", "MKL"], [0, 1, 0])])
def test_minimal_inputs(sequences, expected):
    assert cluster_by_homology(sequences) == expected


@pytest.mark.parametrize("level", ["family", None])
def test_names_do_not_depend_on_order_threads_or_engine(models, level):
    rng = np.random.default_rng(2)
    ancestors = generate_random_proteins([150] * 8, rng) * 40
    sequences = pd.Series([mutate_sequence(ancestor, rng.uniform(0, 0.6), rng) for ancestor in ancestors])
    expected = protofam.cluster(sequences, models.get(level), threads=1).set_index("id")
    for settings in ({"threads": 3}, {"engine": "parasail"}):
        actual = protofam.cluster(sequences.sample(frac=1, random_state=rng), models.get(level), **settings)
        pd.testing.assert_frame_equal(actual.set_index("id").loc[expected.index], expected)


def test_command_writes_a_row_per_record_and_labels_for_train(models, tmp_path):
    sequences, families, _ = generate_superfamilies(3, count=1)
    sequences |= {"invalid": "", "copy": sequences["p7"]}
    proteins, output, model = write_fasta(tmp_path / "p.fasta", sequences), tmp_path / "c.tsv", tmp_path / "m.protofam"
    models["family"].save(model)
    assert main(["cluster", str(proteins), "--model", str(model), "-o", str(output)]) == 0
    table = read_table(output)
    assert table["id"].tolist() == list(sequences)
    assert get_partition(table["cluster"][:-2]) == families.tolist()
    assert table["cluster"][-2:].tolist() == ["", "cluster_1"]
    pd.testing.assert_frame_equal(protofam.cluster(proteins, model), table)
    assert protofam.train(proteins, output).families == ["cluster_1", "cluster_2", "cluster_3"]


def test_too_many_proteins_are_refused(monkeypatch):
    monkeypatch.setattr(cluster_step, "MAX_PROTEINS", 1)
    with pytest.raises(protofam.InputError, match="maximum of 1 proteins"):
        protofam.cluster({"a": "MKL", "b": "MKF"})


def test_related_rows_are_clustered_across_samples(models, tmp_path):
    sequences, _, _ = generate_superfamilies(4, count=1)
    rows = [("a", "p0", "related"), ("a", "p1", "assigned"), ("a", "p5", "related"), ("b", "p2", "related")]
    queries = [Query(sample, name, sequences[name]) for sample, name, _ in rows]
    predictions, output = tmp_path / "predictions.tsv", tmp_path / "clusters.tsv"
    write_table(predictions, ["sample", "id", "status"], rows)
    cluster_step.cluster_related(models["family"].trained, predictions, iter(queries), output, Aligner())
    assert output.read_text() == "sample\tid\tcluster\na\tp0\tcluster_1\na\tp5\tcluster_2\nb\tp2\tcluster_1\n"
    with pytest.raises(protofam.InputError, match="do not match"):
        cluster_step.cluster_related(models["family"].trained, predictions, queries[1:], output, Aligner())


def test_no_query_is_read_without_related_rows(models, tmp_path):
    predictions, output, queries = tmp_path / "predictions.tsv", tmp_path / "clusters.tsv", iter([Query("a", "p", "M")])
    write_table(predictions, ["sample", "id", "status"], [("a", "p", "no_family")])
    cluster_step.cluster_related(models["family"].trained, predictions, queries, output, Aligner())
    assert output.read_text() == "sample\tid\tcluster\n" and len(list(queries)) == 1
