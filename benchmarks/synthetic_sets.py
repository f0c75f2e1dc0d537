"""Seeded inputs of any size, for measuring time and memory."""

from itertools import count

import numpy as np
from harness import Dataset, write_fasta, write_labels

from protofam.sequences.alphabet import ALPHABET, BACKGROUND_FREQUENCIES

# A uniform draw from this array has the background frequencies.
_RESIDUES = np.repeat(
    np.frombuffer(ALPHABET[:20].encode(), np.uint8), np.rint(1000 * BACKGROUND_FREQUENCIES).astype(int)
)
_FAMILIES_PER_SUPERFAMILY = 4
_CLADES_PER_FAMILY = 3


def substitute_residues(residues, rates, rng):
    return np.where(rng.random(residues.shape) < rates, rng.choice(_RESIDUES, residues.shape), residues)


def iter_families(family_count, member_count, mean_length, divergence, rng):
    """Yield the members of each family. Sites differ in rate, and each member has one short deletion."""
    for family in range(family_count):
        if family % _FAMILIES_PER_SUPERFAMILY == 0:
            root = rng.choice(_RESIDUES, int(mean_length * rng.uniform(0.5, 1.5)))
            rates = rng.uniform(0, 2, len(root))
        ancestor = substitute_residues(root, 0.7 * rates, rng)
        clades = substitute_residues(np.tile(ancestor, (_CLADES_PER_FAMILY, 1)), divergence * rates, rng)
        members = substitute_residues(clades[np.arange(member_count) % len(clades)], divergence * rates, rng)
        starts, lengths = rng.integers([len(root), min(len(root) // 20 + 1, 8)], size=(member_count, 2)).T
        yield [
            (row[:start].tobytes() + row[start + length :].tobytes()).decode()
            for row, start, length in zip(members, starts, lengths, strict=True)
        ]


def generate_dataset(scratch, family_count, member_count, mean_length, divergence, query_count):
    """Write a set once. Half of its queries are members, and the others random proteins."""
    dataset = Dataset(scratch / f"synthetic-{family_count}x{member_count}x{mean_length}-{query_count}", scratch)
    if dataset.get_scratch_path("truth.tsv").exists():
        return dataset
    rng, queries_per_family = np.random.default_rng(0), -(-query_count // 2 // family_count)
    references, queries = [], []
    families = iter_families(family_count, member_count + queries_per_family, mean_length, divergence, rng)
    for family, members in enumerate(families):
        records = [(f"f{family}_{index}", member, f"f{family}") for index, member in enumerate(members)]
        references += records[:member_count]
        queries += records[member_count:]
    queries = [queries[index] for index in rng.permutation(len(queries))[: query_count // 2]]
    queries += [(f"n{i}", rng.choice(_RESIDUES, mean_length).tobytes().decode(), "") for i in range(query_count // 2)]
    for records, fasta_name, table_name in ((references, "reference", "labels"), (queries, "queries", "truth")):
        write_fasta(dataset.directory / f"{fasta_name}.fasta", (record[:2] for record in records))
        write_labels(dataset.directory / f"{table_name}.tsv", [record[::2] for record in records])
    return dataset


def iter_mutated_copies(records, rate=0.1):
    """Yield (id, sequence) records without end; each pass over `records` has new substitutions."""
    rng, ends = np.random.default_rng(0), np.cumsum([len(sequence) for _, sequence in records]).tolist()
    residues = np.frombuffer("".join(sequence for _, sequence in records).encode(), np.uint8)
    for copy in count():
        text = substitute_residues(residues, rate, rng).tobytes().decode()
        for (name, sequence), end in zip(records, ends, strict=True):
            yield f"{name}_{copy}", text[end - len(sequence) : end]
