import re
import resource

import pandas as pd
import pytest
from synthetic_data import read_table, write_fasta

import protofam
from protofam.io import family_fasta
from protofam.io.discovery import find_samples
from protofam.io.family_fasta import choose_file_names, write_family_fasta
from protofam.sequences.queries import Query


def read_directory(directory):
    return {path.name: path.read_text() for path in directory.glob("[!.]*")}


def write_families(directory, *families, residues="MKV"):
    return write_family_fasta(directory, [(family, Query("s", family, residues)) for family in families])


def make_table(*rows):
    return pd.DataFrame([("q", *row) for row in rows], columns=["sample", "id", "family", "length"])


def test_command_and_library_agree_on_a_sorted_filtered_table(command, data, model, model_file, tmp_path):
    command("predict", model_file, data.queries, "-o", tmp_path / "all.tsv")
    table = read_table(tmp_path / "all.tsv").query("id != 'q0'").sort_values("score")
    table.to_csv(tmp_path / "p.tsv", sep="\t", index=False, encoding="utf-8-sig", lineterminator="\r\n")
    assert "6 family files" in command("extract", tmp_path / "p.tsv", data.queries, "-o", tmp_path / "a")
    paths = protofam.extract(model.predict(data.queries).query("id != 'q0'"), data.queries, tmp_path / "b")
    assert read_directory(tmp_path / "a") == read_directory(tmp_path / "b") and paths["007"].name == "007.faa"
    assert paths["kinase"].read_text() == "".join(f">queries|{key}\n{data.sequences[key]}\n" for key in ("q6", "q12"))


def test_repeated_ids_get_their_own_families(tmp_path):
    queries = tmp_path / "q.fasta"
    queries.write_text(">x\nMKVL\n>x\nMWWL\n>x\nMEEL\n>x\nMKVLE\n")
    protofam.extract(make_table(("x", "a", 5), ("x", "a", 4), ("x", "", 4), ("x", "b", 4)), queries, tmp_path / "out")
    assert read_directory(tmp_path / "out") == {"a.faa": ">q|x\nMKVL\n>q|x_3\nMKVLE\n", "b.faa": ">q|x_2\nMEEL\n"}
    with pytest.raises(protofam.InputError, match="different queries share the id x"):
        protofam.extract(make_table(("x", "b", 4)), queries, tmp_path / "out")


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("sample\tid\tfamily\nq\ty\ta\n", "y in q"),
        ("sample\tid\tfamily\tlength\nq\tx\ta\t9\n", "x in q"),
        ("sample,id,family\nq,x,a\n", "has no column sample"),
        ("", "not a tab-separated"),
    ],
)
def test_invalid_table_changes_nothing(command, tmp_path, table, cause):
    write_families(tmp_path / "out", "old")
    (tmp_path / "p.tsv").write_text(table)
    queries = write_fasta(tmp_path / "q.fasta", {"x": "MKVL"})
    assert cause in command("extract", tmp_path / "p.tsv", queries, "-o", tmp_path / "out", status=1)
    assert list(read_directory(tmp_path / "out")) == ["old.faa"]


def test_file_names_are_portable_and_distinct(tmp_path):
    families = ["../up", "/abs", "..", "a/b", "a_b", "Abc", "abc", "CON", "nul.x", "-rf", "é" * 300, "é" * 301, "a\nb"]
    paths = write_families(tmp_path / "out", *families)
    assert set((tmp_path / "out").glob("[!.-]*.faa")) == set(paths.values()) and len(list(tmp_path.iterdir())) == 1
    assert len({path.name.casefold() for path in paths.values()}) == len(families)
    assert (paths["CON"].name, paths["nul.x"].name) == ("_CON.faa", "_nul.x.faa")
    assert choose_file_names(["β-lactamase A", "3.5.2.6", "bla/TEM"]) == {
        "β-lactamase A": "β-lactamase A.faa",
        "3.5.2.6": "3.5.2.6.faa",
        "bla/TEM": "bla_TEM.faa",
    }


def test_ids_are_unique_and_valid_in_newick(tmp_path):
    keys = [("a b", "x:1"), ("a b", "x;1"), ("a b", "x_1_2"), ("a b", "(y),'z'"), ("a_b", "x:1"), ("a|b", "")]
    (path,) = write_family_fasta(tmp_path, [("f", Query(*key, "MKV")) for key in keys]).values()
    identifiers = re.findall(r">(.*)", path.read_text())
    assert len(set(identifiers)) == len(keys) and all(re.fullmatch(r"[\w.|-]+", name) for name in identifiers)


def test_rerun_deletes_stale_files_and_keeps_user_files(tmp_path, caplog):
    write_families(tmp_path, "kept", "stale", "edited")
    user_files = {"edited.faa": "aligned", "mine.faa": "mine", "kept.faa.treefile": "tree"}
    for name, text in user_files.items():
        (tmp_path / name).write_text(text)
    write_families(tmp_path, "kept", residues="MWW")
    expected = user_files | {"kept.faa": ">s|kept\nMWW\n"}
    assert read_directory(tmp_path) == expected and "edited.faa, mine.faa" in caplog.text
    for family in ("edited", "mine"):
        with pytest.raises(protofam.InputError, match=f"{family}.faa, which protofam did not write"):
            write_families(tmp_path, "new", family)
    assert read_directory(tmp_path) == expected


def test_output_directory_is_not_searched_for_samples(tmp_path):
    write_fasta(tmp_path / "q.fasta", {"x": "MKVL"})
    write_families(tmp_path / "out", "a")
    assert list(find_samples([tmp_path])) == ["q"]


def test_inputs_are_not_overwritten(tmp_path):
    (path,) = write_families(tmp_path, "q").values()
    for queries in (path, tmp_path):
        with pytest.raises(protofam.InputError, match="is an input"):
            protofam.extract(make_table(), queries, tmp_path)


def test_families_may_outnumber_file_descriptors(tmp_path, monkeypatch):
    monkeypatch.setattr(family_fasta, "MAX_BUFFERED_CHARACTERS", 5000)
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, limits[1]))
    try:
        paths = write_families(tmp_path, *[f"f{index}" for index in range(600)] * 2)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert len(paths) == 600 and paths["f7"].read_text() == ">s|f7\nMKV\n>s|f7_2\nMKV\n"
