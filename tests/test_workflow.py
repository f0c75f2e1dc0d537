import json
import os
import shutil
import signal
import subprocess
import sys

import pytest
from synthetic_data import count_aligned_pairs, mutate_sequence, read_table, write_fasta, write_labels


def test_rerun_updates_results_and_aligns_only_new_pairs(snakemake, command, data, model_file, tmp_path):
    samples, output_directory = tmp_path / "my samples", tmp_path / "my results"
    samples.mkdir()
    shutil.copy(data.queries, samples / "a.fasta")
    write_fasta(samples / "b.faa", {"x": data.references["r0"]})
    (samples / "empty.fa").touch()
    config = {"reference": data.reference, "labels": data.labels, "queries": samples, "outdir": output_directory}
    target = output_directory / "provenance.json"
    snakemake(target, **config, shards=3)
    command("predict", model_file, samples, "-o", tmp_path / "direct.tsv")
    assert (output_directory / "predictions.tsv").read_bytes() == (tmp_path / "direct.tsv").read_bytes()
    counts = read_table(output_directory / "family_counts.tsv").set_index("family")
    assert counts.loc["kinase"].to_dict() == {"a": "3", "b": "1", "empty": "0"}
    assert "Nothing to be done" in snakemake(target, **config, shards=3)

    assert count_aligned_pairs(snakemake(target, **config, error_rate=0.001, domains="false")) == 0
    assert read_table(output_directory / "predictions.tsv")["prediction_set"].ne("").all()
    assert not (output_directory / "domains.tsv").exists()

    (samples / "a.fasta").unlink()
    os.utime(write_fasta(samples / "b.faa", {"x": data.references["r1"]}), (1e9, 1e9))
    output = snakemake(target, **config)
    assert "rule train" not in output and 0 < count_aligned_pairs(output) < 200
    assert list(read_table(output_directory / "predictions.tsv")["family"]) == ["globin"]
    assert list(json.loads((output_directory / "provenance.json").read_text())["inputs"]["queries"]["sha256"]) == [
        "b.faa",
        "empty.fa",
    ]


def test_changed_method_or_reference_reuses_cached_scores(snakemake, data, tmp_path, rng):
    config = {"reference": data.reference, "labels": data.labels, "outdir": tmp_path}
    target = str(tmp_path / "model.protofam")
    assert count_aligned_pairs(snakemake(target, **config, method="crpc-3")) >= 60 * 61 / 2
    assert (tmp_path / "scores" / "reference_matrix.npy").exists()
    extended_inputs = {
        "reference": write_fasta(
            tmp_path / "r.fa", data.references | {"new": mutate_sequence(data.references["r0"], 0.2, rng)}
        ),
        "labels": write_labels(tmp_path / "l.tsv", data.families | {"new": "kinase"}),
    }
    assert 61 <= count_aligned_pairs(snakemake(target, **config | extended_inputs, method="knn")) <= 2 * 61


def test_given_model_skips_training(snakemake, data, model_file, tmp_path):
    output = snakemake(model=model_file, queries=data.queries, outdir=tmp_path, engine="parasail", cores=1)
    assert "rule train" not in output and list(read_table(tmp_path / "predictions.tsv")["family"]) == list(
        data.truth.values()
    )
    snakemake(
        str(tmp_path / "predictions.tsv"), model=tmp_path / "model.protofam", queries=data.reference, outdir=tmp_path
    )
    assert len(read_table(tmp_path / "predictions.tsv")) == 60


def test_evaluate_target_writes_summary(snakemake, data, tmp_path):
    snakemake("evaluate", reference=data.reference, labels=data.labels, outdir=tmp_path, methods="rpc,knn", repeats=1)
    assert list(read_table(tmp_path / "evaluation" / "summary.tsv")["method"]) == ["rpc", "knn"]


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"eror_rate": 0.1}, "eror_rate"),
        ({"queries": "gone.fa"}, "gone.fa does not exist"),
        ({"labels": None}, "needs labels"),
    ],
)
def test_invalid_settings_log_one_error(snakemake, data, tmp_path, config, cause):
    config = {"reference": data.reference, "labels": data.labels, "queries": data.queries, "outdir": tmp_path} | config
    output = snakemake(**{key: value for key, value in config.items() if value}, status=1)
    assert cause in output and output.count("protofam: error") == 1 and "Traceback" not in output
    assert not (tmp_path / "predictions.tsv").exists()


def test_killed_run_resumes_and_running_one_holds_lock(command, data, model_file, tmp_path):
    output_directory = tmp_path / "out"
    arguments = [sys.executable, "-m", "protofam", "run", data.reference, "--labels", data.labels]
    arguments += ["--queries", data.queries, "-o", output_directory, "--cores", "1", "--shards", "3"]
    arguments += ["--snakemake", "--nocolor"]  # Shows Snakemake's log.
    first_run = subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True, start_new_session=True)
    next(output for output in first_run.stderr if "Finished" in output and "classify" in output)
    os.killpg(first_run.pid, signal.SIGSTOP)
    assert "another run" in subprocess.run(arguments, capture_output=True, text=True).stderr
    os.killpg(first_run.pid, signal.SIGKILL)
    first_run.communicate()
    resumed_output = subprocess.run(arguments, capture_output=True, text=True, check=True).stderr
    assert "rule train" not in resumed_output and resumed_output.count("rule classify") == 2
    command("predict", model_file, data.queries, "-o", tmp_path / "direct.tsv")
    assert (output_directory / "predictions.tsv").read_bytes() == (tmp_path / "direct.tsv").read_bytes()


def test_input_paths_may_contain_template_characters(snakemake, data, model_file, tmp_path):
    directory = tmp_path / "a{x} <y> $z"
    directory.mkdir()
    model, queries = shutil.copy(model_file, directory), shutil.copy(data.queries, directory)
    config_path = tmp_path / "config.json"
    config_path.write_text(json.dumps({"model": str(model), "queries": str(queries)}))
    snakemake(str(tmp_path / "out" / "predictions.tsv"), "--configfile", config_path, outdir=tmp_path / "out")
    assert list(read_table(tmp_path / "out" / "predictions.tsv")["family"]) == list(data.truth.values())


def test_execution_settings_trigger_no_rerun_in_one_working_directory(data, model_file, tmp_path):
    arguments = [sys.executable, "-m", "protofam", "run", "--model", model_file, "--queries", data.queries]
    arguments += ["-o", tmp_path, "--cores", "2"]
    target = ["--snakemake", "--", tmp_path / "predictions.tsv"]
    subprocess.run([*arguments, *target], capture_output=True, check=True)
    rerun = subprocess.run([*arguments, "--engine", "parasail", "--threads", "1", *target], capture_output=True)
    assert b"Nothing to be done" in rerun.stderr
