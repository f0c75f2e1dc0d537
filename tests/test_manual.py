"""Runs what the manual shows, on the bundled example."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from Bio import SeqIO
from synthetic_data import EXAMPLE, ROOT, read_table, write_fasta

import protofam


def read_code_blocks(page, language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.S))


def run_shell(script, work_directory):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    process = subprocess.run(
        ["bash", "-ec", script], cwd=work_directory, env=os.environ | {"PATH": path}, capture_output=True
    )
    assert process.returncode == 0, process.stderr.decode()


def check_example_predictions(predictions):
    calls, truth = read_table(predictions), read_table(EXAMPLE / "truth.tsv")
    assert list(calls["id"]) == list(truth["id"])
    assert (calls["family"] == truth["family"]).mean() > 0.97


@pytest.fixture
def work_directory(tmp_path):
    return shutil.copytree(EXAMPLE, tmp_path / "work")


def test_readme_commands_run(work_directory):
    for name in ("Snakefile", "workflow", "config", "resources"):
        (work_directory / name).symlink_to(ROOT / name)
    lines = read_code_blocks("README.md", "sh").replace("uv run ", "").splitlines()
    run_shell("\n".join(line for line in lines if not line.startswith(("pytest", "uv "))), work_directory)
    check_example_predictions(work_directory / "results" / "example" / "predictions.tsv")
    check_example_predictions(work_directory / "out" / "predictions.tsv")


def test_one_family_commands_run(work_directory):
    labels, sequences = read_table(EXAMPLE / "labels.tsv"), SeqIO.index(EXAMPLE / "reference.fasta", "fasta")
    members = labels["id"][labels["family"] == "Adenylate kinase"]
    write_fasta(work_directory / "members.fasta", {name: str(sequences[name].seq) for name in members})
    sequences.close()
    (work_directory / "proteomes").mkdir()
    shutil.copy(EXAMPLE / "queries.fasta", work_directory / "proteomes")
    run_shell(read_code_blocks("docs/one-family.md", "sh"), work_directory)
    calls, truth = read_table(work_directory / "survey" / "predictions.tsv"), read_table(EXAMPLE / "truth.tsv")
    assert list(calls["status"] == "assigned") == list(truth["family"] == "Adenylate kinase")


def test_resistance_survey_commands_run(work_directory):
    (work_directory / "genomes").mkdir()
    for source, target in (
        ("reference.fasta", "resistance.fasta"),
        ("labels.tsv", "resistance.tsv"),
        ("queries.fasta", "genomes"),
    ):
        shutil.copy(EXAMPLE / source, work_directory / target)
    run_shell(read_code_blocks("docs/resistance-survey.md", "sh"), work_directory)
    calls = read_table(work_directory / "resistome" / "predictions.tsv")
    assert calls.query("status == 'assigned'")["identity"].astype(float).min() >= 90
    clusters = read_table(work_directory / "resistome" / "clusters.tsv")
    assert list(clusters["id"]) == list(calls.query("status == 'related'")["id"])


def test_curation_commands_run(work_directory):
    run_shell(read_code_blocks("docs/curation.md", "sh"), work_directory)
    check_example_predictions(work_directory / "calls.tsv")
    assert len(read_table(work_directory / "evaluation" / "summary.tsv")) == 3
    assert "cluster_1" in protofam.load(work_directory / "extended.protofam").families


def test_library_examples_run(work_directory, monkeypatch):
    monkeypatch.chdir(work_directory)
    names = {}
    exec(read_code_blocks("docs/library.md", "python"), names)
    assert "Adenylate kinase" in set(names["domains"]["family"]) and names["sets"].shape == (120, 20)
