"""The pairwise F1 of `protofam cluster` and `mmseqs easy-cluster` on withheld families, and the memory at scale."""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from protofam.io.sequence_reader import read_proteins
from protofam.sequences.alphabet import ALPHABET, BACKGROUND_FREQUENCIES

PROTOFAM = (sys.executable, "-m", "protofam")
LETTERS = np.array(list(ALPHABET[:20]), "S1")
PROTEIN_COUNT = 100_000
# The family count and the substitution rate of each synthetic case.
SCALE_CASES = {"near-identical copies": (50, 0.01), "divergent families": (10_000, 0.25)}


def run_command(*arguments):
    """Return the peak resident size in MB."""
    process = subprocess.Popen(list(map(str, arguments)), stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), process.args)
    return usage.ru_maxrss // (1 << (20 if sys.platform == "darwin" else 10))


def read_column(path, column):
    return pd.read_table(path, dtype=str, keep_default_na=False).set_index("id")[column]


def write_fasta(path, records):
    with path.open("w") as handle:
        handle.writelines(f">{name}\n{sequence}\n" for name, sequence in records)
    return path


def compute_pairwise_scores(clusters, families):
    table = pd.DataFrame({"cluster": clusters[families.index], "family": families})
    true_count, found_count, expected_count = (
        (sizes * (sizes - 1)).sum() for sizes in map(table.value_counts, (["cluster", "family"], "cluster", "family"))
    )
    return {
        "clusters": table["cluster"].nunique(),
        "precision": 100 * true_count / max(found_count, 1),
        "recall": 100 * true_count / expected_count,
        "F1": 200 * true_count / (found_count + expected_count),
    }


def split_set(directory):
    """Return the training labels, and the true families of the queries to cluster.

    Those are the withheld sisters if the set has any. Otherwise a random third of its families is withheld.
    """
    labels = read_column(next(directory.glob("labels.tsv*")), "family")
    if (metadata := directory / "query_metadata.tsv.gz").exists():
        descriptions = read_column(metadata, "description")[read_column(metadata, "category") == "withheld-sister"]
        if len(descriptions):
            return labels, descriptions.str.split().str[0]
    truth = read_column(next(directory.glob("truth.tsv*")), "family")
    withheld = np.random.default_rng(1).permutation(sorted(set(labels)))[::3]
    return labels[~labels.isin(withheld)], truth[truth.isin(withheld)]


def measure_accuracy(directory, scratch):
    scratch.mkdir(parents=True, exist_ok=True)
    labels, families = split_set(directory)
    model, output = scratch / "model.protofam", scratch / "clusters.tsv"
    queries = read_proteins(next(directory.glob("queries.fasta*")))
    proteins = write_fasta(scratch / "proteins.fasta", (query[:2] for query in queries if query.id in families))
    if not model.exists():
        labels.to_csv(scratch / "labels.tsv", sep="\t")
        reference = next(directory.glob("reference.fasta*"))
        run_command(*PROTOFAM, "train", reference, "--labels", scratch / "labels.tsv", "-o", model)
    for tool, options in (("protofam --model", ["--model", model]), ("protofam", [])):
        run_command(*PROTOFAM, "cluster", proteins, *options, "-o", output)
        yield {"set": directory.name, "tool": tool} | compute_pairwise_scores(read_column(output, "cluster"), families)
    if shutil.which("mmseqs"):
        run_command("mmseqs", "easy-cluster", proteins, scratch / "mmseqs", scratch / "tmp", "-v", 1)
        table = pd.read_table(scratch / "mmseqs_cluster.tsv", names=["cluster", "id"], dtype=str).set_index("id")
        yield {"set": directory.name, "tool": "mmseqs"} | compute_pairwise_scores(table["cluster"], families)


def measure_memory(case, scratch):
    scratch.mkdir(parents=True, exist_ok=True)
    (family_count, rate), rng = SCALE_CASES[case], np.random.default_rng(0)
    ancestors = [rng.choice(LETTERS, size, p=BACKGROUND_FREQUENCIES) for size in rng.integers(100, 600, family_count)]
    families = pd.Series(rng.integers(family_count, size=PROTEIN_COUNT)).rename("p{}".format)

    def mutate_sequence(ancestor):
        substitutes = rng.choice(LETTERS, len(ancestor), p=BACKGROUND_FREQUENCIES)
        return np.where(rng.random(len(ancestor)) < rate, substitutes, ancestor).tobytes().decode()

    records = ((name, mutate_sequence(ancestors[family])) for name, family in families.items())
    proteins, output = write_fasta(scratch / "synthetic.fasta", records), scratch / "synthetic.tsv"
    peak_size = run_command(*PROTOFAM, "cluster", proteins, "-o", output)
    return {"case": case, "peak MB": peak_size} | compute_pairwise_scores(read_column(output, "cluster"), families)


def print_rows(rows):
    if rows:
        print(pd.DataFrame(rows).round(1).to_string(index=False), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path, nargs="*", help="directories of benchmark sets")
    parser.add_argument("--scale", action="store_true", help=f"also cluster {PROTEIN_COUNT:,} synthetic proteins")
    parser.add_argument("--scratch", type=Path, default=Path("results/benchmarks/clusters"), help="keeps the models")
    arguments = parser.parse_args()
    print_rows([row for path in arguments.sets for row in measure_accuracy(path, arguments.scratch / path.name)])
    print_rows([measure_memory(case, arguments.scratch) for case in SCALE_CASES if arguments.scale])
