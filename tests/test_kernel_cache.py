import os
import subprocess
import sys

import numpy as np
import pytest

from protofam.native.loader import call_kernel

# Inserts the item 7 with the key 5 into an empty list.
SCRIPT = """
import sys
import numpy as np
from protofam.native.loader import call_kernel

items, keys = np.zeros((2, 1), np.int64)
print(call_kernel("selection.insert_ranked", items, keys, 0, 7, 5), *items, *keys, "numba" in sys.modules)
"""


def is_compiled_on_call(cache_directory):
    """Call a kernel in a new process, check its result, and return whether Numba was imported."""
    environment = os.environ | {"PROTOFAM_CACHE_DIR": str(cache_directory)}
    process = subprocess.run([sys.executable, "-c", SCRIPT], env=environment, capture_output=True, text=True)
    assert process.stdout.split()[:3] == ["1", "7", "5"] and not process.stderr, process.stderr
    return process.stdout.split()[3] == "True"


def test_corrupt_or_truncated_entry_is_replaced(tmp_path):
    assert is_compiled_on_call(tmp_path)
    (entry,) = tmp_path.iterdir()
    content = entry.read_bytes()
    middle = len(content) // 2
    for corrupt_content in (content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :], content[:middle]):
        entry.write_bytes(corrupt_content)
        assert is_compiled_on_call(tmp_path)
        assert not is_compiled_on_call(tmp_path)


def test_unwritable_cache_directory_is_ignored(write_file):
    # Permissions do not restrict root, but nobody can create a directory below a regular file.
    assert is_compiled_on_call(write_file("") / "cache")


def test_vector_widths_have_separate_entries(tmp_path, monkeypatch):
    for vector_bytes in ("16", "32"):
        monkeypatch.setenv("PROTOFAM_VECTOR_BYTES", vector_bytes)
        assert is_compiled_on_call(tmp_path)
    assert len(list(tmp_path.iterdir())) == 2


def test_non_contiguous_argument_is_rejected():
    with pytest.raises(ValueError, match=r"argument 1 .* not C-contiguous"):
        call_kernel("selection.insert_ranked", np.zeros(2, np.int64), np.zeros(4, np.int64)[::2], 0, 7, 5)
