import numpy as np
import openpyxl
import pandas as pd
import pytest

from protofam import InputError
from protofam.io.label_reader import read_labels
from protofam.io.matrix_reader import read_labelled_matrix
from protofam.sequences.identifiers import IdentifierIndex

LABELS = {"007": "kinase, putative", "NA": "01E2", "é1": "Käse"}
EXPECTED = {"a1": "f", "b1": "f", "c1": "g"}


def read_families(path, ids=EXPECTED, **columns):
    labels = read_labels(path, ids, **columns)
    assert not labels.unmatched_cells
    return dict(labels.pairs)


def write_workbook(path, sheets, merged_range=None):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Cover sheet"])
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append(row)
        if merged_range:
            sheet.merge_cells(merged_range)
    workbook.save(path)
    return path


@pytest.mark.parametrize(
    "content",
    [
        "id\tfamily\n007\tkinase, putative\nNA\t01E2\né1\tKäse\n",
        'ID,Family\r\n007,"kinase, putative"\r\nNA,01E2\r\né1,Käse',
        "\ufeff007;kinase, putative\nNA;01E2\né1;Käse\n",
        "My labels\n\nfamily\tnote\tid\n kinase, putative \tx\t 007\n\t\t\n01E2\t\tNA\nKäse\ty\té1\n",
        "Table 1\nprotein;group\n007;kinase, putative\nNA;01E2\né1;Käse\n".encode("cp1252"),
        "id\tfamily\r007\tkinase, putative\rNA\t01E2\ré1\tKäse\r".encode("utf-16"),
        '"id" "family"\n"1" "007" "kinase, putative"\n"2" "NA" "01E2"\n"3" "é1" "Ka\u0308se"\n',
    ],
)
def test_encodings_and_separators(write_file, content):
    assert read_families(write_file(content), LABELS) == LABELS


@pytest.mark.parametrize(
    "content",
    [
        "locus\tKO\na1\tf\nb1\tf\nc1\tg\n",
        "id\tcluster\na1\tf\nb1\tf\nc1\tg\n",
        ",0,1\n0,a1,f\n1,b1,f\n2,c1,g\n",
        ",family\na1,f\nb1,f\nc1,g\n",
        '"family"\n"a1"\t"f"\n"b1"\t"f"\n"c1"\t"g"\n',
        "class\tgene_family\tacc\nx\tf\ta1\nx\tf\tb1\ny\tg\tc1\n",
        "id\tFamily\tProtein family\na1\tElapidae\tf\nb1\tViperidae\tf\nc1\tElapidae\tg\n",
        "id\tsubfamily\tfamily\na1\tx\tf\nb1\ty\tf\nc1\tz\tg\n",
        'id\tfamily\tnote\na1\tf\t"open\nb1\tf\tx\nc1\tg\t5"\n',
        'id,family,note\na1,f,"two\nlines"\nb1,f,x\nc1,g,y\n',
        "Orthogroup\tA\tB\nf\ta1\tb1\ng\t\tc1\n",
        "HOG\tOG\tA\nf\tx\ta1, b1\ng\tx\tc1\n",
        "f: a1 b1\ng: c1\n",
        ">a1 first protein\tf\n>b1\tf\n>c1\tg\n",
    ],
)
def test_table_layouts(write_file, content):
    assert read_families(write_file(content)) == EXPECTED


def test_mmseqs_clusters_are_named_after_representatives(write_file):
    assert read_families(write_file("a1\ta1\na1\tb1\nc1\tc1\n")) == {"a1": "a1", "b1": "a1", "c1": "c1"}


@pytest.mark.parametrize("header", [",id,family", "id,family", ",number,family"])
def test_row_numbers_are_not_numeric_ids(write_file, header):
    path = write_file(f"{header}\n0,2,g\n1,0,f\n2,1,f\n")
    assert read_families(path, "012") == {"0": "f", "1": "f", "2": "g"}


@pytest.mark.parametrize("content", ["1\t1\n2\t1\n3\t2\n", "number,family,x\n1,1,a\n2,1,b\n3,2,c\n"])
def test_numeric_families_are_not_numeric_ids(write_file, content):
    assert read_families(write_file(content), "123") == {"1": "1", "2": "1", "3": "2"}


def test_settings_choose_the_columns(write_file, caplog):
    caplog.set_level("INFO")
    path = write_file("id\tother\tfamily\tclass\nc1\ta1\tx\tf\na1\tb1\tx\tf\nb1\tc1\tx\tg\n")
    assert read_families(path, id_column="other", family_column="Class") == EXPECTED
    assert "ids from column 'other', families from column 'class'" in caplog.text
    with pytest.raises(InputError, match="set family_column to one of 'id', 'other'"):
        read_families(path, family_column="kind")


def test_quotes_in_tsv_cells_are_text(write_file):
    families = {"a1": 'ANT(2")', "b1": '"alpha" toxin', "c1": "alpha toxin"}
    assert read_families(write_file("".join(f"{key}\t{value}\n" for key, value in families.items()))) == families


@pytest.mark.parametrize("value", ["NA", "-", "#N/A", "nan", "NULL", ""])
def test_missing_value_is_not_a_family(write_file, value):
    assert read_families(write_file(f"a1\tf\nb1\t{value}\n")) == {"a1": "f"}


def test_neuraminidase_is_a_family(write_file):
    assert read_families(write_file("a1\tHA\nb1\tNA\n")) == {"a1": "HA", "b1": "NA"}


def test_first_label_without_sequence_is_not_a_header(write_file):
    assert read_labels(write_file("absent\tf\na1\tf\n"), EXPECTED).unmatched_cells == ["absent"]


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("P1", "sp|P1|A_HUMAN"),
        ("A_HUMAN", "sp|P1|A_HUMAN"),
        ("P1.4", "sp|P1|A_HUMAN"),
        ("WP_2", "WP_2.1"),
        ("WP_2.2", None),
        ("tr|Q3|X", "Q3"),
        ("Q3.1", "Q3"),
        ("AT1", None),
        ("sp", None),
        ("R4", "R4/5-60"),
        ("", None),
    ],
)
def test_ids_join_where_unambiguous(cell, expected):
    index = IdentifierIndex(["sp|P1|A_HUMAN", "sp|P9|B_HUMAN", "WP_2.1", "Q3", "AT1.1", "AT1.2", "R4/5-60"])
    assert index.find_id(cell) == expected


@pytest.mark.parametrize(
    ("sheets", "merged_range"),
    [
        ({"labels": [["id", "family"], ["a1", "f"], ["b1"], ["c1", "g"]]}, "B2:B3"),
        ({"x": [["id", "family"], ["a1", "f"], ["b1", "f"]], "y": [["id", "family"], ["c1", "g"]]}, None),
        ({"f": [["id"], ["a1"], ["b1"]], "g": [["c1"]]}, None),
        ({"hosts": [["id", "host"], ["a1", "cow"]], "labels": [["id", "family"], *EXPECTED.items()]}, None),
    ],
)
def test_workbook_layouts(tmp_path, sheets, merged_range):
    assert read_families(write_workbook(tmp_path / "labels.xlsx", sheets, merged_range)) == EXPECTED


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("x\tf\ny\tg\n", "no label .* matches"),
        ("a1\tf\tg\nb1\tf\tg\n", "ambiguous.*add a header row"),
        ("id\tclass\ttype\na1\tf\tg\n", "ambiguous among 'class', 'type'; set family_column"),
        ("id\tFamily\ttype\na1\tElapidae\tg\n", "'Family' contains taxa"),
        ("id\tlength\na1\t100\n", "only column beside the ids is 'length'"),
        ("id\na1\n", "no column beside the ids"),
        ("id,family\na1,kinase, putative\n", "row 2: more cells"),
        ("", "empty"),
        (b"\xd0\xcf\x11\xe0\0\0", r"\.xls"),
        (b"PK\x03\x04 truncated", r"corrupt \.xlsx"),
    ],
)
def test_ambiguous_table_is_rejected(write_file, content, cause):
    with pytest.raises(InputError, match=cause):
        read_labels(write_file(content), EXPECTED)


def test_random_family_names_round_trip(tmp_path, rng):
    for separator in "\t,;" * 30:
        families = {f"p{row}": "f" + "".join(rng.choice(list("a,;\"' é<#β"), 5)) + "x" for row in range(6)}
        table = pd.DataFrame(families.items(), columns=["id", "family"])
        table.to_csv(tmp_path / "labels", sep=separator, index=bool(rng.integers(2)))
        assert read_families(tmp_path / "labels", families) == families


def test_random_tables_raise_only_input_error(write_file, rng):
    tokens = [*EXPECTED, *["\t", ",", "\n"] * 3, "id", "family", "f", "0", "1", " ", '"', ";", "\r", "\\", "NA", "|"]
    success_count = 0
    for _ in range(1500):
        try:
            labels = read_labels(write_file("".join(rng.choice(tokens, rng.integers(25)))), EXPECTED)
        except InputError:
            continue
        success_count += 1
        assert all(identifier in EXPECTED and family for identifier, family in labels.pairs)
    assert success_count > 20


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("id,a,b\na,0,1\n", "1 rows and 2 columns"),
        ("id,a,b\na,0,\nb,1,0\n", "row a, column b"),
        ("id,a,b\na,0,1\nb,NaN,0\n", "row b, column a"),
        ("id,a,c\na,0,1\nc,1,0\n", "no family for the rows c"),
        ("id,a,b\na,0,1\nc,1,0\n", "ids b, c"),
    ],
)
def test_invalid_matrix_is_explained(write_file, content, cause):
    with pytest.raises(InputError, match=cause):
        read_labelled_matrix(write_file(content), write_file("a\tf\nb\tg\n", "labels"))


@pytest.mark.parametrize("header", ["id\tb\ta", "\tb\ta", "b\ta"])
def test_asymmetric_matrix_is_averaged(write_file, header):
    paths = write_file(f"{header}\na\t1\t0\nb\t0\t3\n"), write_file("b\tg\na\tf\n", "labels")
    matrix, families = read_labelled_matrix(*paths)
    assert np.array_equal(matrix, [[0, 2], [2, 0]]) and list(families) == ["f", "g"]
