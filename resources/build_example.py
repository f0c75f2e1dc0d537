"""Builds resources/example from the UniProt proteins in Debian's mmseqs2-examples package.

usage: python resources/build_example.py DB.fasta.gz
"""

import gzip
import hashlib
import re
import sys
from collections import defaultdict
from pathlib import Path

from Bio.SeqIO.FastaIO import SimpleFastaParser

FAMILIES, REFERENCES, MEMBER_QUERIES, OUTSIDERS = 20, 25, 4, 40
MAX_MEAN_LENGTH = 720
# These names say nothing of a family, or cover several.
VAGUE = re.compile(r"ncharacterized|redicted|Fragment|olyprotein|^Glycosyltransferase$|^DNA (ligase|polymerase)$")
FOLDER = Path(__file__).parent / "example"


def proteins_by_name(path):
    named, seen = defaultdict(list), set()
    with gzip.open(path, "rt") as handle:
        for title, sequence in SimpleFastaParser(handle):
            identifier, name = title.split(" OS=")[0].split(" ", 1)
            if sequence not in seen and not VAGUE.search(name):
                seen.add(sequence)
                named[name].append((identifier, sequence))
    return {name: sorted(members, key=shuffled) for name, members in named.items()}


def shuffled(protein):
    return hashlib.sha256(protein[0].encode()).digest()


def write_set(fasta, table, labelled):
    (FOLDER / fasta).write_text("".join(f">{identifier}\n{sequence}\n" for identifier, sequence, _ in labelled))
    (FOLDER / table).write_text("id\tfamily\n" + "".join(f"{name}\t{family}\n" for name, _, family in labelled))


def main(path):
    named = proteins_by_name(path)
    commonest = sorted(named, key=lambda name: (-len(named[name]), name))
    short = [name for name in commonest if sum(len(s) for _, s in named[name]) <= MAX_MEAN_LENGTH * len(named[name])]
    references, queries = [], []
    for name in short[:FAMILIES]:
        members = [(*protein, name) for protein in named[name]]
        queries += members[:MEMBER_QUERIES]
        references += members[MEMBER_QUERIES:][:REFERENCES]
    # Transporters, ligases and GTPases have sister families in the reference, so they are no outsiders.
    unrelated = [name for name in short[FAMILIES:] if not re.search("ATP-binding|ligase|GTP|factor|transport", name)]
    queries += [(*named[name][0], "") for name in unrelated[:OUTSIDERS]]
    write_set("reference.fasta", "labels.tsv", references)
    write_set("queries.fasta", "truth.tsv", sorted(queries, key=shuffled))


if __name__ == "__main__":
    main(sys.argv[1])
