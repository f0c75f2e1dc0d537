import bz2
import gzip
import io
import lzma
import subprocess
import sys
import tarfile
import zipfile
from compression import zstd

import pytest

from protofam import InputError
from protofam.io.fasta_reader import parse_fasta
from protofam.io.query_reader import read_queries, read_sequence_set
from protofam.io.sequence_reader import read_proteins
from protofam.io.streams import split_entries
from protofam.sequences import queries
from protofam.sequences.alphabet import generate_random_proteins
from protofam.sequences.normalization import MAX_RESIDUES, normalize_sequence
from protofam.sequences.records import Protein

FASTA = b">a first\nMKVLAW\n>b\nPEPTIDE\n"
COMPRESSORS = [gzip.compress, bz2.compress, lzma.compress, zstd.compress]
DNA = "ATGGCGTTACCGATTAGC" * 4


def read_pairs(path):
    return [(protein.id, protein.residues) for protein in read_proteins(path)]


def make_archive(kind):
    buffer = io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(buffer, "w") as archive:
            archive.writestr("a.faa", FASTA)
    else:
        with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
            archive.addfile(tarfile.TarInfo("a.faa"))
    return buffer.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        b">a\nMKVLAW*\n>b\nPEPTIDE.\n",
        b">a\nMK--VL..AW\n>b\n-PEPTIDE-\n",
        b">a\nMK.VLAW.\n>b\nPEPTIDE-\n",
        b"\n> a\n  1 mkv law\n\n\n  >b\npep\ttide 7\n",
        FASTA.replace(b"\n", b"\r\n"),
        FASTA.replace(b"\n", b"\r"),
        b"\xef\xbb\xbf" + FASTA.replace(b">b", b"\xef\xbb\xbf>b"),
        FASTA.strip(),
        b";comment\n" + FASTA.replace(b">b", b"# x > y\n>b"),
        b'">a x, y"\nMKVLAW\n">b ""x"", y"\nPEPTIDE\n',
        b"#A3M\n>ss_pred\nCCHH\n>ss_conf\n9999\n>a\nMKvlAW\n>b\n--PEPTIDE\n",
        b">P1;a\nvenom protein\nMKVLAW*\n>P1;b\nother\nPEPTIDE\n*\n",
        b"# STOCKHOLM 1.0\n#=GF ID x\n#=GF CC \na MKV.\nb PEPT\n\na LAW\nb IDE\n//\n",
        b"CLUSTAL W (1.83)\n\n\na      MKVLAW-\nb      PEPTIDE\n",
        b"CLUSTAL format alignment by MAFFT\n\n\na   MKV- 3\nb   PEPT 4\n     . \n\na   LAW 6\nb   IDE 7\n    :  \n",
        b"Entry\tLength\tSequence\na\t6\tMKVLAW\nb\t7\tPEPTIDE\n",
        *(compress(FASTA) for compress in COMPRESSORS),
    ],
    ids=lambda content: "" if content[:1] == b"\x1f" else None,
)
def test_equivalent_files_give_equal_records(write_file, content):
    assert read_pairs(write_file(content)) == [("a", "MKVLAW"), ("b", "PEPTIDE")]


def test_compression_is_detected_by_content(write_file):
    assert read_pairs(write_file(FASTA, "a.faa.gz")) == read_pairs(write_file(gzip.compress(FASTA), "a.faa"))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_header_is_decoded(write_file, encoding):
    path = write_file(">café 5'->3' µ \nMKVL\n".encode(encoding))
    assert list(read_proteins(path)) == [Protein("café", "MKVL", "", "5'->3' µ")]


def test_missing_newline_before_header_loses_no_record(write_file, caplog):
    assert read_pairs(write_file(">a\nMKVLAW>b x\nPEPTIDE\n")) == [("a", "MKVLAW"), ("b", "PEPTIDE")]
    assert "missing newline) (1): b" in caplog.text


@pytest.mark.parametrize(
    ("text", "residues", "note"),
    [
        ("MK*VL*", "MKXVL", "internal stop codon * read as X"),
        ("MKVE.LAW.", "MKVEXLAW", "internal stop codon . read as X"),
        ("MKve..LAW", "MKVELAW", ""),
        ("UOJBZX", "CKLBZX", "U read as C; O read as K; J read as L"),
        ("1 mkvlawuekl pep", "MKVLAWCEKLPEP", "U read as C"),
        ("GAGAGS" * 20, "GAGAGS" * 20, ""),
        ("CGCGAATTCGCG", "CGCGAATTCGCG", "possibly a nucleotide"),
        (DNA, "", "nucleotide"),
        (DNA.replace("GCG", "RYG").lower(), "", "nucleotide"),
        ("Sequenceunavailable\n", "", "not a sequence"),
        ("This entry was withdrawn", "", "not a sequence"),
        ("null", "", "not a sequence"),
        ("venom protein\nMKVLAW", "", "'venom protein' is not a sequence"),
        ("Met Lys Val Leu", "", "three-letter"),
        ("", "", "empty"),
        ("XXX*", "", "only unknown"),
        ("MK?L", "", "'?' at residue 3"),
        ("MKßL", "", "'ß' at residue 3"),
        pytest.param("L" * (MAX_RESIDUES + 1), "", "maximum", id="too long"),
    ],
)
def test_normalize_sequence(text, residues, note):
    actual_residues, actual_note = normalize_sequence(text)
    assert actual_residues == residues
    assert note in actual_note and bool(note) == bool(actual_note)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("@read\nACGT\n+\nIIII\n", "FASTQ"),
        ("CLUSTAL W\n\n", "invalid CLUSTAL format"),
        ("##gff-version 3\n", "GFF"),
        ("<!DOCTYPE html>\n>a\nMKV\n", "web page"),
        ("\nMKVLAW\n", "line 2 starts with 'MKVLAW'"),
        (FASTA.decode().encode("utf-16"), "UTF-16"),
        (make_archive("zip"), "zip archive: extract"),
        (make_archive("tar"), "tar archive: extract"),
        ("# STOCKHOLM 1.0\na MKV\n//\n# STOCKHOLM 1.0\na MKV\n", "line 4: the entry is truncated"),
        ("# STOCKHOLM 1.0\na MKV\nb MK\n//\n", "line 1: invalid STOCKHOLM format"),
        *((compress(FASTA * 50)[:-12], "truncated or corrupt") for compress in COMPRESSORS),
        *((compress(FASTA)[:12] + bytes(range(200, 250)), "truncated or corrupt") for compress in COMPRESSORS),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unsupported_file_is_explained(write_file, content, cause):
    with pytest.raises(InputError, match=f"input.*{cause}"):
        read_pairs(write_file(content))


def test_random_formatting_gives_equal_records(write_file, rng):
    for _ in range(30):
        proteins, newline = (
            generate_random_proteins(rng.integers(1, 200, 5).tolist(), rng),
            rng.choice(["\n", "\r\n", "\r"]),
        )
        texts = ["".join(rng.choice([c, c.lower(), c + "-", c + newline, " " + c]) for c in p) for p in proteins]
        content = "".join(f">p{index}{newline}{text}{newline}" for index, text in enumerate(texts))
        assert [residues for _, residues in read_pairs(write_file(content))] == proteins


def test_block_boundaries_do_not_matter(rng):
    fasta, flat = "\n>a x\nMK\nVL\n>b\n>c\n\nPEP\n>d", "A\n//\n\nB // x\n//y\n// \nC\n//"
    for _ in range(200):
        cuts = [0, *sorted(set(rng.integers(1, len(flat), 6))), None]
        fasta_blocks, flat_blocks = (
            [text[cuts[i] : cuts[i + 1]] for i in range(len(cuts) - 1)] for text in (fasta, flat)
        )
        actual = [(header, "".join(text.split())) for header, text in parse_fasta(fasta_blocks, "input")]
        assert actual == [("a x", "MKVL"), ("b", ""), ("c", "PEP"), ("d", "")]
        assert list(split_entries(flat_blocks, "input")) == [(1, "A\n//\n"), (4, "B // x\n//y\n//\n"), (7, "C\n//\n")]


def test_random_sequence_bytes_give_one_row_per_record(write_file, rng):
    alphabet = [bytes([value]) for value in b"MKLE" * 10 + b'acgtuo*.-~ \t\n\r#;"?1\0\xe9\xff']
    for _ in range(300):
        texts = [b"".join(alphabet[i] for i in rng.integers(len(alphabet), size=rng.integers(40))) for _ in range(5)]
        content = b">first\nMKVL\n" + b"".join(b">p%d\n%s\n" % item for item in enumerate(texts))
        proteins = list(read_proteins(write_file(content)))
        assert [protein.id for protein in proteins] == ["first", "p0", "p1", "p2", "p3", "p4"]
        assert all(protein.residues or protein.note for protein in proteins)


@pytest.mark.parametrize("max_recent_ids", [3, 1000])
def test_repeated_ids_get_a_note(monkeypatch, rng, max_recent_ids):
    monkeypatch.setattr(queries, "_MAX_RECENT_IDS", max_recent_ids)
    monkeypatch.setattr(queries, "_ID_BATCH_SIZE", 4)
    ids = [f"p{number}" for number in rng.integers(150, size=200)]
    actual = queries.build_queries("sample", (Protein(name, "MKVL") for name in ids))
    assert [query.note == "repeated id" for query in actual] == [name in ids[:i] for i, name in enumerate(ids)]


def test_empty_sample_is_named(write_file, caplog):
    assert list(read_queries(write_file("", "blank.faa"))) == []
    assert "sample blank has no sequences" in caplog.text


def test_sequence_set_is_distinct_and_valid(write_file, caplog):
    ids, sequences = read_sequence_set(write_file(FASTA + b">0\nMKVLAW\n>bad\n?\n"), "unlabelled")
    assert dict(zip(ids, sequences, strict=True)) == {"0": "MKVLAW", "b": "PEPTIDE"}
    assert "bad (character" in caplog.text


def test_protein_fasta_from_stdin_needs_no_heavy_import():
    code = (
        "import sys; from protofam.io.query_reader import read_queries; print([q[:2] for q in read_queries('-')], "
        "sys.modules.keys() & {'pandas', 'Bio', 'pyrodigal', 'ftfy', 'openpyxl'})"
    )
    result = subprocess.run([sys.executable, "-c", code], input=gzip.compress(FASTA), capture_output=True, check=True)
    assert result.stdout == b"[('stdin', 'a'), ('stdin', 'b')] set()\n"
