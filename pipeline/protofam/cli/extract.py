"""`protofam extract`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from protofam.cli import options
from protofam.errors import log
from protofam.settings import Stage
from protofam.steps.extract import extract_from_source


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("predictions", type=Path, help="predictions.tsv, which may be filtered or sorted; - for stdin")
    parser.add_argument("queries", type=Path, nargs="+", help="the files or directories that were classified")
    options.add_output_option(parser, "the directory for one FASTA file per family")
    options.add_setting_options(parser, Stage.EXTRACT)


def run_command(arguments: Namespace) -> None:
    genetic_code = options.parse_config(arguments).prediction.genetic_code
    paths = extract_from_source(arguments.predictions, arguments.queries, arguments.output, genetic_code)
    log.info(f"{len(paths):,} family files are in {arguments.output}")
