"""Limits the size of the page's data."""

import json
from collections.abc import Iterable

_MAX_TEXT_LENGTH = 300


def encode_json(value: object) -> str:
    """Return compact JSON without "<", which could close the enclosing script element."""
    return json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":")).replace("<", "\\u003c")


def take_within_budget[Item](items: Iterable[Item], max_kilobytes: float) -> list[Item]:
    """Return the longest prefix of `items` whose JSON fits in `max_kilobytes`."""
    taken, remaining_bytes = [], 1000 * max_kilobytes
    for item in items:
        remaining_bytes -= len(encode_json(item).encode()) + 1
        if remaining_bytes < 0:
            break
        taken.append(item)
    return taken


def truncate_text(text: str) -> str:
    return text if len(text) <= _MAX_TEXT_LENGTH else text[: _MAX_TEXT_LENGTH - 1] + "…"
