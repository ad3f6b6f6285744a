"""Which items of a conversation belong together."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

Item = Mapping[str, Any]


def is_call(item: Item) -> bool:
    kind = str(item.get("type"))
    return kind.endswith("_call") or kind == "program"


def is_output(item: Item) -> bool:
    return str(item.get("type")).endswith("_output")


def call_id(item: Item) -> str:
    key = "id" if item.get("type") == "local_shell_call_output" and "call_id" not in item else "call_id"
    return str(item.get(key) or item.get("id") or "")


def without_orphans(items: Sequence[Item]) -> list[Item]:
    """Leave out each output whose call was cut off, since the API refuses it."""
    calls = {call_id(item) for item in items if is_call(item)}
    return [item for item in items if not (is_output(item) and item.get("call_id") and call_id(item) not in calls)]


def whole_turns(items: Sequence[Item | None]) -> list[Item]:
    """Leave out each turn that has a withheld item, which is None. A turn starts at a user's message."""
    turns: list[list[Item | None]] = [[]]
    for item in items:
        if item is not None and item.get("role") == "user":
            turns.append([])
        turns[-1].append(item)
    kept = without_orphans([item for turn in turns if None not in turn for item in turn if item is not None])
    # A user may speak between a call and its output, so a call can lose its output to a later turn.
    answered = {call_id(item) for item in kept if is_output(item)}
    return [item for item in kept if not (is_call(item) and item.get("call_id") and call_id(item) not in answered)]
