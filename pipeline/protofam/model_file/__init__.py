"""Saves and loads models. Loading is read, migrate, validate, build; docs/model-format.md specifies the format."""

import zlib
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from protofam.errors import InputError, log
from protofam.io.archive import MANIFEST_NAME, read_arrays, read_manifest, write_archive
from protofam.model.trained import TrainedModel
from protofam.model_file.codec import build_model, serialize_model
from protofam.model_file.document import Document
from protofam.model_file.migrations import migrate_document, read_format_1
from protofam.model_file.schema import FORMAT_VERSION, SchemaError, validate_document

_CORRUPTION_ERRORS = (BadZipFile, zlib.error, EOFError, OSError, LookupError, TypeError, ValueError, RuntimeError)


def save_model(model: TrainedModel, path: Path) -> None:
    """Write `model` atomically, in the current format."""
    document = serialize_model(model)
    validate_document(document)
    metadata = {"format_version": document.version, "sections": document.sections, "values": document.values}
    write_archive(path, metadata, document.arrays)


def load_model(path: Path, threads: int | None = None) -> TrainedModel:
    """Load a model of any released format. Its numeric arrays may be read-only.

    Args:
        threads: For the refit of a format 1 model; None uses all cores.

    Raises:
        InputError: If the file is unreadable, corrupt, invalid or of a newer format.
    """
    try:
        document = migrate_document(_read_document(path))
        validate_document(document)
    except InputError:
        raise
    except SchemaError as error:
        raise InputError(f"{path} is not a valid model: {error}; copy it again, or retrain") from error
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"cannot read {path}: {error.strerror}; give a file written by protofam train") from error
    except _CORRUPTION_ERRORS as error:
        raise InputError(f"{path} is truncated, corrupt or not a protofam model: copy it again, or retrain") from error
    if "search" not in document.sections:
        log.warning(
            f"{path} has model format 1, so its profiles are refitted from its exemplars on every load. "
            f"Retrain it, or convert it once: protofam update {path} -o NEW_MODEL"
        )
    return build_model(document, threads)


def _read_document(path: Path) -> Document:
    with ZipFile(path) as archive:
        if MANIFEST_NAME not in archive.namelist():
            return read_format_1(archive)
        manifest = read_manifest(archive)
        if (version := manifest["format_version"]) > FORMAT_VERSION:
            raise InputError(
                f"{path} has model format {version}; this release reads up to {FORMAT_VERSION}: upgrade protofam"
            )
        return Document(version, list(manifest["sections"]), dict(manifest["values"]), read_arrays(archive, manifest))
