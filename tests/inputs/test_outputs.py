import subprocess
import sys

import pytest
from genome_data import make_genome
from synthetic_data import read_table, write_fasta

import protofam
from protofam.steps import train


def run_shell(line, directory):
    script = f'set -e; protofam() {{ "{sys.executable}" -m protofam "$@"; }}; {line}'
    return subprocess.run(["bash", "-c", script], cwd=directory, capture_output=True, text=True)


def read_features(path):
    return [line.split("\t") for line in path.read_text(encoding="utf-8").splitlines()[1:]]


def test_standard_streams_are_read_and_appended_to(model_file, data, tmp_path):
    write_fasta(tmp_path / "q.faa", {"q1": data.sequences["q1"]})
    predict = f"protofam predict {model_file}"
    line = f"echo old > all; cat q.faa | {predict} - -o - >> all; {predict} q.faa -o /dev/stdout >> all"
    assert run_shell(line, tmp_path).returncode == 0
    first_cells = [line.split("\t")[0] for line in (tmp_path / "all").read_text().splitlines()]
    assert first_cells == ["old", "sample", "stdin", "sample", "q"] and not (tmp_path / "-").exists()


@pytest.mark.parametrize("arguments", ["q.faa -o missing/../q.faa", "- -o q.faa < q.faa", "q.faa -o - >> q.faa"])
def test_input_is_not_overwritten_under_another_name(model_file, tmp_path, arguments):
    (tmp_path / "q.faa").write_text(">a\nMKVL\n")
    assert "is an input" in run_shell(f"protofam predict {model_file} {arguments}", tmp_path).stderr
    assert (tmp_path / "q.faa").read_text() == ">a\nMKVL\n"


@pytest.mark.parametrize(("given", "derived"), [("x.gff3", "x.tsv"), ("x.tsv", "x.gff3")])
def test_derived_domain_file_replaces_only_an_earlier_output(command, model_file, data, tmp_path, given, derived):
    arguments = ["predict", model_file, data.queries, "-o", tmp_path / "p.tsv", "--domains", tmp_path / given]
    command(*arguments), command(*arguments)
    (tmp_path / derived).write_text("##gff-version 3\ncontig\tBakta\tCDS\n")
    assert f"also writes {tmp_path / derived}" in command(*arguments, status=1)
    assert "Bakta" in (tmp_path / derived).read_text()


def test_unwritable_output_is_rejected_before_training(command, data, monkeypatch):
    monkeypatch.setattr(train, "train_model", None)
    output_path = data.reference / "new" / "model"
    assert "cannot write" in command("train", data.reference, "--labels", data.labels, "-o", output_path, status=1)


def test_gff3_locates_domains_on_the_contig(command, model_file, data, tmp_path, rng):
    genome = make_genome({"a": data.references["r0"], "b": data.references["r1"] + data.references["r2"]}, rng)
    (tmp_path / "g.gbk").write_text(genome.format("genbank"))
    command("predict", model_file, tmp_path / "g.gbk", "-o", tmp_path / "p.tsv", "--domains", tmp_path / "d.tsv")
    row = read_table(tmp_path / "p.tsv").iloc[0]
    length = len(data.references["r0"])
    assert list(row[["description", "length", "contig", "start", "end", "strand"]]) == [
        "product 0",
        str(length),
        "contig1",
        "55",
        str(57 + 3 * length),
        "+",
    ]
    translations = []
    for seqid, _, _, start, end, _, strand, *_ in read_features(tmp_path / "d.gff3"):
        bases = genome.seq[int(start) - 1 : int(end)]
        translations.append((seqid, str((bases if strand == "+" else bases.reverse_complement()).translate())))
    assert translations == [("contig1", data.references[name]) for name in ("r0", "r1", "r2")]


def test_gff3_separates_samples_and_keeps_unicode(command, model_file, data, tmp_path):
    sequence = data.references["r0"]
    paths = (
        write_fasta(tmp_path / "β.faa", {"x": sequence, "y": sequence}),
        write_fasta(tmp_path / "b.faa", {"x": sequence}),
    )
    command("predict", model_file, *paths, "-o", tmp_path / "p.tsv", "--domains", tmp_path / "d.tsv")
    features = read_features(tmp_path / "d.gff3")
    assert [feature[0] for feature in features] == ["%CE%B2:x", "y", "b:x"] and "sample=β;" in features[0][8]


def test_library_trains_on_in_memory_inputs(model, data):
    actual = protofam.train(data.references, data.families, unlabelled={"copy": data.references["r0"]})
    assert actual.predict(data.sequences).equals(model.predict(data.queries))
