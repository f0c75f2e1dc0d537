from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pytest
import yaml
from synthetic_data import ROOT

import protofam
from protofam import settings
from protofam.alignment.dissimilarity import MEASURES
from protofam.orchestration.config import read_job_config, write_job_config
from protofam.orchestration.fingerprints import compute_fingerprint
from protofam.settings import Config, Range, Stage, declare, get_settings


def test_config_yaml_lists_every_setting_with_its_default():
    actual = yaml.safe_load((ROOT / "config" / "config.yaml").read_text())
    assert actual == {name: setting.default for name, setting in get_settings().items()}


def test_measure_choices_match_implementations():
    assert get_settings()["measure"].choices == tuple(MEASURES)


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("max_wrong", "1e-2", 0.01),
        ("seed", np.int64(3), 3),
        ("domains", "false", False),
        ("outdir", 2027, Path("2027")),
        ("labels", "", None),
        ("methods", "knn, rpc,knn", ("knn", "rpc")),
        ("methods", iter(["knn"]), ("knn",)),
    ],
)
def test_values_are_converted_to_declared_type(name, value, expected):
    assert Config.from_mapping({name: value}).to_mapping()[name] == expected


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("folds", 1, "folds must be an integer >= 2; got 1"),
        ("folds", 2.5, "folds must be an integer"),
        ("seed", True, "seed must be an integer"),
        ("seed", None, "seed must be an integer"),
        ("max_wrong", "nan", "max_wrong must be a number between 0 and 1"),
        ("engine", "blast", "engine must be one of auto, parasail; got 'blast'"),
        ("domains", "maybe", "domains must be true or false"),
        ("methods", [], "methods must be one or more names"),
        ("eror_rate", 0.1, "unknown setting eror_rate"),
    ],
)
def test_invalid_value_is_rejected_with_name_and_value(name, value, message):
    with pytest.raises(protofam.InputError, match=message):
        Config.from_mapping({name: value})


def test_optional_types_and_choices_can_be_declared():
    @dataclass(frozen=True, kw_only=True)
    class Section(settings._Section):
        percent: float | None = declare(None, Stage.PREDICT, "", Range(0, 100))
        name: str | None = declare(None, Stage.TRAIN, "")
        mode: Literal["a", "b"] | None = declare(None, Stage.PREDICT, "")

    assert vars(Section(percent="100", name=7, mode="b")) == {"percent": 100.0, "name": "7", "mode": "b"}
    assert set(vars(Section()).values()) == {None}


def test_library_rejects_setting_of_another_stage(model, data):
    with pytest.raises(TypeError, match="'method'"):
        model.predict(data.queries, method="knn")


@pytest.mark.parametrize(
    ("change", "expected_stages"),
    [
        ({"gap_open": 10}, {Stage.TRAIN, Stage.EVALUATE}),
        ({"method": "knn"}, {Stage.TRAIN}),
        ({"labels": None}, {Stage.TRAIN, Stage.EVALUATE}),
        ({"max_wrong": 0.1}, {Stage.PREDICT}),
        ({"domains": False}, {Stage.PREDICT}),
        ({"folds": 3}, {Stage.EVALUATE}),
        ({"engine": "parasail", "threads": 1, "shards": 9, "outdir": "other"}, set()),
    ],
)
def test_setting_changes_only_fingerprints_of_its_stages(data, change, expected_stages):
    values = {"reference": data.reference, "labels": data.labels, "queries": data.queries}
    before, after = Config.from_mapping(values), Config.from_mapping(values | change)
    stages = (Stage.TRAIN, Stage.PREDICT, Stage.EVALUATE)
    assert {s for s in stages if compute_fingerprint(s, before) != compute_fingerprint(s, after)} == expected_stages


def test_job_config_round_trip(tmp_path):
    config = Config.from_mapping({"queries": "a{x} <y> $z é", "methods": "knn,rpc", "threads": 3})
    assert read_job_config(write_job_config(config, tmp_path), threads=3) == config
