import json
import re
import zlib
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from synthetic_data import ROOT

import protofam
from protofam import model_file as model_file_module
from protofam.io.archive import write_archive
from protofam.model_file.codec import serialize_model
from protofam.model_file.schema import SCHEMA

DATA_DIRECTORY = ROOT / "tests" / "data"
FORMAT_1_MODELS = sorted((DATA_DIRECTORY / "format-1").glob("*.protofam"))


def write_document(path, document):
    metadata = {"format_version": document.version, "sections": document.sections, "values": document.values}
    write_archive(path, metadata, document.arrays)
    return path


def test_format_1_model_assigns_synthetic_queries(data):
    table = protofam.load(DATA_DIRECTORY / "format-1.protofam").predict(data.queries)
    assert list(table["family"]) == list(data.truth.values())


@pytest.mark.parametrize("path", FORMAT_1_MODELS, ids=lambda path: path.stem)
def test_migrated_model_is_unchanged_by_save_and_load(path, tmp_path):
    migrated, queries = protofam.load(path), path.with_name("queries.fasta")
    migrated.save(tmp_path / "first")
    reloaded = protofam.load(tmp_path / "first")
    pd.testing.assert_frame_equal(reloaded.predict(queries), migrated.predict(queries), check_exact=True)
    reloaded.save(tmp_path / "second")
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()


def test_file_is_readable_as_documented(model, model_file):
    with ZipFile(model_file) as archive:
        manifest = json.loads(archive.read("manifest.json"))
        families, margins = archive.read("arrays/model.families"), archive.read("arrays/conformal.margins")
    entry = manifest["arrays"]["conformal.margins"]
    assert manifest["format_version"] == 2 and manifest["values"]["scoring.karlin_altschul"] == [0.267, 0.041]
    assert json.loads(families) == model.families and zlib.crc32(margins) == entry["crc32"]
    assert np.array_equal(np.frombuffer(margins, entry["dtype"]), model.trained.margins)


def test_documentation_lists_every_key():
    rows = re.findall(r"^\| `(\w+)` \| (.*)", (ROOT / "docs" / "model-format.md").read_text(), re.M)
    assert SCHEMA.keys() <= {f"{section}.{name}" for section, text in rows for name in re.findall(r"`(\w+)`", text)}


@pytest.mark.parametrize("source_path", [None, FORMAT_1_MODELS[0]], ids=["current", "format-1"])
def test_corrupt_file_is_rejected_or_loads_identically(model_file, source_path, tmp_path, rng, monkeypatch):
    content, path = (source_path or model_file).read_bytes(), tmp_path / "model"
    # Loading format 1 refits, so only the document is compared.
    monkeypatch.setattr(model_file_module, "build_model", lambda document, _: document)
    expected = write_document(tmp_path / "expected", model_file_module.load_model(source_path or model_file))
    for index in rng.integers(len(content), size=300):
        path.write_bytes(content[:index])
        with pytest.raises(protofam.InputError, match="truncated"):
            protofam.load(path)
        path.write_bytes(content[:index] + bytes([content[index] ^ (1 << rng.integers(8))]) + content[index + 1 :])
        try:
            write_document(path, model_file_module.load_model(path))
        except protofam.InputError as error:
            assert "corrupt" in str(error)
        else:
            assert path.read_bytes() == expected.read_bytes()


@pytest.mark.parametrize(
    ("key", "modify", "message"),
    [
        ("references.labels", lambda labels: labels[1:], "references.labels must have the shape"),
        ("references.labels", lambda labels: labels[:, None], "references.labels must have the shape"),
        ("references.labels", lambda labels: labels.astype(float), "references.labels must have the dtype integer"),
        ("references.labels", lambda labels: labels + 1, "references.labels must be between 0 and 5"),
        ("references.ids", lambda ids: np.arange(len(ids)).astype(object), "references.ids must have the dtype string"),
        ("references.lengths", lambda lengths: lengths + 1, "references.lengths must be positive and sum to"),
        ("references.residues", lambda residues: residues + 23, "references.residues must be between 0 and 22"),
        ("scoring.gap_open", str, "scoring.gap_open must have the type"),
        ("metrics.confusions", lambda _: [["a", "b"]], "metrics.confusions must have the type"),
        ("scoring.gap_open", np.array, "missing or unexpected keys: scoring.gap_open"),
    ],
)
def test_schema_violation_names_the_key(model, tmp_path, key, modify, message):
    document = serialize_model(model.trained)
    document.add_entries({key: modify(document[key])})
    with pytest.raises(protofam.InputError, match=message):
        protofam.load(write_document(tmp_path / "model", document))


def test_stored_statistics_override_defaults(model, tmp_path):
    document = serialize_model(model.trained).add_entries({"scoring.karlin_altschul": [0.3, 0.1]})
    assert protofam.load(write_document(tmp_path / "model", document)).trained.scoring.karlin_altschul == (0.3, 0.1)


def test_newer_format_requests_upgrade(tmp_path):
    write_archive(tmp_path / "model", {"format_version": 99}, {})
    with pytest.raises(protofam.InputError, match="upgrade"):
        protofam.load(tmp_path / "model")
