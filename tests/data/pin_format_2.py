"""Trains the models in format-2/ from seeded inputs, and stores them with their expected tables.

usage: python tests/data/pin_format_2.py

Once format 2 is released, its models must never be regenerated.
"""

import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

from evolved_data import EvolvedDataset, Lineage, generate_unrelated_proteins, name_sequences
from synthetic_data import mutate_sequence, write_fasta

import protofam
from protofam.cli import main

OUTPUT_DIRECTORY = Path(__file__).with_name("format-2")


def pin_models():
    rng, dataset = np.random.default_rng(0), EvolvedDataset(superfamily_count=3, reference_count=5, query_count=4)
    members, sisters = ([sequence for _, sequence in rows] for rows in (dataset.members, dataset.sisters))
    singleton = Lineage.create(80, rng)
    references, labels = dataset.references | {"single": str(singleton)}, dataset.labels | {"single": "c0/a;b"}
    labels["r0"] = labels["r44"]
    queries = name_sequences(members[:18], "member_") | name_sequences(sisters[:8], "sister_")
    queries |= name_sequences((mutate_sequence(member, 0.55, rng) for member in members[:8]), "remote_")
    queries |= name_sequences(generate_unrelated_proteins(12, rng), "unrelated_")
    queries |= {
        "singleton": str(singleton.evolve(0.3, rng)),
        "identical": references["r7"],
        "mislabel": references["r0"],
        "reversed": members[0][::-1],
        "fragment": members[1][20:60],
        "fusion": members[2] + members[3],
        "tagged": "MGSSHHHHHHSSGLVPRGSH" + members[4],
        "peptide": "MKV",
        "invalid": "",
    }
    unlabelled = name_sequences(members[18:] + generate_unrelated_proteins(3, rng), "u")
    negatives = name_sequences(sisters[8:], "n")
    settings_by_model = {
        "auto": {"hierarchy_separator": "/", "unlabelled": unlabelled, "negatives": negatives},
        "prototypes": {"method": "crpc-2"},
        "linear": {"method": "space-svm-se-lp", "unlabelled": unlabelled},
        "neighbours": {"method": "knn", "matrix": "blosum45", "gap_open": 12, "gap_extend": 2},
        "space-neighbour": {"method": "space-1nn", "measure": "cosine"},
    }
    OUTPUT_DIRECTORY.mkdir(exist_ok=True)
    queries_path = write_fasta(OUTPUT_DIRECTORY / "queries.fasta", queries)
    for name, settings in settings_by_model.items():
        path = OUTPUT_DIRECTORY / f"{name}.protofam"
        protofam.train(references, labels, **settings).save(path)
        outputs = ["-o", path.with_suffix(".predictions.tsv"), "--domains", path.with_suffix(".domains.tsv")]
        if main(list(map(str, ["predict", path, queries_path, *outputs]))):
            sys.exit(f"the prediction with {path} failed")
        path.with_suffix(".domains.gff3").unlink()


if __name__ == "__main__":
    pin_models()
