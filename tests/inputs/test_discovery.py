import gzip
import os

import pytest

from protofam import InputError
from protofam.io.discovery import OUTPUT_MARKER, find_reference_files, find_samples

PROTEINS, CONTIGS = ">a\nMKVLAW\n", ">contig\n" + "ATGGCGTTACCGATTAGC" * 4
CONTENTS = {
    "faa": PROTEINS,
    "fna": CONTIGS,
    "ffn": CONTIGS,
    "fsa": CONTIGS,
    "gbk": "LOCUS       x 4 bp DNA\n",
    "gbff": "LOCUS       x 4 bp DNA\n",
    "embl": "ID   x; SV 1; linear\n",
}
GCF = "GCF_000000001.1"


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("a.faa.xz b.v2.faa.zst c.fna.bz2 d.gbk", {"a": 0, "b.v2": 1, "c": 2, "d": 3}),
        ("S1.faa S1.ffn S1.fna S1.fsa S1.gbk S1.gff S1.txt", {"S1": 4}),
        ("S1.embl S1.faa S1.gbff S1.hypotheticals.faa S1.json", {"S1": 2}),
        ("S1.faa S1.hypotheticals.faa S2.ffn S2.fna S2.fsa", {"S1": 0, "S2": 3}),
        ("x/PROKKA_01012027.faa x/PROKKA_01012027.fna y/PROKKA_01022027.faa", {"x": 0, "y": 2}),
        (f"data/{GCF}/{GCF}_ASM1v1_genomic.fna data/{GCF}/protein.faa", {GCF: 1}),
        (f"{GCF}/{GCF}_ASM1v1_genomic.fna {GCF}/cds_from_genomic.fna {GCF}/rna.fna", {GCF: 0}),
        ("g1_genomic.fna g1_protein.faa g1_translated_cds.faa g2_protein.faa", {"g1": 1, "g2_protein": 3}),
        ("x/contigs.fna y/contigs.fna", {"x": 0, "y": 1}),
        ("x/a.faa x/b.faa y/a.faa y/c.faa", {"x_a": 0, "b": 1, "y_a": 2, "c": 3}),
        ("x/out/protein.faa y/out/protein.faa", {"x_out": 0, "y_out": 1}),
        ("contigs.fna proteins.faa", {"contigs": 0, "proteins": 1}),
    ],
)
def test_directory_gives_one_sample_per_genome(tmp_path, write_file, caplog, names, expected):
    paths = [write_file(CONTENTS.get(name.rpartition(".")[2], "text"), name) for name in names.split()]
    samples = find_samples([tmp_path])
    assert list(samples.items()) == [(name, paths[index]) for name, index in expected.items()]
    assert all(path.name in caplog.text for path in paths if path not in samples.values())


def test_equal_file_names_are_named_after_their_directories(write_file):
    paths = [write_file(PROTEINS, f"{name}/protein.faa") for name in "xy"]
    assert list(find_samples(paths)) == ["x", "y"]
    assert list(find_samples(paths[:1])) == ["protein"]
    with pytest.raises(InputError, match="would both be named protein"):
        find_samples(paths[:1] * 2)


def test_equal_base_names_in_one_directory_are_rejected(tmp_path, write_file):
    write_file(PROTEINS, "globin.fa"), write_file(PROTEINS, "globin.faa")
    for find_files in (lambda path: find_samples([path]), find_reference_files):
        with pytest.raises(InputError, match="would both be named globin"):
            find_files(tmp_path)


def test_skipped_entries_are_named(tmp_path, write_file, caplog):
    caplog.set_level("INFO")
    write_file(PROTEINS, "a.txt"), write_file(PROTEINS.encode("utf-16"), "b.txt"), write_file("\0", "._a.faa")
    write_file(PROTEINS, "results/families/kinase.faa"), write_file("", f"results/{OUTPUT_MARKER}")
    (tmp_path / "loop").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "pipe.faa")
    assert list(find_samples([tmp_path])) == ["a"]
    for expected in ("b.txt (UTF-16", "results is an output directory", "loop (link", "pipe.faa (not a regular"):
        assert expected in caplog.text


def test_corrupt_file_without_sequence_extension_is_an_error(tmp_path, write_file):
    write_file(PROTEINS, "a.faa"), write_file(gzip.compress(PROTEINS.encode())[:-10], "b.gz")
    with pytest.raises(InputError, match=r"b\.gz is truncated"):
        find_samples([tmp_path])


def test_latin1_file_name_is_decoded(tmp_path, write_file):
    write_file(PROTEINS, os.fsdecode(b"K\xe4se.faa"))
    assert list(find_samples([tmp_path])) == ["Käse"]


def test_reference_directory_names_its_subdirectories(tmp_path, write_file, caplog):
    write_file(PROTEINS, "kinase.a3m"), write_file(PROTEINS, "old/kinase.faa")
    assert list(find_reference_files(tmp_path)) == ["kinase"]
    assert "old (subdirectory)" in caplog.text


def test_directory_without_sequences_lists_its_contents(tmp_path, write_file):
    write_file("{}", "catalog.json")
    with pytest.raises(InputError, match=r"no sequence files \(it contains catalog\.json"):
        find_samples([tmp_path])
