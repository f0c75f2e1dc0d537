"""What the benchmarks share: the command line, measured commands, data sets and Markdown output."""

import argparse
import inspect
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from protofam.io.sequence_reader import read_proteins
from protofam.steps.provenance import compute_code_checksum

PROTOFAM = [sys.executable, "-m", "protofam"]
THREADS = 2
# A child's peak memory starts at that of its parent, so a small process stands between the benchmark and the command.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e9)
sys.exit(status)
"""


class Measurement(NamedTuple):
    """The wall-clock time of a command, the peak memory of its largest process, and its standard error."""

    seconds: float
    gigabytes: float
    log: str


def run_command(*command, repeats=1, output_directory=None):
    """Return the fastest of `repeats` runs. `output_directory` is deleted before each."""
    measurements = []
    for _ in range(repeats):
        if output_directory:
            shutil.rmtree(output_directory, ignore_errors=True)
        process = subprocess.run(
            [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)], capture_output=True, text=True
        )
        if process.returncode:
            sys.exit(f"{' '.join(map(str, command))} failed:\n{process.stderr}")
        measurements.append(Measurement(*map(float, process.stdout.split()), process.stderr))
    return min(measurements)


def run_protofam(*arguments, repeats=1):
    return run_command(*PROTOFAM, *arguments, "--threads", THREADS, repeats=repeats)


def read_table(path):
    return pd.read_csv(path, sep="\t", dtype=str, keep_default_na=False)


def write_labels(path, labels):
    pd.DataFrame(labels, columns=["id", "family"]).to_csv(path, sep="\t", index=False)
    return path


def read_fasta(path):
    """Return (id, sequence) records."""
    return [(protein.id, protein.residues) for protein in read_proteins(path)]


def write_fasta(path, records):
    with path.open("w") as handle:
        handle.writelines(f">{name}\n{sequence}\n" for name, sequence in records)
    return path


def print_table(rows):
    """Print dictionaries as a Markdown table."""
    columns = list(dict.fromkeys(key for row in rows for key in row))
    for cells in [columns, ["---"] * len(columns), *([row.get(key, "") for key in columns] for row in rows)]:
        print("|", " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells), "|")


@dataclass(frozen=True)
class Dataset:
    """A directory with reference.fasta, labels.tsv, queries.fasta and truth.tsv. The FASTA files may be gzipped."""

    directory: Path
    scratch_directory: Path

    @property
    def name(self):
        return self.directory.resolve().name

    @property
    def reference(self):
        return next(self.directory.glob("reference.fasta*"))

    @property
    def labels(self):
        return self.directory / "labels.tsv"

    @property
    def queries(self):
        return next(self.directory.glob("queries.fasta*"))

    def read_truth(self):
        """Return the true family by id; it is empty for a non-member."""
        return read_table(self.directory / "truth.tsv").set_index("id")["family"]

    def get_scratch_path(self, name):
        (self.scratch_directory / self.name).mkdir(parents=True, exist_ok=True)
        return self.scratch_directory.absolute() / self.name / name

    def get_model_path(self, variant="default"):
        """The name includes a checksum of the code, so that no model of other code is reused."""
        return self.get_scratch_path(f"{variant}-{compute_code_checksum()[:8]}.protofam")

    def measure_training(self, variant="default", *options, repeats=1):
        arguments = [self.reference, "--labels", self.labels, "-o", self.get_model_path(variant), *options]
        return run_protofam("train", *arguments, repeats=repeats)

    def train_model(self, variant="default", *options):
        """Return the path of the model, which is trained only if the scratch directory lacks it."""
        if not self.get_model_path(variant).exists():
            self.measure_training(variant, *options)
        return self.get_model_path(variant)

    def measure_prediction(self, *queries, model=None, options=(), repeats=1):
        """By default, classify the set's own queries with its default model."""
        arguments = [model or self.train_model(), *(queries or [self.queries]), *options]
        return run_protofam("predict", *arguments, "-o", self.get_scratch_path("predictions.tsv"), repeats=repeats)

    def read_predictions(self):
        return read_table(self.get_scratch_path("predictions.tsv"))

    def predict(self, *queries, **keywords):
        self.measure_prediction(*queries, **keywords)
        return self.read_predictions()

    def split_reference(self, percent=1):
        """Return a set that lacks `percent` of the reference, and the arguments with which `update` adds that part."""
        records, step = read_fasta(self.reference), round(100 / percent)
        additions = write_fasta(self.get_scratch_path("additions.fasta"), records[::step])
        del records[::step]
        base = Dataset(self.get_scratch_path("base"), self.get_scratch_path(""))
        write_fasta(base.get_scratch_path("reference.fasta"), records)
        shutil.copyfile(self.labels, base.labels)
        return base, [additions, "--labels", self.labels]


def run_benchmark(description, benchmarks, before=lambda arguments: None):
    """Run the benchmark that the command line names, and print the rows that it yields.

    A function measure_x_y is the subcommand x-y. Its parameter `datasets` takes one or more directories, `dataset`
    one, and any other parameter without a default a path. A parameter with a default is an option.
    """
    parser = argparse.ArgumentParser(description=description)
    subparsers = parser.add_subparsers(required=True)
    for function in benchmarks:
        name, text = function.__name__.removeprefix("measure_").replace("_", "-"), function.__doc__.replace("%", "%%")
        subparser = subparsers.add_parser(name, help=text, description=function.__doc__)
        subparser.set_defaults(function=function)
        subparser.add_argument(
            "--scratch", type=Path, default=Path("results/benchmarks"), help="for models and databases"
        )
        for name, parameter in inspect.signature(function).parameters.items():
            option, default = f"--{name.replace('_', '-')}", parameter.default
            if default is not parameter.empty:
                kind = {"nargs": "*"} if isinstance(default, tuple) else {"type": type(default)}
                subparser.add_argument(option, default=default, help=f"default: {default}", **kind)
            elif name != "scratch":
                subparser.add_argument(name, type=Path, nargs="+" if name == "datasets" else None)
    arguments = parser.parse_args()
    arguments.scratch.mkdir(parents=True, exist_ok=True)
    before(arguments)
    values = {name: getattr(arguments, name) for name in inspect.signature(arguments.function).parameters}
    if "datasets" in values:
        values["datasets"] = [Dataset(directory, arguments.scratch) for directory in values["datasets"]]
    if "dataset" in values:
        values["dataset"] = Dataset(values["dataset"], arguments.scratch)
    rows = []
    try:
        for row in arguments.function(**values):
            rows.append(row)
    finally:  # A failure keeps the rows before it.
        print_table(rows)
