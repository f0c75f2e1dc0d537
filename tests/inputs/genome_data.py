"""Synthetic genomes with known genes."""

import random

from Bio.Data.CodonTable import unambiguous_dna_by_id
from Bio.Seq import Seq, reverse_complement
from Bio.SeqFeature import SeqFeature, SimpleLocation
from Bio.SeqRecord import SeqRecord


def back_translate(protein, genetic_code=11):
    """Return a CDS with random, AT-rich codons. Under table 4, tryptophan is TGA."""
    table, generator = unambiguous_dna_by_id[genetic_code].forward_table, random.Random(protein)
    codons = {residue: [codon for codon in table if table[codon] == residue] for residue in set(protein)}
    weights = {residue: [1 + 9 * (codon[2] in "AT") for codon in codons[residue]] for residue in codons}
    return "".join(generator.choices(codons[residue], weights[residue])[0] for residue in protein) + "TAA"


def make_genome(proteins, rng, genetic_code=11, name="contig1"):
    """Return an annotated contig with each of `proteins` (by id) as a gene, on alternating strands."""
    dna, features = "", []
    for index, (identifier, protein) in enumerate(proteins.items()):
        spacer = "".join(rng.choice(list("ACGT"), 30)) + "TTAACTAGCTAAAGGAGGTAAACC"
        unit, strand = spacer + back_translate(protein, genetic_code), 1 - 2 * (index % 2)
        start = len(dna) + (len(spacer) if strand == 1 else 0)
        qualifiers = {"locus_tag": [identifier], "product": [f"product {index}"], "translation": [protein]}
        location = SimpleLocation(start, start + len(unit) - len(spacer), strand)
        features.append(SeqFeature(location, "CDS", qualifiers=qualifiers))
        dna += unit if strand == 1 else reverse_complement(unit)
    return SeqRecord(Seq(dna), name, name, "synthetic", features=features, annotations={"molecule_type": "DNA"})
