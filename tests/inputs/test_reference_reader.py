import pandas as pd
import pytest
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord

from protofam import InputError
from protofam.io.query_reader import read_queries
from protofam.io.reference_reader import read_reference
from protofam.settings import ReferenceConfig

SEQUENCES = {"a": "MKVL", "b": "PEPTIDE", "c": "WWWE"}
LABELS = {"a": "f", "b": "f", "c": "g"}
FASTA = ">a [f]\nMKVL\n>b [f]\nPEPTIDE\n>c [g]\nWWWE\n"
EXPECTED = {"MKVL": "f", "PEPTIDE": "f", "WWWE": "g"}
FRAME = pd.DataFrame({"id": list(LABELS), "sequence": list(SEQUENCES.values()), "family": list(LABELS.values())})
RECORDS = [SeqRecord(Seq(sequence), name) for name, sequence in SEQUENCES.items()]
IN_MEMORY_SOURCES = [
    SEQUENCES,
    {record.id: record for record in RECORDS},
    {record.id: record.seq for record in RECORDS},
    RECORDS,
    pd.Series(SEQUENCES),
    FRAME,
    FRAME.set_index("id"),
]
DNA = "ATGGCGTTACCGATTAGC" * 4


def read_families(source, labels=None, **settings):
    reference = read_reference(source, labels, ReferenceConfig(**settings))
    return dict(zip(reference.sequences, reference.families[reference.labels], strict=True))


def test_label_pattern_reads_the_header(write_file, caplog):
    assert read_families(write_file(FASTA + ">d\nHHHE\n"), label_pattern=r"\[(.*)\]") == EXPECTED
    assert "without a label from label_pattern (1): d" in caplog.text


def test_family_name_makes_one_family(write_file):
    assert read_families(write_file(FASTA), family_name="GNAT") == dict.fromkeys(EXPECTED, "GNAT")


@pytest.mark.parametrize("name", ["table.tsv", "table.csv", "table.xlsx"])
def test_table_with_sequences_needs_no_labels(tmp_path, name):
    path = tmp_path / name
    FRAME.to_excel(path) if name.endswith("xlsx") else FRAME.to_csv(path, sep="\t" if name.endswith("tsv") else ",")
    assert read_families(path) == read_families(path, path) == EXPECTED
    assert sorted(read_reference(path).ids) == list(LABELS)


def test_stockholm_alignments_are_families(write_file):
    content = "# STOCKHOLM 1.0\n#=GF ID f\na/1-4 MKVL...\nb/1-7 PEPTIDE\n//\n# STOCKHOLM 1.0\n#=GF ID g\nc WW-WE\n//\n"
    assert read_families(write_file(content, "Pfam-A.seed")) == EXPECTED


def test_family_files_may_repeat_ids(tmp_path, write_file):
    write_file(">1\nMKVL\n>2\nPEPTIDE\n", "f.a3m"), write_file("# STOCKHOLM 1.0\n#=GF ID x\n1 WWWE\n//\n", "g.sto")
    assert read_families(tmp_path) == EXPECTED


def test_excluded_records_are_named(write_file, caplog):
    sequences = {"a": "MKVL", "b": "MKVL", "c": "MKVL", "d": "WWW", "e": "HHH", "x": "X", "tie": "PEPTIDE"}
    labels = write_file("a\tf\nb\tg\nc\tg\nd\tf\nabsent\tf\nx\tf\ntie\tf\ntie\th\n")
    reference = read_reference(sequences, labels)
    assert dict(zip(reference.ids, reference.families[reference.labels], strict=True)) == {"b": "g", "d": "f"}
    for expected in ("(1): absent", "(1): e", "a (f) = b (g)", "x (only unknown", "tie (f) = tie (h)", "(1): h"):
        assert expected in caplog.text


def test_similar_family_names_are_named(caplog):
    read_reference(SEQUENCES, {"a": "Kinase", "b": "kinase.", "c": "globin"})
    assert "similar names (2): Kinase, kinase." in caplog.text


def test_reference_is_independent_of_input_order():
    forward, backward = (read_reference(RECORDS[::step], LABELS) for step in (1, -1))
    assert list(forward.ids) == list(backward.ids) and list(forward.labels) == list(backward.labels)


@pytest.mark.parametrize(
    ("content", "labels", "settings", "cause"),
    [
        (FASTA, None, {}, "needs labels.*label_pattern.*family_name"),
        (FASTA, LABELS, {"family_name": "f"}, "labels and family_name each define"),
        (FASTA, None, {"label_pattern": "("}, "not a regular expression"),
        (FASTA, None, {"label_pattern": "f"}, "has no group"),
        (FASTA, None, {"label_pattern": "(z)"}, r"matches no header; the first is 'a \[f\]'"),
        (FASTA, None, {"family_column": "x"}, "give labels too"),
        (">a\nMKVL\n>a\nWWW\n", LABELS, {}, "the ids a each have different sequences"),
        (f">a\n{DNA}\n", LABELS, {}, "DNA or RNA"),
        ("", LABELS, {}, "has no sequences"),
    ],
)
def test_invalid_reference_is_explained(write_file, content, labels, settings, cause):
    with pytest.raises(InputError, match=cause):
        read_families(write_file(content), labels, **settings)


@pytest.mark.parametrize("source", IN_MEMORY_SOURCES)
def test_in_memory_sequences(source):
    assert {query.id: query.residues for query in read_queries(source)} == SEQUENCES
    for labels in (LABELS, pd.Series(LABELS), FRAME[["id", "family"]]):
        assert read_families(source, labels) == EXPECTED


def test_data_frame_has_its_own_labels():
    assert read_families(FRAME) == read_families(FRAME.drop(columns="id")) == EXPECTED
    assert read_families(FRAME.rename(columns={"family": "kind"}).assign(x=1), family_column="kind") == EXPECTED


def test_mapping_is_validated_like_a_file(write_file):
    for sequences in ({"a": DNA}, {"a": DNA, "b": "MKVLE*"}):
        path = write_file("".join(f">{name}\n{text}\n" for name, text in sequences.items()), "queries.fasta")
        assert list(read_queries(sequences)) == list(read_queries(path))
    assert [query.note for query in read_queries({"a": None, "b": float("nan")})] == ["empty sequence"] * 2
    with pytest.raises(InputError, match="DNA or RNA"):
        read_reference({"a": DNA}, LABELS)
    with pytest.raises(InputError, match="must be a str, Seq or SeqRecord; got int"):
        list(read_queries({"a": 1}))
