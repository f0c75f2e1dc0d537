"""Seeded protein families and Gaussian clusters for the tests."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from protofam.sequences.alphabet import generate_random_proteins

ROOT = Path(__file__).parents[1]
EXAMPLE = ROOT / "resources" / "example"


def mutate_sequence(sequence, rate, rng):
    (other,) = generate_random_proteins([len(sequence)], rng)
    letters = [new if rng.random() < rate else old for old, new in zip(sequence, other, strict=True)]
    position = rng.integers(len(letters))
    return "".join(letters[:position] + letters[position + rng.integers(4) :])


def write_fasta(path, sequences):
    path.write_text("".join(f">{name}\n{sequence}\n" for name, sequence in sequences.items()), encoding="utf-8")
    return path


def write_labels(path, families):
    pd.DataFrame(families.items(), columns=["id", "family"]).to_csv(path, sep="\t", index=False)
    return path


def read_table(path):
    return pd.read_csv(path, sep="\t", dtype=str, keep_default_na=False)


def count_aligned_pairs(output):
    """Sum the counts in the log of a workflow."""
    return sum(int(count.replace(",", "")) for count in re.findall(r"([\d,]+) pairs aligned", output))


def make_gaussian_clusters(rng, size=30, classes=3, spread=1.0):
    """Return points, their labels, and their squared Euclidean distances."""
    labels = np.arange(size * classes) % classes
    points = 4 * np.eye(classes)[labels] + spread * rng.normal(size=(len(labels), classes))
    return points, labels, cdist(points, points, "sqeuclidean")


class SyntheticDataset:
    """Six families of ten references, three queries per family, and ten non-members."""

    NAMES = ("kinase", "globin", "<b>x</b>", "=1+1", "a;b", "007")

    def __init__(self, directory):
        rng = np.random.default_rng(1)
        self.directory = directory
        self.ancestors = dict(
            zip(self.NAMES, generate_random_proteins([90, 110, 130, 150, 170, 190], rng), strict=True)
        )
        self.families = {f"r{number}": name for number, name in enumerate(self.NAMES * 10)}
        self.references = {key: mutate_sequence(self.ancestors[name], 0.3, rng) for key, name in self.families.items()}
        self.truth = {f"q{number}": name for number, name in enumerate(self.NAMES * 3)}
        self.sequences = {key: mutate_sequence(self.ancestors[name], 0.3, rng) for key, name in self.truth.items()}
        for number, non_member in enumerate(generate_random_proteins([140] * 10, rng)):
            self.sequences[f"o{number}"], self.truth[f"o{number}"] = non_member, ""
        self.reference = write_fasta(directory / "reference.fasta", self.references)
        self.labels = write_labels(directory / "labels.tsv", self.families)
        self.queries = write_fasta(directory / "queries.fasta", self.sequences)
