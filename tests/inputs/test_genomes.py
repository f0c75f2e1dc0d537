import re

import pytest
from Bio.Seq import Seq, reverse_complement
from Bio.SeqFeature import SeqFeature, SimpleLocation
from Bio.SeqRecord import SeqRecord
from genome_data import back_translate, make_genome

from protofam import InputError
from protofam.io.query_reader import read_queries
from protofam.io.sequence_reader import is_genome, read_proteins
from protofam.sequences import gene_calling
from protofam.sequences.alphabet import generate_random_proteins
from protofam.sequences.queries import map_to_contig


def make_proteins(count, rng):
    return {
        f"gene{index}": f"M{text[:100]}W{text[100:]}"
        for index, text in enumerate(generate_random_proteins([300] * count, rng))
    }


def format_cds(proteins, genetic_code):
    return "".join(f">{name}\n{back_translate(protein, genetic_code)}\n" for name, protein in proteins.items())


@pytest.mark.parametrize("file_format", ["genbank", "embl"])
def test_annotated_genome_gives_genes_with_coordinates(write_file, rng, file_format):
    proteins = make_proteins(2, rng)
    genome = make_genome(proteins, rng)
    del genome.features[1].qualifiers["translation"]
    path = write_file(genome.format(file_format))
    assert is_genome(path)
    assert list(read_proteins(path)) == [
        ("gene0", proteins["gene0"], "", "product 0", "contig1", 55, 963, "+"),
        ("gene1", proteins["gene1"], "", "product 1", "contig1", 964, 1872, "-"),
    ]


def test_pseudogenes_and_contigs_without_genes_are_named(write_file, rng, caplog):
    genome = make_genome(make_proteins(2, rng), rng)
    genome.features[1].qualifiers = {"locus_tag": ["broken"], "pseudo": [None]}
    empty = SeqRecord(Seq("ACGT"), "short", "short", annotations={"molecule_type": "DNA"})
    assert len(list(read_proteins(write_file(genome.format("genbank") + empty.format("genbank"))))) == 1
    assert "translation (1): broken" in caplog.text and "without a CDS (1): short" in caplog.text


def test_prokka_locus_line_with_long_contig_name(write_file, rng):
    genome = make_genome(make_proteins(1, rng), rng)
    genome.features.insert(0, SeqFeature(SimpleLocation(0, len(genome)), "source"))
    header = f"LOCUS       NODE_1_length_963_cov_27.6{len(genome)} bp   DNA linear\nACCESSION   \nVERSION\n"
    text = genome.format("genbank")
    (gene,) = read_proteins(write_file(header + text[text.index("FEATURES") :]))
    assert gene.contig == "NODE_1_length_963_cov_27.6"


@pytest.mark.parametrize("strand", [1, -1])
def test_gene_across_the_origin_ends_beyond_the_contig(strand):
    parts = [SimpleLocation(90, 100, strand), SimpleLocation(0, 5, strand)][::strand]
    feature = SeqFeature(parts[0] + parts[1], "CDS", qualifiers={"translation": ["MKVL"]})
    (query,) = read_queries(SeqRecord(Seq("A" * 100), "plasmid", features=[feature]))
    assert (query.id, query.start, query.end) == ("plasmid_1", 91, 105)


def test_genpept_entry_is_one_protein(write_file):
    record = SeqRecord(Seq("MKVLAW"), "WP_1.1", "WP_1", "a toxin", annotations={"molecule_type": "protein"})
    record.features = [SeqFeature(SimpleLocation(0, 6), "CDS")]
    path = write_file(record.format("genbank"))
    assert [protein[:4] for protein in read_proteins(path)] == [("WP_1.1", "MKVLAW", "", "a toxin")]
    assert not is_genome(path)


@pytest.mark.parametrize("genetic_code", [11, 4])
def test_cds_are_translated_with_the_detected_table(write_file, rng, genetic_code):
    proteins = make_proteins(5, rng)
    path = write_file(format_cds(proteins, genetic_code).replace("\nATG", "\nGTG", 1))
    assert {protein.id: protein.residues for protein in read_proteins(path)} == proteins


def test_genetic_code_overrides_detection(write_file, rng):
    proteins = make_proteins(5, rng)
    actual = [protein.residues for protein in read_proteins(write_file(format_cds(proteins, 4)), 25)]
    assert [residues.replace("W", "G") for residues in actual] == [text.replace("W", "G") for text in proteins.values()]
    assert actual != list(proteins.values())


def test_cds_file_keeps_every_record(write_file, rng):
    proteins = make_proteins(5, rng)
    fragment = reverse_complement(back_translate(proteins["gene0"])[2:])
    path = write_file(format_cds(proteins, 11) + f">fragment\n{fragment}\n>absent\nSequence unavailable\n")
    *_, translated, invalid = read_proteins(path)
    assert translated.residues == proteins["gene0"][1:] and "frame -2" in translated.note
    assert (invalid.id, invalid.residues) == ("absent", "")


@pytest.mark.parametrize("genetic_code", [11, 4])
def test_gene_calling_recovers_the_genes_and_the_table(write_file, rng, caplog, genetic_code):
    caplog.set_level("INFO")
    genome = make_genome(make_proteins(120, rng), rng, genetic_code)
    path = write_file(genome.format("fasta") + ">tiny\nACGTACGT\n")
    called, annotated = ({(gene.residues, *gene[-4:]) for gene in read_queries(source)} for source in (path, genome))
    assert len(called & annotated) >= 0.95 * len(annotated)
    assert f"translation table {genetic_code}" in caplog.text and "without a gene (1): tiny" in caplog.text


def test_short_unannotated_genbank_uses_the_given_table(write_file, rng):
    proteins = make_proteins(4, rng)
    genome = make_genome(proteins, rng, 4)
    genome.features = []
    called = [protein.residues for protein in read_proteins(write_file(genome.format("genbank")), 25)]
    assert proteins["gene0"].replace("W", "G") in [residues.replace("W", "G") for residues in called]
    assert proteins["gene0"] not in called


def test_missing_pyrodigal_names_the_extra(write_file, rng, monkeypatch):
    monkeypatch.setattr(gene_calling, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=re.escape("requires pyrodigal: install the extra protofam[genomes]")):
        list(read_proteins(write_file(make_genome(make_proteins(3, rng), rng).format("fasta"))))


def test_eukaryotic_chromosome_is_rejected(write_file, rng, monkeypatch):
    monkeypatch.setattr(gene_calling, "MAX_GENOME_BASES", 1000)
    with pytest.raises(InputError, match="for prokaryotes"):
        list(read_proteins(write_file(make_genome(make_proteins(3, rng), rng).format("fasta"))))


@pytest.mark.parametrize(
    ("end", "strand", "expected"), [(133, "+", (104, 112)), (133, "-", (122, 130)), (500, "+", (101, 500))]
)
def test_residues_map_to_contig_coordinates(end, strand, expected):
    assert map_to_contig(101, end, strand, length=10, first_residue=2, last_residue=4) == expected


@pytest.mark.parametrize("file_format", ["genbank", "embl", "stockholm", "clustal", "pir"])
def test_corrupted_file_raises_only_input_error(write_file, rng, file_format):
    record = make_genome({"a": "MKVLAW", "b": "MPEPTIDE"}, rng)
    del record.features[1].qualifiers["translation"]
    if file_format not in ("genbank", "embl"):
        record = SeqRecord(Seq("MKVLAWPEPTIDE"), "a", "a", "x", annotations={"molecule_type": "protein"})
    content, error_count = record.format(file_format).encode(), 0
    for _ in range(300):
        start = rng.integers(len(content))
        try:
            list(read_proteins(write_file(content[:start] + rng.bytes(1) + content[start + rng.integers(20) :])))
        except InputError:
            error_count += 1
    assert 0 < error_count < 300
