"""The workflow's input files: listings, checksums, and copies of pipes."""

from functools import cache
from pathlib import Path

from protofam.io.atomic import check_output_directory, open_atomic
from protofam.io.checksums import compute_file_checksum
from protofam.io.discovery import InputListing, find_samples, list_input_files
from protofam.io.streams import is_stream, read_byte_blocks
from protofam.orchestration.locks import acquire_lock
from protofam.settings import Config, Stage


@cache
def get_input_listing(setting_name: str, path: Path) -> InputListing:
    """List an input once per process."""
    return list_input_files(setting_name, path)


@cache
def get_file_checksum(path: Path) -> str:
    """Read a file once per process, although several stages have it as an input."""
    return compute_file_checksum(path)


def get_input_checksums(stage: Stage, config: Config) -> dict[str, dict[str, str]]:
    """Return the SHA-256 checksums of the input files of `stage`, by setting name and `get_file_key`."""
    return {
        name: {
            get_file_key(file, path): get_file_checksum(file) for file in get_input_listing(name, path).files.values()
        }
        for name, path in config.get_input_paths(stage).items()
    }


def get_file_key(file: Path, input_path: Path) -> str:
    """Return the path of `file` within an input directory, or the name of an input file."""
    return file.name if file == input_path else str(file.relative_to(input_path))


def spool_stream_inputs(config: Config) -> Config:
    """Copy each input that is a pipe to `outdir/work/inputs`, because jobs read it repeatedly, on any node.

    Raises:
        InputError: If `outdir` is not writable or is in use.
    """
    output_directory, values = config.execution.outdir, config.to_mapping()
    assert output_directory
    check_output_directory(output_directory)
    copies: dict[Path, Path] = {}
    for name, path in config.get_input_paths(Stage.TRAIN | Stage.PREDICT).items():
        if is_stream(path) and path not in copies:
            acquire_lock(output_directory.absolute(), "launcher.lock")
            (sample_name,) = find_samples([path])
            copies[path] = output_directory / "work" / "inputs" / name / sample_name
            with open_atomic(copies[path], "wb") as handle:
                handle.writelines(read_byte_blocks(path))
        values[name] = copies.get(path, path)
    return Config.from_mapping(values)
