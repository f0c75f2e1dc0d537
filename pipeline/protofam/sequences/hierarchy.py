"""Family labels as paths in a tree, such as EC numbers."""

from dataclasses import dataclass

import numpy as np

from protofam.arrays import BoolArray, IntArray, StringArray, make_string_array
from protofam.errors import InputError

MAX_LEVELS = 16


def list_prefixes(label: str, separator: str) -> list[str]:
    """Return the prefixes of `label` from the first level to the whole label."""
    levels = label.split(separator)
    return [separator.join(levels[:depth]) for depth in range(1, len(levels) + 1)]


@dataclass(frozen=True)
class Hierarchy:
    """The tree of the family labels.

    Attributes:
        names: Every prefix of a label, the whole label included.
        paths: Each family's prefixes as indices into `names`, shape (families, levels + 1), padded with -1.
        family_counts: The number of families at or below each prefix.
        is_ancestor: Whether a prefix has a descendant. The last element stands for the padding.
    """

    names: StringArray
    paths: IntArray
    family_counts: IntArray
    is_ancestor: BoolArray

    @classmethod
    def build(cls, families: StringArray, separator: str) -> Hierarchy:
        """Split the labels at `separator`.

        Raises:
            InputError: If no label contains `separator`, or one has more than MAX_LEVELS levels.
        """
        prefixes = [list_prefixes(family, separator) for family in families]
        level_count = max(map(len, prefixes))
        if not 1 < level_count <= MAX_LEVELS:
            raise InputError(
                f"hierarchy_separator {separator!r} must split labels into 2 to {MAX_LEVELS} levels; "
                f"the deepest, {max(prefixes, key=len)[-1]!r}, has {level_count}"
            )
        indices: dict[str, int] = {}
        paths = np.full((len(families), level_count + 1), -1)
        for family, path in enumerate(prefixes):
            paths[family, : len(path)] = [indices.setdefault(prefix, len(indices)) for prefix in path]
        is_ancestor = np.zeros(len(indices) + 1, bool)
        is_ancestor[paths[:, :-1][paths[:, 1:] >= 0]] = True
        return cls(make_string_array(indices), paths, np.bincount(paths[paths >= 0]), is_ancestor)

    @property
    def level_count(self) -> int:
        """The number of levels at which a prefix can have a descendant."""
        return int(self.paths.shape[1]) - 2
