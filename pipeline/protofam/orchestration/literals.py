"""Restores text settings that Snakemake or YAML converted, such as outdir=2027_01 to the integer 202701."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import yaml
from snakemake.cli import parse_config

from protofam.settings import Stage, get_settings


def restore_literal_values(
    values: Mapping[str, Any], config_paths: Iterable[str | Path], config_arguments: Iterable[str] | None
) -> dict[str, Any]:
    """Return `values`, with each path and string setting as it was typed.

    Args:
        values: Snakemake's `config`.
        config_paths: The configuration files, in ascending order of precedence.
        config_arguments: The `key=value` arguments of `--config`.
    """
    literals: list[tuple[str, Any, Any]] = []
    for content in (path.read_bytes() for path in map(Path, config_paths) if path.suffix != ".json"):
        parsed, unconverted = yaml.safe_load(content) or {}, yaml.load(content, yaml.BaseLoader) or {}
        literals += [(name, parsed.get(name), text) for name, text in unconverted.items()]
    for argument in config_arguments or ():
        name, _, text = argument.partition("=")
        if not text.startswith(("'", '"')):  # Quotes are Snakemake's own way to give a string.
            literals += [(name, parse_config([argument])[name], text)]
    settings = get_settings(Stage.WORKFLOW | Stage.TRAIN | Stage.PREDICT | Stage.EVALUATE)
    text_names = {name for name, setting in settings.items() if setting.value_type in (str, Path)}
    # The comparison skips a literal that was overridden, or that a module's own configuration replaces.
    return dict(values) | {
        name: text
        for name, parsed, text in literals
        if name in text_names
        and isinstance(text, str)
        and parsed is not None
        and repr(values.get(name)) == repr(parsed)
    }
