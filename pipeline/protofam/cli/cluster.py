"""`protofam cluster`."""

from argparse import ArgumentParser, Namespace
from collections import Counter
from pathlib import Path

from protofam.cli import options
from protofam.errors import log
from protofam.io.atomic import check_outputs
from protofam.io.discovery import find_samples
from protofam.io.query_reader import read_samples
from protofam.io.tsv import write_table
from protofam.settings import Stage
from protofam.steps.cluster import CLUSTER_COLUMNS, cluster_queries
lazy from protofam.model_file import load_model


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("proteins", type=Path, nargs="+", help="protein or genome files, directories, or - for stdin")
    parser.add_argument("--model", type=Path, help="cluster at the granularity of its families (default: by homology)")
    options.add_output_option(parser, "the table of id and cluster, or - for stdout")
    options.add_setting_options(parser, Stage.CLUSTER)


def run_command(arguments: Namespace) -> None:
    config, samples = options.parse_config(arguments), find_samples(arguments.proteins)
    check_outputs([arguments.output], [arguments.model, *samples.values()])
    model = load_model(arguments.model, config.execution.threads) if arguments.model else None
    aligner = options.create_aligner(config, model.scoring if model else None)
    rows = cluster_queries(model, read_samples(samples, config.prediction.genetic_code), aligner)
    write_table(arguments.output, CLUSTER_COLUMNS, rows)
    sizes = Counter(name for _, name in rows if name)
    log.info(f"Proteins: {sizes.total():,}; clusters: {len(sizes):,}; singletons: {list(sizes.values()).count(1):,}")
