"""`protofam train`."""

from argparse import ArgumentParser, Namespace

from protofam.cli import options
from protofam.errors import log
from protofam.io.atomic import check_outputs
from protofam.model_file import save_model
from protofam.settings import Stage
lazy from protofam.steps.train import train_from_files


def add_arguments(parser: ArgumentParser) -> None:
    options.add_output_option(parser, "the model file")
    options.add_setting_options(parser, Stage.TRAIN, {"reference": ()})


def run_command(arguments: Namespace) -> None:
    config = options.parse_config(arguments)
    check_outputs([arguments.output], options.expand_input_paths(config, Stage.TRAIN))
    model = train_from_files(config, options.create_aligner(config))
    save_model(model, arguments.output)
    log.info(model.format_summary())
