import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from genome_data import make_genome
from synthetic_data import ROOT, read_table, write_fasta

from protofam import InputError
from protofam.orchestration import fingerprints, inputs, slurm
from protofam.orchestration.config import resolve_config
from protofam.orchestration.literals import restore_literal_values
from protofam.settings import Config, Stage


def run_snakemake(directory, *arguments, snakefile=ROOT / "Snakefile"):
    directory.mkdir(exist_ok=True)
    command = [sys.executable, "-m", "snakemake", "-s", snakefile, "--cores", "2", *arguments]
    return subprocess.run(command, cwd=directory, capture_output=True, text=True)


def test_genomes_get_one_job_each_and_warnings_reach_provenance(snakemake, command, data, model_file, tmp_path, rng):
    samples, output_directory = tmp_path / "samples", tmp_path / "samples" / "results"
    (samples / "S1").mkdir(parents=True)
    genome = make_genome({name: "M" + data.sequences[name] for name in ("q0", "q1", "q2")}, rng)
    (samples / "S1" / "S1.gbk").write_text(genome.format("genbank"))
    (samples / "S1" / "S1.fna").write_text(genome.format("fasta"))
    (samples / "S2.fna").write_text(genome.format("fasta") + ">tiny\nACGT\n")
    write_fasta(samples / os.fsdecode(b"S3\xe4.faa"), {"x": data.sequences["q0"]})
    config, target = {"model": model_file, "queries": samples, "outdir": output_directory}, "provenance.json"
    assert snakemake(output_directory / target, **config).count("rule extract_genes:") == 2
    command("predict", model_file, samples, "-o", tmp_path / "direct.tsv")
    assert (output_directory / "predictions.tsv").read_bytes() == (tmp_path / "direct.tsv").read_bytes()
    assert list(read_table(tmp_path / "direct.tsv")["sample"].unique()) == ["S2", "S3ä", "S1"]
    assert "Nothing to be done" in snakemake(output_directory / target, **config)
    assert "extract_genes" not in snakemake(output_directory / target, **config, max_wrong=0.01)
    provenance = json.loads((output_directory / target).read_text())
    skipped_file, empty_contig = provenance["warnings"]
    assert "S1.fna (S1.gbk is used)" in skipped_file and empty_contig.endswith("(1): tiny")
    assert list(provenance["inputs"]["queries"]["sha256"]) == ["S2.fna", "S3ä.faa", "S1/S1.gbk"]


def test_run_reads_standard_input(data, model_file, tmp_path):
    arguments = [sys.executable, "-m", "protofam", "run", "--model", model_file, "--queries", "-", "-o", tmp_path]
    arguments += ["--snakemake", "--", tmp_path / "predictions.tsv"]
    subprocess.run(arguments, input=data.queries.read_bytes(), capture_output=True, check=True)
    table = read_table(tmp_path / "predictions.tsv")
    assert list(table["id"]) == list(data.sequences) and set(table["sample"]) == {"stdin"}


def test_results_follow_the_queries_across_working_directories(data, model_file, tmp_path):
    output_directory = tmp_path / "a" / "2027_01"
    for name, outdir in (("a", "2027_01"), ("b", output_directory), ("a", "2027_01")):
        queries = write_fasta(tmp_path / f"{name}.faa", {name: data.sequences["q0"]})
        config = [f"model={model_file}", f"queries={queries}", f"outdir={outdir}", "shards=1"]
        process = run_snakemake(tmp_path / name, f"{outdir}/predictions.tsv", "--config", *config)
        assert list(read_table(output_directory / "predictions.tsv")["id"]) == [name], process.stderr


def test_failed_run_leaves_no_old_tables_beside_a_new_model(snakemake, data, model_file, tmp_path):
    output_directory = tmp_path / "out"
    snakemake(output_directory / "provenance.json", model=model_file, queries=data.queries, outdir=output_directory)
    (tmp_path / "bad.faa").write_text("@read\n")
    config = {"queries": tmp_path / "bad.faa", "outdir": output_directory}
    snakemake(output_directory / "predictions.tsv", model=model_file, **config, status=1)
    assert len(read_table(output_directory / "predictions.tsv")) == len(data.sequences)
    snakemake("--keep-going", model=ROOT / "tests" / "data" / "format-1" / "auto.protofam", **config, status=1)
    assert [path.name for path in output_directory.iterdir() if path.is_file()] == ["model.protofam"]


def test_input_that_changes_during_the_run_is_detected(data, tmp_path):
    queries = Path(shutil.copy(data.queries, tmp_path))
    config = Config.from_mapping({"queries": queries, "outdir": tmp_path / "out"})
    fingerprints.update_fingerprint_file(Stage.PREDICT, config)
    queries.write_text(">a\nMKVL\n")
    inputs.get_file_checksum.cache_clear()
    checksums, _ = fingerprints.read_reading_records(config)
    assert checksums == {"queries": {"queries.fasta": hashlib.sha256(data.queries.read_bytes()).hexdigest()}}
    with pytest.raises(InputError, match="queries changed after"), fingerprints.record_reading(Stage.PREDICT, config):
        pass


def test_workflow_is_usable_as_a_module(data, tmp_path):
    config = {
        "reference": str(data.reference),
        "labels": str(data.labels),
        "queries": str(data.queries),
        "outdir": "out",
    }
    snakefile = tmp_path / "Snakefile"
    snakefile.write_text(
        f"module families:\n    snakefile: {str(ROOT / 'Snakefile')!r}\n    config: {config!r}\n\n"
        "use rule * from families as families_*\n"
    )
    process = run_snakemake(tmp_path, "out/provenance.json", snakefile=snakefile)
    assert "rule families_classify" in process.stderr and process.returncode == 0, process.stderr
    assert list(read_table(tmp_path / "out" / "predictions.tsv")["family"]) == list(data.truth.values())


def test_text_settings_are_restored(write_file):
    path = write_file("family_name: 007\nid_column: 1.10\nseed: 3\nlabels: null\n", "config.yaml")
    values = {
        "family_name": 7,
        "id_column": "x",
        "seed": 3,
        "labels": None,
        "outdir": 202701,
        "label_pattern": ["(.+)"],
    }
    actual = restore_literal_values(values, [path], ["outdir=2027_01", "label_pattern=[(.+)]", "id_column='x'"])
    assert actual == values | {"family_name": "007", "outdir": "2027_01", "label_pattern": "[(.+)]"}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"outdir": "a<x>"}, "choose another outdir"),
        ({"outdir": "-"}, "a directory"),
        ({"queries": "-"}, "regular file"),
    ],
)
def test_unusable_paths_are_rejected(data, model_file, tmp_path, change, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        resolve_config({"model": model_file, "queries": data.queries, "outdir": tmp_path} | change, tmp_path)


@pytest.mark.parametrize(
    ("storage", "min_job_age", "expected", "has_warning"),
    [("slurmdbd", 60, "sacct", False), ("none", 300, "squeue", False), ("none", 60, "squeue", True)],
)
def test_slurm_status_command(write_file, monkeypatch, capsys, storage, min_job_age, expected, has_warning):
    lines = f"echo 'AccountingStorageType   = accounting_storage/{storage}'; echo 'MinJobAge = {min_job_age} sec'"
    script = write_file(f"#!/bin/sh\n{lines}\n", "scontrol")
    script.chmod(0o755)
    monkeypatch.setenv("PATH", str(script.parent))
    assert slurm.select_status_command() == expected
    assert ("MinJobAge" in capsys.readouterr().err) == has_warning
