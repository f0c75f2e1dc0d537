"""The `protofam` command: one module per subcommand, each with `add_arguments` and `run_command`."""

import argparse
import errno
import logging
import sys
from importlib import import_module
from io import TextIOWrapper
lazy from importlib.metadata import version

from protofam.errors import InputError, log

COMMANDS = frozendict({
    "run": "run the workflow: train, classify and report",
    "train": "train a model on labelled proteins",
    "update": "add members or families to a model",
    "predict": "classify proteins with a model",
    "extract": "write the assigned proteins as one FASTA file per family",
    "explain": "show the evidence for one protein's prediction",
    "info": "show a model's families, settings and held-out metrics",
    "evaluate": "compare methods by cross-validation",
    "align": "write a matrix of scores or dissimilarities",
    "job": "run one job of the workflow (internal)",
})  # fmt: skip


class _MessageFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        prefix = f"protofam: {record.levelname.lower()}: " if record.levelno > logging.INFO else ""
        return prefix + record.getMessage()


def main(argv: list[str] | None = None) -> int:
    """Run a command and return its exit status. Invalid input is reported in one line."""
    argv = sys.argv[1:] if argv is None else argv
    parser = argparse.ArgumentParser("protofam", description="Protein families with calibrated probabilities.")
    parser.add_argument("--version", action="version", version=version("protofam") if "--version" in argv else "")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, description in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=description, description=description)
        if argv[:1] == [name]:  # Import only the selected command, for a fast start.
            module = import_module(f"protofam.cli.{name}")
            subparser.set_defaults(run_command=module.run_command)
            module.add_arguments(subparser)
    arguments = parser.parse_args(argv)
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    handler = logging.StreamHandler()
    handler.setFormatter(_MessageFormatter())
    log.handlers = [handler]
    log.setLevel(logging.INFO)
    try:
        arguments.run_command(arguments)
    except InputError as error:
        log.error(error)
    except BrokenPipeError:
        sys.stdout = None  # The pipe is closed; prevent a flush at exit.
    except OSError as error:
        hint = "free disk space" if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) else "check the path"
        log.error(f"{error.filename or 'a file'}: {error.strerror or error}; {hint}, and run again")
    except MemoryError:
        log.error("out of memory: use a larger machine, or the method auto")
    except KeyboardInterrupt:
        return 130
    else:
        return 0
    return 1
