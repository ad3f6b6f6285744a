"""Vectors from the application's own embedder."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from contextvars import ContextVar

from langgraph.store.base import IndexConfig, PutOp, ensure_embeddings, get_text_at_path

# An async call runs in a thread, and its embedder on the loop that made the call.
calling_loop: ContextVar[asyncio.AbstractEventLoop | None] = ContextVar("memvouch_loop", default=None)


class Index:
    def __init__(self, config: IndexConfig | None) -> None:
        self._embeddings = ensure_embeddings(config.get("embed")) if config else None
        self._fields = config and config.get("fields") or ["$"]

    def query_vector(self, query: str) -> list[float] | None:
        if self._embeddings is None:
            return None
        if loop := calling_loop.get():
            return list(asyncio.run_coroutine_threadsafe(self._embeddings.aembed_query(query), loop).result())
        return list(self._embeddings.embed_query(query))

    def vectors(self, ops: Sequence[PutOp]) -> list[list[float] | None]:
        """A memory has one vector, so an item's fields are embedded as one text."""
        if self._embeddings is None:
            return [None] * len(ops)
        texts = [self._text(op) for op in ops]
        distinct = list(dict.fromkeys(filter(None, texts)))
        if not distinct:
            made = []
        elif loop := calling_loop.get():
            made = asyncio.run_coroutine_threadsafe(self._embeddings.aembed_documents(distinct), loop).result()
        else:
            made = self._embeddings.embed_documents(distinct)
        by_text = dict(zip(distinct, map(list, made), strict=True))
        return [by_text.get(text) for text in texts]

    def _text(self, op: PutOp) -> str:
        paths = self._fields if op.index is None else op.index or []
        return "\n".join(text for path in paths for text in get_text_at_path(dict(op.value or {}), path))
