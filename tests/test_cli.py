import errno
import os
import subprocess
import sys

import numpy as np
import pytest
from synthetic_data import read_table, write_fasta

from protofam.model.tables import PREDICTION_COLUMNS


def test_align_writes_npy_or_tsv(command, tmp_path):
    rows, columns = (write_fasta(tmp_path / "a", {"007": "WW", "NA": "AW"}), write_fasta(tmp_path / "b", {"x": "AWW"}))
    command("align", rows, columns, "-o", tmp_path / "s.tsv", "--measure", "score")
    assert (tmp_path / "s.tsv").read_text() == "id\tx\n007\t22\nNA\t15\n"
    command("align", rows, "-o", tmp_path / "d.npy")
    matrix = np.load(tmp_path / "d.npy")
    assert matrix[0, 1] == matrix[1, 0] > 0 and not matrix.diagonal().any()


def test_predict_writes_one_row_per_record(command, data, tmp_path):
    directory = tmp_path / "with spaces"
    directory.mkdir()
    ids = ["sp|P69905|HBA_HUMAN", "01E2", "NA", "007", "é", 'a"b', "007"]
    (directory / "one.fa").write_text(
        "".join(f">{name} x\n{data.sequences['q3']}\n" for name in ids) + ">empty\n>x\nXX"
    )
    (directory / "two.fa").touch()
    assert "Held-out accuracy: 100" in command("train", data.reference, "--labels", data.labels, "-o", directory / "m")
    output = command(
        "predict", directory / "m", directory / "one.fa", directory / "two.fa", "-o", directory / "out.tsv"
    )
    table = read_table(directory / "out.tsv")
    assert list(table["id"]) == [*ids, "empty", "x"] and set(table["sample"]) == {"one"}
    assert list(table["family"]) == ["=1+1"] * 7 + [""] * 2
    assert list(table["note"][5:8]) == ["", "repeated id", "empty sequence"] and table["status"][8] == "invalid"
    assert "two has no sequences" in output and "7 assigned" in output and "\r" not in output


def test_empty_input_writes_header_only(command, model_file, tmp_path):
    (tmp_path / "q.fa").touch()
    assert "warning" in command("predict", model_file, tmp_path / "q.fa", "-o", tmp_path / "out.tsv")
    assert (tmp_path / "out.tsv").read_text().split() == list(PREDICTION_COLUMNS)


def test_domains_are_written_as_tsv_and_gff3(command, model_file, data, tmp_path):
    fasta = write_fasta(tmp_path / "q.fa", {"x;y": data.sequences["q4"] + data.sequences["q3"]})
    command("predict", model_file, fasta, "-o", tmp_path / "p.tsv", "--domains", tmp_path / "d.tsv")
    assert list(read_table(tmp_path / "d.tsv")["family"]) == ["a;b", "=1+1"]
    header, first, second = (line.split("\t") for line in (tmp_path / "d.gff3").read_text().splitlines())
    assert header == ["##gff-version 3"] and len(first) == 9 and first[0] == "x%3By"
    assert "Name=a%3Bb;" in first[8] and "Name=%3D1+1;" in second[8]


def test_info_and_explain(command, model_file, data):
    assert "kinase\t10\t10\t10\t10" in command("info", model_file)
    output = command("explain", model_file, data.queries, "q1")
    assert "Best family: globin" in output and output.count("(globin)") == 3 and "Top families" in output


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("train {tmp}/missing.fa --labels {labels}", "missing.fa does not exist"),
        ("train {labels} --labels {labels}", "not in a sequence format"),
        ("train {queries} --labels {labels}", "matches a sequence"),
        ("train {reference}", "needs labels"),
        ("train {reference} --labels {labels} --method crcp", "unknown method"),
        ("train {reference} --labels {labels} --method space-svm-se", "needs unlabelled"),
        ("predict {tmp}/model {queries}", "truncated"),
        ("predict {model} {queries} {labels}", "not in a sequence format"),
        ("predict {model} {queries} --error-rate 5", "between 0 and 1"),
    ],
)
def test_invalid_input_logs_one_error_and_preserves_output(command, data, model_file, tmp_path, line, cause):
    (tmp_path / "model").write_bytes(model_file.read_bytes()[:2000])
    (tmp_path / "out").write_text("old")
    arguments = [word.format(tmp=tmp_path, model=model_file, **vars(data)) for word in line.split()]
    output = command(*arguments, "-o", tmp_path / "out", status=1)
    assert cause in output.splitlines()[-1] and output.count("protofam: ") == 1
    assert (
        sorted(path.name for path in tmp_path.iterdir()) == ["model", "out"] and (tmp_path / "out").read_text() == "old"
    )


def test_input_is_never_overwritten(command, model_file, data, tmp_path):
    (tmp_path / "link").symlink_to(data.queries)
    assert "is an input" in command(
        "predict", model_file, data.directory / "queries.fasta", "-o", tmp_path / "link", status=1
    )


def test_full_disk_leaves_no_partial_file(command, model_file, data, tmp_path, monkeypatch):
    def raise_disk_full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", raise_disk_full)
    assert "out.tsv: No space left" in command(
        "predict", model_file, data.queries, "-o", tmp_path / "out.tsv", status=1
    )
    assert not any(tmp_path.iterdir())


def test_warm_prediction_skips_slow_imports(command, model_file, data, tmp_path):
    arguments = ["predict", str(model_file), str(data.queries), "-o", str(tmp_path / "out.tsv")]
    command(*arguments)  # Fills the kernel cache.
    script = f"import sys; from protofam.cli import main; main({arguments!r}); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "parasail" in loaded and not {"sklearn", "pandas", "numba", "matplotlib"} & set(loaded)
