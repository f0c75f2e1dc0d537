import subprocess
import sys

import numpy as np
import pytest
from evolved_data import EvolvedDataset
from synthetic_data import ROOT, SyntheticDataset

import protofam
from protofam.cli import main
from protofam.errors import log


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    return SyntheticDataset(tmp_path_factory.mktemp("data"))


@pytest.fixture(scope="session")
def model(data):
    return protofam.train(data.reference, data.labels)


@pytest.fixture(scope="session")
def model_file(model, data):
    model.save(data.directory / "model.protofam")
    return data.directory / "model.protofam"


@pytest.fixture(scope="session")
def evolved():
    return EvolvedDataset()


@pytest.fixture(scope="session")
def evolved_model(evolved):
    return protofam.train(evolved.references, evolved.labels, hierarchy_separator="/")


@pytest.fixture(scope="session")
def sisterless_model(evolved):
    """One family per superfamily, so calibration sees no homologous non-member."""
    labels = {name: label for name, label in evolved.labels.items() if label.endswith("/f1")}
    return protofam.train({name: evolved.references[name] for name in labels}, labels)


@pytest.fixture
def command(capfd):
    """Runs the CLI in this process, and returns stdout and stderr."""

    def run(*arguments, status=0):
        actual = main([str(argument) for argument in arguments])
        captured = capfd.readouterr()
        assert actual == status, captured.err
        return captured.out + captured.err

    yield run
    log.handlers.clear()  # The command's handler writes to this test's captured stream.


@pytest.fixture(scope="session")
def snakemake(tmp_path_factory):
    """Runs the workflow, each time in a new working directory, and returns stderr."""

    def run(*targets, cores=2, status=0, **config):
        arguments = [sys.executable, "-m", "snakemake", *targets, "-s", ROOT / "Snakefile", "--cores", str(cores)]
        arguments += ["--config", *(f"{key}={value}" for key, value in config.items())]
        process = subprocess.run(arguments, cwd=tmp_path_factory.mktemp("cwd"), capture_output=True, text=True)
        assert process.returncode == status, process.stderr
        return process.stderr

    return run


@pytest.fixture
def write_file(tmp_path):
    def write(content, name="input"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
