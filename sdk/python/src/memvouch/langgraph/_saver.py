from __future__ import annotations

import builtins
import heapq
import json
import random
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    BaseCheckpointSaver,
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
    get_checkpoint_id,
    get_checkpoint_metadata,
)
from langgraph.checkpoint.serde.base import SerializerProtocol

from .._adapter import connect, in_thread, segment, withheld
from .._calls import Listing, parts
from .._client import Client
from .._errors import InvalidError
from .._types import Delete, Memory, Space, Write, segments
from ._commits import SharedCommits
from ._records import Stored, checkpoint_key, grouped, key_prefix, load, needed_by_latest, pack, writes_key

_Space = tuple[str, ...]

_PAGE = 200


class MemvouchSaver(BaseCheckpointSaver[str]):
    """A LangGraph checkpointer. The server verifies each payload before this deserialises it, and screens none.

    Deleting and pruning can be undone, unless `erase` is set; that needs a principal with `--may-erase`.
    """

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        prefix: Space = (),
        erase: bool = False,
        serde: SerializerProtocol | None = None,
        client: Client | None = None,
    ) -> None:
        super().__init__(serde=serde)
        self.client = connect(url, token, client)._for_many_small_calls()
        self._root = (*segments(prefix), "langgraph.checkpoints")
        self._erase = erase
        self._commits = SharedCommits()

    def put(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        thread, ns = _address(config)
        head = {
            "thread": thread,
            "ns": ns,
            "parent": get_checkpoint_id(config),
            "metadata": get_checkpoint_metadata(config, metadata),
        }
        text = pack(head, [self.serde.dumps_typed(checkpoint)])
        self._commits.now(self._space(thread, ns), Write(key=checkpoint_key(checkpoint["id"]), text=text), self._write)
        return _config(config["configurable"]["thread_id"], ns, checkpoint["id"])

    def put_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str = ""
    ) -> None:
        head = {"task": task_id, "path": task_path, "channels": [channel for channel, _ in writes]}
        text = pack(head, (self.serde.dumps_typed(value) for _, value in writes))
        key = writes_key(config["configurable"]["checkpoint_id"])
        self._commits.soon(self._space(*_address(config)), Write(key=key, text=text), self._write)

    def get_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        wanted = get_checkpoint_id(config)
        space = self._space(*_address(config))
        # The newest checkpoint seldom has writes, so the first try fetches one memory.
        newest = next(self._memories(space, Listing(limit=1)), None) if not wanted else None
        if newest and newest.key.endswith(" c"):
            return self._tuple(next(grouped([newest])))
        if not wanted and not newest:
            return None
        listing = Listing(key_prefix=key_prefix(wanted), limit=_PAGE) if wanted else Listing(limit=4)
        return next((self._tuple(s) for s in grouped(self._memories(space, listing)) if s.checkpoint), None)

    def list(
        self,
        config: RunnableConfig | None,
        *,
        filter: dict[str, Any] | None = None,
        before: RunnableConfig | None = None,
        limit: int | None = None,
    ) -> Iterator[CheckpointTuple]:
        listing = Listing(limit=min(3 * limit, _PAGE) if limit and not filter else _PAGE)
        if config and (wanted := get_checkpoint_id(config)):
            listing["key_prefix"] = key_prefix(wanted)
        if before and (end := get_checkpoint_id(before)):
            listing["after_key"] = end
        if not config:
            spaces = self._spaces(self._root)
        elif config["configurable"].get("checkpoint_ns") is None:
            spaces = self._spaces(self._space(_address(config)[0]))
        else:
            spaces = [self._space(*_address(config))]
        wanted_fields = json.loads(json.dumps(filter or {})).items()
        each = (grouped(self._memories(space, listing)) for space in spaces)
        found = (
            stored
            for stored in heapq.merge(*each, key=lambda stored: stored.id, reverse=True)
            if stored.checkpoint and all(stored.head["metadata"].get(name) == value for name, value in wanted_fields)
        )
        yield from map(self._tuple, islice(found, limit))

    def delete_thread(self, thread_id: str) -> None:
        for space in self._spaces(self._space(str(thread_id))):
            if self._erase:
                self.client.erase(space=space)
            else:
                self._remove(space, self._all(space))

    def delete_for_runs(self, run_ids: Sequence[str]) -> None:
        """Nothing indexes runs, so this reads every thread."""
        runs = set(map(str, run_ids))
        for space in self._spaces(self._root) if runs else ():
            self._remove(space, (s for s in self._all(space) if s.head["metadata"].get("run_id") in runs))

    def prune(self, thread_ids: Sequence[str], *, strategy: str = "keep_latest") -> None:
        if strategy not in ("keep_latest", "delete"):
            raise InvalidError(f"{strategy!r} is not a way to prune; use keep_latest or delete")
        for thread in thread_ids:
            if strategy == "delete":
                self.delete_thread(thread)
                continue
            for space in self._spaces(self._space(str(thread))):
                stored = [*self._all(space)]
                needed = needed_by_latest(self.serde, stored)
                self._remove(space, (s for s in stored if s.id not in needed))

    def copy_thread(self, source_thread_id: str, target_thread_id: str) -> None:
        source, thread = self._space(str(source_thread_id)), str(target_thread_id)
        for space in self._spaces(source):
            target = (*self._space(thread), *space[len(source) :])
            copies = (Write(key=m.key, text=_moved(m, thread)) for m in self._memories(space, Listing(limit=_PAGE)))
            for part in parts(copies, lambda write: len(write["text"])):
                self._write(target, part)

    def get_next_version(self, current: str | int | None, channel: None) -> str:
        # As in LangGraph's own savers, whose checkpoints can then be carried over.
        number = int(str(current or 0).partition(".")[0])
        return f"{number + 1:032}.{random.random():016}"

    async def aput(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        return await in_thread(self.put, config, checkpoint, metadata, new_versions)

    async def aput_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str = ""
    ) -> None:
        await in_thread(self.put_writes, config, writes, task_id, task_path)

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return await in_thread(self.get_tuple, config)

    async def alist(
        self,
        config: RunnableConfig | None,
        *,
        filter: dict[str, Any] | None = None,
        before: RunnableConfig | None = None,
        limit: int | None = None,
    ) -> AsyncIterator[CheckpointTuple]:
        found = self.list(config, filter=filter, before=before, limit=limit)
        while item := await in_thread(lambda: next(found, None)):
            yield item

    async def adelete_thread(self, thread_id: str) -> None:
        await in_thread(self.delete_thread, thread_id)

    async def adelete_for_runs(self, run_ids: Sequence[str]) -> None:
        await in_thread(self.delete_for_runs, run_ids)

    async def aprune(self, thread_ids: Sequence[str], *, strategy: str = "keep_latest") -> None:
        await in_thread(self.prune, thread_ids, strategy=strategy)

    async def acopy_thread(self, source_thread_id: str, target_thread_id: str) -> None:
        await in_thread(self.copy_thread, source_thread_id, target_thread_id)

    def _space(self, thread: str, ns: str = "") -> _Space:
        return (*self._root, segment(thread), segment(ns)) if ns else (*self._root, segment(thread))

    def _spaces(self, under: _Space) -> builtins.list[_Space]:
        return [*self.client.spaces(under)]

    def _session(self, space: _Space) -> Client:
        # State holds whatever tools returned, so it is labelled external and read apart from other sessions.
        return self.client.session(f"langgraph.checkpoints:{space[len(self._root)]}")

    def _write(self, space: _Space, writes: Iterable[Write]) -> None:
        self._session(space).batch(write | Write(space=space, payload=True, origin="external") for write in writes)

    def _memories(self, space: _Space, listing: Listing) -> Iterator[Memory]:
        for page in self._session(space).pages(**(listing | Listing(space=space, by_key=True, newest=True))):
            if page.withheld_count:  # going on from an older state would look like success
                raise withheld(page.withheld_count, f"the thread {space[len(self._root)]!r}")
            yield from page.memories

    def _all(self, space: _Space) -> Iterator[Stored]:
        return grouped(self._memories(space, Listing(limit=_PAGE)))

    def _remove(self, space: _Space, doomed: Iterable[Stored]) -> None:
        for ids in parts([memory.id for stored in doomed for memory in stored.memories]):
            if self._erase:
                self.client.erase(*ids)
            else:
                self._session(space).batch(Delete(id, if_present=True) for id in ids)

    def _tuple(self, stored: Stored) -> CheckpointTuple:
        head, [checkpoint] = stored.parts
        return CheckpointTuple(
            _config(head["thread"], head["ns"], stored.id),
            load(self.serde, checkpoint),
            head["metadata"],
            _config(head["thread"], head["ns"], head["parent"]) if head["parent"] else None,
            stored.pending_writes(self.serde),
        )


def _address(config: RunnableConfig) -> tuple[str, str]:
    return str(config["configurable"]["thread_id"]), config["configurable"].get("checkpoint_ns") or ""


def _config(thread: str, ns: str, checkpoint_id: str) -> RunnableConfig:
    return {"configurable": {"thread_id": thread, "checkpoint_ns": ns, "checkpoint_id": checkpoint_id}}


def _moved(memory: Memory, thread: str) -> str:
    head, newline, values = memory.text.partition("\n")
    return json.dumps(json.loads(head) | {"thread": thread}) + newline + values
