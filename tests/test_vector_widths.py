"""The kernels at the vector widths that this processor does not use by default."""

import os
import subprocess
import sys

import pytest
from evolved_data import generate_unrelated_proteins, name_sequences
from synthetic_data import ROOT, write_fasta, write_labels

from protofam.native.target import VECTOR_BYTES

pytestmark = pytest.mark.parametrize("vector_bytes", sorted({16, 32, 64} - {VECTOR_BYTES}))


def run_python(vector_bytes, *arguments):
    environment = os.environ | {"PROTOFAM_VECTOR_BYTES": str(vector_bytes)}
    process = subprocess.run([sys.executable, *arguments], env=environment, cwd=ROOT, capture_output=True, text=True)
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout


def test_kernels_match_their_references(vector_bytes):
    script = "from protofam.native.target import count_lanes; print(count_lanes('int8'))"
    assert int(run_python(vector_bytes, "-c", script)) == vector_bytes
    paths = [ROOT / "tests" / "kernels" / f"test_{name}.py" for name in ("lanes", "striped", "scan")]
    run_python(vector_bytes, "-m", "pytest", "-q", "-p", "no:cacheprovider", *paths)


def test_model_and_tables_are_identical(vector_bytes, command, evolved, evolved_model, tmp_path, rng):
    reference = write_fasta(tmp_path / "reference.fasta", evolved.references)
    labels, model = write_labels(tmp_path / "labels.tsv", evolved.labels), tmp_path / "model"
    sequences = [sequence for _, sequence in evolved.members[:100] + evolved.sisters[:50]]
    sequences += [sequences[0] + sequences[1], *generate_unrelated_proteins(200, rng)]
    queries = write_fasta(tmp_path / "queries.fasta", name_sequences(sequences))
    options = ["--labels", labels, "--hierarchy-separator", "/", "-o", model]
    run_python(vector_bytes, "-m", "protofam", "train", reference, *options)
    evolved_model.save(tmp_path / "expected")
    assert model.read_bytes() == (tmp_path / "expected").read_bytes()

    outputs = [tmp_path / "predictions.tsv", tmp_path / "domains.tsv"]
    arguments = ["predict", model, queries, "-o", outputs[0], "--domains", outputs[1]]
    run_python(vector_bytes, "-m", "protofam", *arguments)
    actual = [path.read_text() for path in outputs]
    command(*arguments)
    assert actual == [path.read_text() for path in outputs]
