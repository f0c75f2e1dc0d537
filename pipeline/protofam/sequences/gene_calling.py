"""Finds the genes of prokaryotic contigs with Prodigal (Hyatt et al. 2010), through pyrodigal."""

from collections.abc import Iterable, Iterator
from copy import copy
from importlib.util import find_spec
from itertools import chain
from typing import Any, cast

lazy import pyrodigal

from protofam.errors import InputError, log, warn_about
from protofam.sequences.normalization import normalize_sequence
from protofam.sequences.records import Protein, join_notes
from protofam.sequences.translation import BACTERIAL_CODE, MYCOPLASMA_CODE

# Prodigal's recommended minimum for training on the input itself.
_MIN_GENOME_BASES = 100_000
# Larger than any known prokaryotic genome, so a larger assembly is a metagenome.
MAX_GENOME_BASES = 20_000_000
# A genome that reads TGA as tryptophan stays below this coding density under table 11.
_TYPICAL_CODING_DENSITY = 0.85
_MIN_PROKARYOTIC_CODING_DENSITY = 0.6

# The id and the DNA of a contig.
type Contig = tuple[str, str]


def call_genes(contigs: Iterable[Contig], source_name: str, genetic_code: int | None) -> Iterator[Protein]:
    """Stream the proteins of `contigs`, with ids `<contig>_<number>`.

    Prodigal is trained on a genome-sized input. Smaller and larger inputs use its metagenomic models, which
    choose the translation table per contig.

    Raises:
        InputError: pyrodigal is not installed, or a contig is too long for a prokaryote.
    """
    if find_spec("pyrodigal") is None:
        raise InputError(
            f"{source_name} contains nucleotide contigs, and gene calling (for prokaryotes) requires pyrodigal: "
            "install the extra protofam[genomes], or give the proteins or an annotated GenBank file"
        )
    contigs = _check_lengths(contigs, source_name)
    head: list[Contig] = []
    base_count = 0
    for contig in contigs:
        head.append(contig)
        if (base_count := base_count + len(contig[1])) > MAX_GENOME_BASES:
            break
    predictions: Iterable[tuple[str, pyrodigal.Genes]]
    if _MIN_GENOME_BASES <= base_count <= MAX_GENOME_BASES:
        predictions = _call_genome(head, source_name, genetic_code)
    else:
        log.info(f"{source_name}: calling prokaryotic genes with Prodigal's metagenomic models")
        finder = _build_metagenomic_finder(genetic_code)
        predictions = ((name, finder.find_genes(dna)) for name, dna in chain(head, contigs))
    empty_contigs = []
    for name, genes in predictions:
        if not genes:
            empty_contigs.append(name)
        for number, gene in enumerate(genes, 1):
            residues, note = normalize_sequence(gene.translate(include_stop=False))
            note = join_notes("partial gene" if gene.partial_begin or gene.partial_end else "", note)
            strand = "+" if gene.strand > 0 else "-"
            yield Protein(f"{name}_{number}", residues, note, "", name, gene.begin, gene.end, strand)
    warn_about(f"{source_name}: contigs without a gene", empty_contigs)


def _check_lengths(contigs: Iterable[Contig], source_name: str) -> Iterator[Contig]:
    for name, dna in contigs:
        if len(dna) > MAX_GENOME_BASES:
            raise InputError(
                f"{source_name}: contig {name} has {len(dna):,} bases, which exceeds the maximum of "
                f"{MAX_GENOME_BASES:,}. Gene calling is for prokaryotes: give a eukaryote's proteins or annotation"
            )
        yield name, dna


def _call_genome(contigs: list[Contig], source_name: str, genetic_code: int | None) -> list[tuple[str, Any]]:
    """Choose table 4 by CheckM's rule: it raises the coding density by 0.05, and to above 0.7."""
    names, sequences = zip(*contigs, strict=True)

    def find_genes(code: int) -> tuple[int, list[pyrodigal.Genes], float]:
        finder = pyrodigal.GeneFinder(mask=True)
        finder.train(*sequences, translation_table=cast(Any, code))
        genes = [finder.find_genes(dna) for dna in sequences]
        coding_length = sum(gene.end - gene.begin + 1 for gene in chain.from_iterable(genes))
        return code, genes, coding_length / max(1, sum(len(dna) - dna.count("N") for dna in sequences))

    code, genes, density = find_genes(genetic_code or BACTERIAL_CODE)
    if not genetic_code and density < _TYPICAL_CODING_DENSITY:
        alternative = find_genes(MYCOPLASMA_CODE)
        if alternative[2] > max(0.7, density + 0.05):
            code, genes, density = alternative
    log.info(f"{source_name}: {sum(map(len, genes)):,} prokaryotic genes called with translation table {code}")
    if density < _MIN_PROKARYOTIC_CODING_DENSITY:
        log.warning(
            f"{source_name}: genes cover only {density:.0%} of the contigs. Gene calling is for prokaryotes: "
            "give a eukaryote's proteins or annotation, or check genetic_code"
        )
    return list(zip(names, genes, strict=True))


def _build_metagenomic_finder(genetic_code: int | None) -> pyrodigal.GeneFinder:
    models = [copy(model.training_info) for model in pyrodigal.METAGENOMIC_BINS] if genetic_code else []
    for model in models:
        model.translation_table = cast(Any, genetic_code)
    bins = pyrodigal.MetagenomicBins(pyrodigal.MetagenomicBin(model, "") for model in models) if models else None
    return pyrodigal.GeneFinder(meta=True, metagenomic_bins=bins, mask=True)
