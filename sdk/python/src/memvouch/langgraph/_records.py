"""How checkpoints and their writes lie in a space.

A checkpoint's key is "ID c", and each put_writes adds a key "ID w TIME". So a list by key, newest first, gives
each checkpoint just after its writes, and no write has to read anything first.
"""

from __future__ import annotations

import json
import os
import time
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from langgraph.checkpoint.base import WRITES_IDX_MAP, PendingWrite
from langgraph.checkpoint.serde.base import SerializerProtocol

from .._errors import InvalidError
from .._types import JSON, Memory


def key_prefix(checkpoint_id: str) -> str:
    if " " in checkpoint_id:
        raise InvalidError(f"the checkpoint id {checkpoint_id!r} has a space; use LangGraph's own ids")
    return checkpoint_id + " "


def checkpoint_key(checkpoint_id: str) -> str:
    return key_prefix(checkpoint_id) + "c"


def writes_key(checkpoint_id: str) -> str:
    return f"{key_prefix(checkpoint_id)}w {time.time_ns():016x}{os.urandom(4).hex()}"


def pack(head: JSON, values: Iterable[tuple[str, bytes]]) -> str:
    """A line of JSON, then a line for each serialised value: its bytes in base64, a space and its type."""
    return "\n".join([json.dumps(head), *(f"{b64encode(data).decode()} {kind}" for kind, data in values)])


def unpack(text: str) -> tuple[JSON, list[str]]:
    head, *values = text.split("\n")
    return json.loads(head), values


def load(serde: SerializerProtocol, line: str) -> Any:
    data, _, kind = line.partition(" ")
    return serde.loads_typed((kind, b64decode(data)))


@dataclass
class Stored:
    """A checkpoint and its writes, verified and not yet deserialised. Writes may come before their checkpoint."""

    id: str
    checkpoint: Memory | None = None
    writes: list[Memory] = field(default_factory=list)

    @cached_property
    def parts(self) -> tuple[JSON, list[str]]:
        return unpack(self.checkpoint.text) if self.checkpoint else ({"metadata": {}}, [])

    @property
    def head(self) -> JSON:
        return self.parts[0]

    @property
    def memories(self) -> list[Memory]:
        return [*self.writes, self.checkpoint] if self.checkpoint else self.writes

    def pending_writes(self, serde: SerializerProtocol) -> list[PendingWrite]:
        """A task's first ordinary write at each index stands, and its last special one."""
        slots: dict[tuple[str, int], tuple[str, str, str]] = {}
        for memory in reversed(self.writes):
            head, values = unpack(memory.text)
            for position, (channel, value) in enumerate(zip(head["channels"], values, strict=True)):
                slot = head["task"], WRITES_IDX_MAP.get(channel, position)
                if slot[1] < 0 or slot not in slots:
                    slots[slot] = head["path"], channel, value
        ordered = sorted(slots.items(), key=lambda item: (item[1][0], item[0]))
        return [(task, channel, load(serde, value)) for (task, _), (_, channel, value) in ordered]


def grouped(newest_first: Iterable[Memory]) -> Iterator[Stored]:
    """Yield each checkpoint as soon as it is whole, so that no further page is fetched for it."""
    current: Stored | None = None
    for memory in newest_first:
        checkpoint_id, _, kind = memory.key.partition(" ")
        if current and current.id != checkpoint_id:
            yield current
            current = None
        current = current or Stored(checkpoint_id)
        if kind == "c":
            current.checkpoint = memory
            yield current
            current = None
        else:
            current.writes.append(memory)
    if current:
        yield current


def needed_by_latest(serde: SerializerProtocol, newest_first: Sequence[Stored]) -> set[str]:
    """The newest checkpoint, writes for later ones, and the ancestors from which its delta channels are rebuilt."""
    whole = {stored.id: stored for stored in newest_first if stored.checkpoint}
    if not whole:
        return {stored.id for stored in newest_first}
    at: Stored | None = whole[max(whole)]
    needed = {stored.id for stored in newest_first if stored.id > max(whole)}
    unseeded = set(whole[max(whole)].head["metadata"].get("counters_since_delta_snapshot") or ())
    while at and at.id not in needed:
        needed.add(at.id)
        if unseeded:
            unseeded -= load(serde, at.parts[1][0])["channel_values"].keys()
        at = whole.get(at.head["parent"]) if unseeded else None
    return needed
