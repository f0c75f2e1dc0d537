"""File checksums."""

import hashlib
from pathlib import Path


def compute_file_checksum(path: Path) -> str:
    with path.open("rb") as handle:
        return hashlib.file_digest(handle, "sha256").hexdigest()
