"""`protofam info`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from protofam.io.streams import STANDARD_STREAM
from protofam.io.tsv import write_table
from protofam.model_file import load_model
from protofam.steps.describe import MISLABEL_COLUMNS, SEQUENCE_COLUMNS, describe_model, iter_model_sequences


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help="a model file")
    tables = parser.add_mutually_exclusive_group()
    tables.add_argument("--sequences", action="store_true", help="print a table of every sequence in the model instead")
    tables.add_argument("--mislabels", action="store_true", help="print a table of the suspected mislabels instead")


def run_command(arguments: Namespace) -> None:
    model = load_model(arguments.model)
    if arguments.sequences:
        write_table(STANDARD_STREAM, SEQUENCE_COLUMNS, iter_model_sequences(model))
    elif arguments.mislabels:
        write_table(STANDARD_STREAM, MISLABEL_COLUMNS, model.list_suspected_mislabels())
    else:
        print(*describe_model(model), sep="\n", flush=True)
