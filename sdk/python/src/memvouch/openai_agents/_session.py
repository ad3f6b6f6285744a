from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import cast

from agents import SessionSettings, TResponseInputItem
from agents.memory import SessionABC

from .._adapter import OnWithheld, connect, in_thread, report_withheld, segment
from .._calls import parts
from .._client import Client
from .._errors import ConflictError, NotFoundError
from .._types import MAX_COUNT, Delete, Memory, Space, Write, segments
from .._wire import encode
from ._items import Item, whole_turns, without_orphans


class MemvouchSession(SessionABC):
    """A conversation's history, in place of SQLiteSession. It is kept in a space under `prefix`."""

    def __init__(
        self,
        session_id: str,
        url: str | None = None,
        token: str | None = None,
        *,
        prefix: Space = (),
        session_settings: SessionSettings | None = None,
        on_withheld: OnWithheld | None = None,
        client: Client | None = None,
    ) -> None:
        self.session_id = session_id
        self.session_settings = session_settings or SessionSettings()
        self._space = (*segments(prefix), "openai.sessions", segment(session_id))
        # A history holds whatever tools returned, so it is labelled external and read apart from other sessions.
        self._connection = connect(url, token, client)
        self._owns_connection = client is None
        self._client = self._connection.session(f"openai.sessions:{segment(session_id)}")
        self._on_withheld = on_withheld

    async def get_items(self, limit: int | None = None) -> list[TResponseInputItem]:
        if limit is None and self.session_settings:
            limit = self.session_settings.limit
        items = await in_thread(self._latest, None if limit is None or limit < 0 else limit)
        return cast(list[TResponseInputItem], items)

    async def add_items(self, items: list[TResponseInputItem]) -> None:
        await in_thread(self._add, items)

    async def pop_item(self) -> TResponseInputItem | None:
        return cast(TResponseInputItem | None, await in_thread(self._pop))

    async def clear_session(self) -> None:
        await in_thread(self._clear)

    def close(self) -> None:
        if self._owns_connection:
            self._connection.close()

    def _latest(self, limit: int | None) -> list[Item]:
        if limit == 0:
            return []
        items: list[Item] = []
        for page in self._client.pages(space=self._space, newest=True, limit=min(limit or MAX_COUNT, MAX_COUNT)):
            if page.withheld_count:
                return self._latest_around_withheld(limit)
            items += [memory.value for memory in page.memories]
            if limit and len(items) >= limit:
                return without_orphans(items[:limit][::-1]) if page.next or len(items) > limit else items[::-1]
        return items[::-1]

    def _latest_around_withheld(self, limit: int | None) -> list[Item]:
        # Only a list of everything says where the withheld items lie.
        listed = self._client.list(space=self._space, all=True, limit=MAX_COUNT)
        items = [None if memory.withheld else memory.value for memory in listed if memory.status != "deleted"]
        report_withheld(items.count(None), f"the session {self.session_id!r}, with their turns", self._on_withheld)
        kept = whole_turns(items)
        return without_orphans(kept[-limit:]) if limit else kept

    def _add(self, items: Sequence[Item]) -> None:
        for part in parts(items, lambda item: len(encode(item))):
            self._client.batch(Write(space=self._space, value=item, payload=True, origin="external") for item in part)

    def _newest_first(self, page: int) -> Iterator[Memory]:
        return self._client.list(space=self._space, newest=True, limit=page)

    def _pop(self) -> Item | None:
        while newest := next(self._newest_first(1), None):
            try:
                self._client.delete(newest.id, origin="external", if_version=newest.version)
            except (NotFoundError, ConflictError):
                continue  # another caller popped it
            return cast(Item, newest.value)
        return None

    def _clear(self) -> None:
        for part in parts(self._newest_first(MAX_COUNT)):
            self._client.batch(Delete(memory.id, if_present=True) for memory in part)
