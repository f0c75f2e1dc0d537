"""`protofam evaluate`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from protofam.cli import options
from protofam.io.atomic import check_output_directory, check_outputs
from protofam.settings import Stage
lazy from protofam.steps.evaluate import evaluate_files, list_evaluation_outputs, write_evaluation


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--matrix", type=Path, help="a labelled dissimilarity matrix, instead of a reference")
    options.add_output_option(parser, "a directory for the tables and plots")
    options.add_setting_options(parser, Stage.EVALUATE, {"reference": (), "matrix": ("--substitution-matrix",)})


def run_command(arguments: Namespace) -> None:
    config = options.parse_config(arguments)
    input_paths = [arguments.matrix, *config.get_input_paths(Stage.EVALUATE).values()]
    check_output_directory(arguments.output)
    check_outputs(list_evaluation_outputs(arguments.output), input_paths)
    tables = evaluate_files(config, arguments.matrix, options.create_aligner(config))
    write_evaluation(arguments.output, tables)
    print(tables["summary"].to_string(index=False))
