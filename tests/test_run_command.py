import io
import re
import signal
import subprocess
import sys

import pytest
from synthetic_data import write_fasta

from protofam.cli.run_output import LogMonitor


@pytest.fixture
def build_arguments(model_file, tmp_path):
    def build(queries, *options):
        arguments = [sys.executable, "-m", "protofam", "run", "--model", model_file, "--queries", queries]
        return [*arguments, "-o", tmp_path / "out", "--cores", "2", *options]

    return build


def run_process(arguments, status=0):
    process = subprocess.run(arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert process.returncode == status, process.stdout
    return process.stdout


def test_run_is_quiet_and_updates_all_outputs(build_arguments, data, tmp_path):
    samples, output_directory = tmp_path / "samples", tmp_path / "out"
    samples.mkdir()
    write_fasta(samples / "full.fasta", data.sequences)
    for index in range(40):
        (samples / f"empty{index}.fasta").touch()
    output = run_process(build_arguments(samples))
    assert len(output.splitlines()) < 40 and str(output_directory) in output.splitlines()[-1]
    assert re.search(r"^full +28 +18 .* \d+\.\d\d$", output, re.M) and "all 41 samples" in output
    assert "has no sequences" in output and "34 more warnings" in output and "rule" not in output
    assert "rule classify" in (output_directory / "logs" / "snakemake.log").read_text()
    assert "empty39 has no sequences" in (output_directory / "report.html").read_text()
    assert (output_directory / "results.xlsx").exists() and len(list(output_directory.glob("families/*.faa"))) == 6
    repeated_output = run_process(build_arguments(samples))
    assert "jobs done" not in repeated_output and output.endswith(repeated_output)

    (output_directory / "families" / "kinase.tree").touch()
    write_fasta(samples / "full.fasta", {"x": data.references["r1"]})
    run_process(build_arguments(samples, "--snakemake", "--", output_directory / "predictions.tsv"))
    assert not list(output_directory.glob("families/*.faa"))
    run_process(build_arguments(samples))
    assert sorted(path.name for path in output_directory.glob("families/[!.]*")) == ["globin.faa", "kinase.tree"]
    assert (output_directory / "families" / "globin.faa").read_text() == f">full|x\n{data.references['r1']}\n"


def test_input_error_of_a_job_is_the_last_line(build_arguments, tmp_path):
    (tmp_path / "reads.fasta").write_text("@read\nACGT\n+\nIIII\n")
    lines = run_process(build_arguments(tmp_path / "reads.fasta"), status=1).splitlines()
    assert len(lines) < 10 and lines[-1].startswith("protofam: error: ") and "FASTQ" in lines[-1]
    (tmp_path / "model.protofam").write_text("truncated")
    queries = write_fasta(tmp_path / "q.fasta", {"x": "MKVL"})
    lines = run_process(build_arguments(queries, "--model", tmp_path / "model.protofam"), status=1).splitlines()
    assert len(lines) < 10 and lines[-1].startswith("protofam: error: ") and "model.protofam" in lines[-1]


def test_snakemake_arguments_show_its_output(build_arguments, data, tmp_path):
    assert "rule classify" in run_process(build_arguments(data.queries, "--snakemake", "-n"))
    assert "--unknown" in run_process(build_arguments(data.queries, "--snakemake", "--unknown"), status=1)
    assert not (tmp_path / "out" / "predictions.tsv").exists()


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_signal_stops_the_run(build_arguments, data, tmp_path, signal_number):
    with subprocess.Popen(
        build_arguments(data.queries),
        stderr=subprocess.PIPE,
        text=True,
        # A background shell ignores SIGINT, and its children inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        next(line for line in process.stderr if re.match(r"[1-9]\d* of", line))
        process.send_signal(signal_number)
        assert "repeat the command to resume" in process.stderr.read().splitlines()[-1]
    assert process.returncode == 1 and not (tmp_path / "out" / "report.html").exists()


@pytest.mark.parametrize("job_count", [1, 9, 10, 11, 5000])
def test_progress_has_at_most_ten_lines(job_count):
    stream = io.StringIO()
    monitor = LogMonitor(stream, is_verbose=False)
    monitor.process_line(f"total   {job_count}")
    for done_count in range(1, job_count + 1):
        monitor.process_line(f"{done_count} of {job_count} steps (1%) done")
    lines = stream.getvalue().splitlines()
    assert len(lines) == min(job_count + 1, 10) and lines[-1] == f"{job_count:,} of {job_count:,} jobs done"
