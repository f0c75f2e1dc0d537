"""`protofam align`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from protofam.cli import options
from protofam.errors import InputError
from protofam.io.atomic import check_outputs, is_output_stream
from protofam.settings import Stage, TrainingConfig
from protofam.steps.align import ALIGN_MEASURES, align_files, write_matrix


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("rows", type=Path, help="a FASTA file")
    parser.add_argument("columns", type=Path, nargs="?", help="a second FASTA file (default: the first)")
    options.add_output_option(parser, "a .npy array or a labelled .tsv table")
    parser.add_argument(
        "--measure", choices=ALIGN_MEASURES, default=TrainingConfig.measure, help="default: %(default)s"
    )
    options.add_setting_options(parser, Stage.ALIGN)


def run_command(arguments: Namespace) -> None:
    if arguments.output.suffix.lower() not in (".npy", ".tsv") and not is_output_stream(arguments.output):
        raise InputError(f"the output's file extension must be .npy or .tsv; got {arguments.output}")
    check_outputs([arguments.output], [arguments.rows, arguments.columns])
    aligner = options.create_aligner(options.parse_config(arguments))
    write_matrix(arguments.output, *align_files(arguments.rows, arguments.columns, arguments.measure, aligner))
