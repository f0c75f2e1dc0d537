"""`protofam predict`."""

import sys
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

lazy from tqdm import tqdm

from protofam.cli import options
from protofam.errors import log
from protofam.io.atomic import check_outputs
from protofam.io.discovery import find_samples
from protofam.io.gff3 import resolve_domain_paths, write_gff3
from protofam.io.query_reader import count_fasta_records, read_samples
from protofam.model_file import load_model
from protofam.settings import Stage
from protofam.steps.predict import predict_tables, write_tables


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help="a model file")
    parser.add_argument("queries", type=Path, nargs="+", help="proteome or genome files, directories, or - for stdin")
    options.add_output_option(parser, "the table of predictions, or - for stdout")
    parser.add_argument("--domains", type=Path, help="also write the domains to this table, and to a .gff3 beside it")
    options.add_setting_options(parser, Stage.PREDICT)


def run_command(arguments: Namespace) -> None:
    config, samples = options.parse_config(arguments), find_samples(arguments.queries)
    domains_path, gff3_path = resolve_domain_paths(arguments.domains) if arguments.domains else (None, None)
    check_outputs([arguments.output, domains_path, gff3_path], [arguments.model, *samples.values()])
    model = load_model(arguments.model, config.execution.threads)
    queries, aligner = (
        read_samples(samples, config.prediction.genetic_code),
        options.create_aligner(config, model.scoring),
    )
    predict = partial(predict_tables, model, queries, aligner, config.prediction, bool(domains_path))
    if sys.stderr.isatty():
        query_count = count_fasta_records(samples.values())
        with tqdm(desc="classifying", total=query_count, unit="protein", leave=False) as progress_bar:
            counts = write_tables(predict(progress_bar.update), arguments.output, domains_path)
    else:
        counts = write_tables(predict(), arguments.output, domains_path)
    if domains_path and gff3_path:
        write_gff3(gff3_path, domains_path)
    log.info(counts.format_summary())
