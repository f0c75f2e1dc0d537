"""Protein families that evolve along trees, and non-members that mislead a search.

Branch lengths are expected substitutions per site.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from Bio.Align import substitution_matrices
from scipy.linalg import expm

from protofam.sequences.alphabet import ALPHABET, BACKGROUND_FREQUENCIES, generate_random_proteins

AMINO_ACIDS = np.array(list(ALPHABET[:20]))
# The means of five equally probable categories of a gamma distribution with shape 1 (Yang 1994).
SITE_RATES = np.array([0.11, 0.36, 0.70, 1.22, 2.61])
INDELS_PER_SUBSTITUTION = 0.02


@cache
def compute_cumulative_transitions(branch_length):
    """Return the cumulative transition probabilities (rate category, from, to) under BLOSUM62's exchangeabilities."""
    matrix = substitution_matrices.load("BLOSUM62")
    rates = np.array([[2 ** (matrix[a][b] / 2) * (a != b) for b in ALPHABET[:20]] for a in ALPHABET[:20]])
    rates *= BACKGROUND_FREQUENCIES
    rates = (rates - np.diag(rates.sum(axis=1))) / (BACKGROUND_FREQUENCIES @ rates.sum(axis=1))
    return expm(branch_length * SITE_RATES[:, None, None] * rates).cumsum(axis=2)


class Lineage(NamedTuple):
    """A sequence and the rate category of each site."""

    residues: np.ndarray
    categories: np.ndarray

    @classmethod
    def create(cls, length, rng):
        return cls(rng.choice(20, length, p=BACKGROUND_FREQUENCIES), rng.integers(len(SITE_RATES), size=length))

    def __str__(self):
        return "".join(AMINO_ACIDS[self.residues])

    def evolve(self, branch_length, rng):
        """Apply substitutions, and indels of geometric length that prefer the fast sites."""
        cumulative = compute_cumulative_transitions(round(branch_length, 2))[self.categories, self.residues]
        sites = np.array([(cumulative[:, :-1] < rng.random((len(cumulative), 1))).sum(axis=1), self.categories])
        for _ in range(rng.poisson(INDELS_PER_SUBSTITUTION * branch_length * len(cumulative))):
            weights, length = SITE_RATES[sites[1]], rng.geometric(0.4)
            index = rng.choice(len(weights), p=weights / weights.sum())
            if rng.random() < 0.5:
                sites = np.hstack([sites[:, :index], Lineage.create(length, rng), sites[:, index:]])
            else:
                sites = np.hstack([sites[:, :index], sites[:, index + length :]])
        return Lineage(*sites)

    def evolve_clade(self, depth, leaf_count, rng):
        """Return the leaves of a random ultrametric tree, in random order."""
        if leaf_count == 1:
            return [str(self.evolve(depth, rng))]
        left_count, leaves = rng.integers(1, leaf_count), []
        for count in (left_count, leaf_count - left_count):
            branch_length = depth * rng.uniform(0.1, 0.35)
            leaves += self.evolve(branch_length, rng).evolve_clade(depth - branch_length, count, rng)
        return [leaves[index] for index in rng.permutation(leaf_count)]


def evolve_family(length, depth, member_count, rng):
    return Lineage.create(length, rng).evolve_clade(depth, member_count, rng)


def shuffle_sequence(sequence, rng):
    return "".join(rng.permutation(list(sequence)))


def generate_low_complexity(length, rng):
    """Draw from a skewed composition of the residues that dominate disordered regions."""
    return "".join(rng.choice(list("QNSPEKGATD"), length, p=rng.dirichlet([0.3] * 10)))


def generate_coiled_coil(length, rng):
    """Draw independent heptads with hydrophobic positions a and d."""
    heptad = ("LLIVA", "EKQAS", "EKQRD", "LLLAM", "EEKQR", "KEQAN", "EKKRQ")
    return "".join(rng.choice(list(heptad[position % 7]), 1)[0] for position in range(length))


def generate_unrelated_proteins(count, rng):
    """Return random proteins; a tenth has a coiled coil, and a tenth a low-complexity region."""
    proteins = generate_random_proteins(rng.integers(60, 300, count).tolist(), rng)
    for offset, generate_region in enumerate((generate_coiled_coil, generate_low_complexity)):
        proteins[offset::10] = [protein + generate_region(70, rng) for protein in proteins[offset::10]]
    return proteins


def name_sequences(sequences, prefix="q"):
    return {f"{prefix}{index}": sequence for index, sequence in enumerate(sequences)}


def build_reference(families):
    """Convert members by family name to the sequences and the labels by id."""
    records = [(name, sequence) for name, members in families.items() for sequence in members]
    return name_sequences((sequence for _, sequence in records), "r"), name_sequences(
        (name for name, _ in records), "r"
    )


class EvolvedDataset:
    """Superfamilies of four sister families, of which the reference lacks one.

    Attributes:
        references, labels: By id. A label is a path of class, superfamily and family, such as c0/s2/f1.
        members, sisters: (true label, sequence) of the queries, in random order.
    """

    def __init__(self, superfamily_count=12, reference_count=8, query_count=10, seed=2):
        rng = np.random.default_rng(seed)
        families, members, sisters = {}, [], []
        for superfamily in range(superfamily_count):
            root, depth = Lineage.create(rng.integers(100, 250), rng), rng.uniform(0.15, 0.7)
            for family in range(4):
                label = f"c{superfamily % 3}/s{superfamily}/f{family}"
                ancestor = root.evolve(depth * rng.uniform(0.6, 1.2), rng)
                leaves = ancestor.evolve_clade(depth, reference_count + query_count, rng)
                (members if family else sisters).extend((label, leaf) for leaf in leaves[reference_count:])
                if family:
                    families[label] = leaves[:reference_count]
        self.references, self.labels = build_reference(families)
        self.members, self.sisters = ([rows[i] for i in rng.permutation(len(rows))] for rows in (members, sisters))


def predict_labelled(model, records, **settings):
    """Predict (true label, sequence) records as one sample, and add the column `truth`."""
    table = model.predict(name_sequences(sequence for _, sequence in records), **settings)
    return table.assign(truth=[label for label, _ in records])
