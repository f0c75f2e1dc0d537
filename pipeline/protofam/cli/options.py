"""Command-line options, derived from the declared settings."""

import sys
from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from protofam.alignment.aligner import Aligner
from protofam.alignment.scoring import Scoring
from protofam.io.discovery import list_input_files
from protofam.settings import Config, Stage, get_settings
lazy from protofam.cli.progress import AlignmentProgressBar

# Keeps the settings apart from a command's own arguments in the namespace.
_DESTINATION_PREFIX = "setting:"


def add_setting_options(
    parser: ArgumentParser, stages: Stage, flags: Mapping[str, tuple[str, ...]] = frozendict()
) -> None:
    """Add an option for each setting of `stages`. `parse_config` converts and validates the values.

    Args:
        flags: Replaces the default `--name` of a setting. An empty tuple makes it an optional positional argument.
    """
    for name, setting in get_settings(stages).items():
        option_strings = flags.get(name, ("--" + name.replace("_", "-"),))
        default_text = "" if setting.default is None else f" (default: {str(setting.default).lower()})"
        keywords: dict[str, Any] = {"default": SUPPRESS, "help": setting.description.replace("%", "%%") + default_text}
        if setting.value_type is bool:
            keywords["action"] = BooleanOptionalAction if setting.default else "store_true"
        else:
            keywords["metavar"] = "{" + ",".join(setting.choices) + "}" if setting.choices else name.upper()
        if option_strings:
            parser.add_argument(*option_strings, dest=_DESTINATION_PREFIX + name, **keywords)
        else:
            parser.add_argument(_DESTINATION_PREFIX + name, nargs="?", **keywords)


def get_given_settings(arguments: Namespace) -> dict[str, Any]:
    """Return the unconverted values of the settings on the command line."""
    return {
        destination.removeprefix(_DESTINATION_PREFIX): value
        for destination, value in vars(arguments).items()
        if destination.startswith(_DESTINATION_PREFIX)
    }


def parse_config(arguments: Namespace) -> Config:
    return Config.from_mapping(get_given_settings(arguments))


def add_output_option(parser: ArgumentParser, description: str) -> None:
    parser.add_argument("-o", "--output", type=Path, required=True, help=description)


def parse_positive_int(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise ArgumentTypeError(f"must be an integer >= 1; got {text!r}")
    return int(text)


def create_aligner(config: Config, scoring: Scoring | None = None) -> Aligner:
    """Return an aligner for a model's `scoring`, or else the configured one, with a progress bar on a terminal."""
    aligner = Aligner.from_config(scoring or Scoring.from_config(config.training), config.execution)
    if sys.stderr.isatty():
        aligner.on_progress = AlignmentProgressBar()
    return aligner


def expand_input_paths(config: Config, stages: Stage) -> list[Path]:
    """Return the configured input files of `stages`, with each directory replaced by its sequence files."""
    listings = [list_input_files(name, path) for name, path in config.get_input_paths(stages).items()]
    return [file for listing in listings for file in listing.files.values()]
