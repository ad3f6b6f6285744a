"""What the LangChain middleware and the OpenAI Agents hooks do around a tool call."""

from __future__ import annotations

import threading
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ._client import Session
from ._errors import NotFoundError, WithheldError
from ._types import Space


@dataclass(frozen=True)
class Fact:
    """What an irreversible call rests on: the memory with this key is corroborated, and has this value."""

    key: str
    value: Any
    space: Space | None = None


Arguments = Mapping[str, Any]
Irreversible = Mapping[str, Callable[[Arguments], Fact | Iterable[Fact]]]
SourceOf = Callable[[str, Arguments], str | None]

_MAX_SOURCE = 2000  # characters, which keeps any text under the server's limit in bytes
_MAX_REPORTED = 100_000


class Guard:
    def __init__(self, memory_tools: Collection[str], irreversible: Irreversible | None, source: SourceOf | None):
        self._memory_tools = {memory_tools} if isinstance(memory_tools, str) else set(memory_tools)
        self._irreversible = dict(irreversible or {})
        self._source = source
        self._reported: dict[tuple[str, str], None] = {}
        self._lock = threading.Lock()

    def report(self, session: Session, tool: str, arguments: Arguments, call_id: str) -> None:
        """Report a call's source, unless this process has. A memory tool's output is already in the log."""
        if tool in self._memory_tools or call_id and (session.name, call_id + tool) in self._reported:
            return
        self.report_new(session, tool, arguments, call_id)

    def report_new(self, session: Session, tool: str, arguments: Arguments, call_id: str) -> None:
        """Report a call that is about to run. Its id may repeat an earlier one, since a model chooses it."""
        if tool in self._memory_tools:
            return
        source = self._source and self._source(tool, arguments) or _address(arguments) or f"tool:{tool}"
        session.saw(source[:_MAX_SOURCE], tool=tool[:200], tool_id=call_id[:200])
        with self._lock:
            self._reported[session.name, call_id + tool] = None
            if len(self._reported) > _MAX_REPORTED:
                del self._reported[next(iter(self._reported))]

    def demand(self, session: Session, tool: str, arguments: Arguments) -> None:
        """Raise WithheldError unless high-stakes reads bear out the call."""
        if tool not in self._irreversible:
            return
        try:
            facts = self._irreversible[tool](arguments)
        except KeyError as missing:
            raise WithheldError(f"{tool} was not run, as its argument {missing} is missing; give it") from missing
        for fact in [facts] if isinstance(facts, Fact) else facts:
            try:
                memory = session.get(space=fact.space, key=fact.key, stakes="high")
            except NotFoundError as error:
                raise WithheldError(f"{tool} was not run: {error}") from error
            except WithheldError as error:
                raise WithheldError(f"{tool} was not run: {error}", error.reasons, error.fallback) from error
            if fact.value != (memory.text or memory.value):
                raise WithheldError(
                    f"{tool} was not run, as it departs from the corroborated value of {fact.key!r}; "
                    "use that value, or have a person confirm the new one"
                )


def _address(arguments: Arguments) -> str | None:
    texts = (value for value in arguments.values() if isinstance(value, str))
    return next((text for text in texts if text.startswith(("http://", "https://"))), None)
