"""An uncompressed ZIP archive of a JSON manifest and raw arrays. Reading it executes no code."""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from zipfile import ZipFile, ZipInfo

import numpy as np

from protofam.arrays import AnyArray, make_string_array
from protofam.io.atomic import open_atomic

MANIFEST_NAME = "manifest.json"
_STRING_DTYPE = "string"


def write_archive(path: Path, metadata: Mapping[str, Any], arrays: Mapping[str, AnyArray]) -> None:
    """Write `arrays`, and a manifest of `metadata` and their dtypes, shapes and checksums.

    Object arrays must be one-dimensional and hold strings. Equal content gives identical bytes.
    """
    entries = {}
    with open_atomic(path, "wb") as handle, ZipFile(handle, "w") as archive:
        for key, array in arrays.items():
            if array.dtype == object:
                dtype, data = _STRING_DTYPE, json.dumps(array.tolist()).encode()
            else:
                dtype, data = array.dtype.name, array.astype(array.dtype.newbyteorder("<"), copy=False).tobytes()
            archive.writestr(_create_member(f"arrays/{key}"), data)
            entries[key] = {"dtype": dtype, "shape": array.shape, "crc32": zlib.crc32(data)}
        archive.writestr(_create_member(MANIFEST_NAME), json.dumps({**metadata, "arrays": entries}, indent=1))


def read_manifest(archive: ZipFile) -> dict[str, Any]:
    return dict(json.loads(archive.read(MANIFEST_NAME)))


def read_arrays(archive: ZipFile, manifest: Mapping[str, Any]) -> dict[str, AnyArray]:
    """Return the arrays that `manifest` lists. Numeric arrays are read-only views of the bytes read.

    Raises:
        ValueError: If a checksum or a size differs from the manifest.
        zipfile.BadZipFile: If a member is corrupt.
    """
    arrays = {}
    for key, entry in manifest["arrays"].items():
        member = archive.getinfo(f"arrays/{key}")
        # ZipFile.read verifies the data against member.CRC, so one pass checks both.
        if entry["crc32"] != member.CRC:
            raise ValueError(f"the checksum of {key} differs from the manifest")
        data = archive.read(member)
        array: AnyArray
        if entry["dtype"] == _STRING_DTYPE:
            array = make_string_array(json.loads(data))
        else:
            array = np.frombuffer(data, np.dtype(entry["dtype"]).newbyteorder("<"))
        arrays[key] = array.reshape(entry["shape"])
    return arrays


def _create_member(name: str) -> ZipInfo:
    member = ZipInfo(name)  # Its default timestamp is constant.
    member.external_attr = 0o644 << 16
    return member
