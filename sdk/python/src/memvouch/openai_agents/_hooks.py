from __future__ import annotations

import json
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from agents import Agent, Handoff, ModelResponse, RunContextWrapper, RunHooks, Tool, TResponseInputItem

from .._adapter import in_thread
from .._client import Session
from .._guard import Arguments, Guard, Irreversible, SourceOf
from ._items import call_id, is_call, is_output


class MemvouchHooks(RunHooks[Any]):
    """Reports every tool's source to a session, and stops a run with WithheldError before an unfounded call.

    `memory_tools` names the tools that only read or write memvouch. Any other tool lowers the session.
    `irreversible` maps a function tool's name to a function from its arguments to the facts that it rests on.
    """

    def __init__(
        self,
        session: Session,
        *,
        memory_tools: Collection[str],
        irreversible: Irreversible | None = None,
        source: SourceOf | None = None,
    ) -> None:
        self._session = session
        self._guard = Guard(memory_tools, irreversible, source)
        self._handoffs: set[str] = set()

    async def on_tool_start(self, context: RunContextWrapper[Any], agent: Agent[Any], tool: Tool) -> None:
        # Before it runs, since a tool may fetch and write in one call, or fail with a page's text.
        arguments = _arguments(getattr(context, "tool_arguments", None))
        await in_thread(self._guard.demand, self._session, tool.name, arguments)
        await in_thread(
            self._guard.report_new, self._session, tool.name, arguments, getattr(context, "tool_call_id", "")
        )

    async def on_llm_start(
        self,
        context: RunContextWrapper[Any],
        agent: Agent[Any],
        system_prompt: str | None,
        input_items: list[TResponseInputItem],
    ) -> None:
        for to in agent.handoffs:
            self._handoffs.add(Handoff.default_tool_name(to) if isinstance(to, Agent) else to.tool_name)
        await in_thread(self._catch_up, input_items)

    async def on_llm_end(self, context: RunContextWrapper[Any], agent: Agent[Any], response: ModelResponse) -> None:
        # A hosted tool has already run, and no tool hook hears of it.
        items: Iterable[Mapping[str, Any]] = response.to_input_items()
        hosted = [item for item in items if "call_id" not in item]
        await in_thread(self._catch_up, hosted)

    def _catch_up(self, items: Iterable[Mapping[str, Any]]) -> None:
        """Report what did not pass through on_tool_start: earlier history, and hosted tools."""
        called = set()
        for item in items:
            if is_call(item) or is_output(item) and call_id(item) not in called:
                called.add(call_id(item))
                name = item.get("name") or item["type"].removesuffix("_call")
                if name not in self._handoffs:  # a handoff brings nothing in
                    arguments = _arguments(item.get("arguments") or item.get("action"))
                    self._guard.report(self._session, name, arguments, call_id(item))


def _arguments(given: object) -> Arguments:
    try:
        parsed = json.loads(given) if isinstance(given, str) else given
    except ValueError:
        return {}
    return parsed if isinstance(parsed, dict) else {}
