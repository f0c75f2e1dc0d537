"""`protofam update`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from protofam.cli import options
from protofam.errors import log
from protofam.io.atomic import check_outputs
from protofam.model_file import load_model, save_model
from protofam.settings import Stage
lazy from protofam.steps.update import update_from_files


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help="a model file")
    options.add_output_option(parser, "the updated model file")
    options.add_setting_options(parser, Stage.UPDATE, {"reference": ()})
    parser.epilog = "Without new proteins, it converts the model to the current format."


def run_command(arguments: Namespace) -> None:
    config = options.parse_config(arguments)
    check_outputs([arguments.output], [arguments.model, *options.expand_input_paths(config, Stage.UPDATE)])
    model = load_model(arguments.model, config.execution.threads)
    model = update_from_files(model, config, options.create_aligner(config, model.scoring))
    save_model(model, arguments.output)
    log.info(model.format_summary())
