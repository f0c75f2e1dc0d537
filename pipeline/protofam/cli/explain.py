"""`protofam explain`."""

from argparse import ArgumentParser, Namespace
from itertools import islice
from pathlib import Path

from protofam.cli import options
from protofam.errors import InputError
from protofam.io.query_reader import read_queries
from protofam.model_file import load_model
from protofam.settings import Stage
from protofam.steps.explain import explain_predictions


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help="a model file")
    parser.add_argument("queries", type=Path, help="a proteome or genome file, or a directory of them")
    parser.add_argument("id", nargs="?", help="the protein to explain; optional if there is only one")
    parser.add_argument(
        "--alignments", type=options.parse_positive_int, default=3, help="the number of alignments (default: 3)"
    )
    options.add_setting_options(parser, Stage.PREDICT)


def run_command(arguments: Namespace) -> None:
    config = options.parse_config(arguments)
    model, queries = (
        load_model(arguments.model, config.execution.threads),
        read_queries(arguments.queries, config.prediction.genetic_code),
    )
    query_id = arguments.id
    if query_id is None:
        first_queries = list(islice(queries, 2))
        if len(first_queries) != 1:
            raise InputError(f"{arguments.queries} does not contain exactly one protein: give the id of one")
        query_id, queries = first_queries[0].id, iter(first_queries)
    aligner = options.create_aligner(config, model.scoring)
    print(
        *explain_predictions(model, queries, query_id, aligner, config.prediction, arguments.alignments),
        sep="\n",
        flush=True,
    )
