"""The content of a model file as plain data."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from protofam.arrays import AnyArray


@dataclass
class Document:
    """JSON `values` and `arrays`, by keys of the form "section.name"."""

    version: int
    sections: list[str] = field(default_factory=list)
    values: dict[str, Any] = field(default_factory=dict)
    arrays: dict[str, AnyArray] = field(default_factory=dict)

    def __getitem__(self, key: str) -> Any:
        return self.arrays[key] if key in self.arrays else self.values[key]

    def add_entries(self, entries: dict[str, Any]) -> Self:
        """Store each entry as an array or a value, and register its section."""
        for key, entry in entries.items():
            if isinstance(entry, np.ndarray):
                self.arrays[key] = entry
            else:
                self.values[key] = entry.item() if isinstance(entry, np.generic) else entry
            if (section := key.partition(".")[0]) not in self.sections:
                self.sections.append(section)
        return self
