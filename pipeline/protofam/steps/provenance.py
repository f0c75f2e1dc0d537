"""The provenance record: versions, settings and checksums."""

import hashlib
import json
import platform
from collections.abc import Mapping
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from protofam.io.atomic import open_atomic
from protofam.io.checksums import compute_file_checksum
from protofam.io.streams import decode_text
from protofam.settings import Config, Stage
lazy from protofam.model_file import load_model

_PACKAGES = ("protofam", "biopython", "numba", "numpy", "pandas", "parasail", "scikit-learn", "scipy", "snakemake")


def compute_code_checksum() -> str:
    """Return a checksum of the package's source, which distinguishes two installations of one version."""
    package = Path(__file__).parents[1]
    sources = sorted(path for path in package.rglob("*") if path.suffix in (".py", ".jinja", ".js", ".css"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources) + version("protofam").encode()).hexdigest()


def write_provenance(
    path: Path,
    config: Config,
    model_path: Path,
    predictions_path: Path,
    input_checksums: Mapping[str, Mapping[str, str]],
    warnings: list[str],
) -> None:
    """Write provenance.json. The training settings come from the model, which may predate this run.

    Args:
        input_checksums: By setting name and file name, as of the time when the files were read.
        warnings: Those of reading the inputs.
    """
    model = load_model(model_path)
    provenance = {
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": {"python": platform.python_version()} | {name: version(name) for name in _PACKAGES},
        "code_sha256": compute_code_checksum(),
        "settings": model.settings | config.get_parameters(Stage.PREDICT),
        "inputs": {
            name: {
                "path": decode_text(str(input_path.absolute())),
                "sha256": {decode_text(file): checksum for file, checksum in input_checksums[name].items()},
            }
            for name, input_path in config.get_input_paths(Stage.TRAIN | Stage.PREDICT).items()
        },
        "model": {"sha256": compute_file_checksum(model_path)} | model.origin,
        "predictions_sha256": compute_file_checksum(predictions_path),
        "warnings": list(map(decode_text, warnings)),
    }
    with open_atomic(path) as handle:
        json.dump(provenance, handle, indent=2, ensure_ascii=False)
