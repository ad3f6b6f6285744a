"""LangChain middleware that tells memvouch what an agent's tools brought in."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Collection, Sequence
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse, ToolCallRequest
from langchain_core.messages import AIMessage, AnyMessage, ToolCall, ToolMessage
from langgraph.config import get_config
from langgraph.types import Command

from ._adapter import connect, in_thread, segment
from ._client import Client, Session
from ._errors import WithheldError
from ._guard import Guard, Irreversible, SourceOf

__all__ = ["MemvouchMiddleware"]

_Result = ToolMessage | Command[Any]


class MemvouchMiddleware(AgentMiddleware):
    """Runs each model and tool call in the thread's session, and reports every tool's source to it.

    `memory_tools` names the tools that only read or write memvouch. Any other tool lowers the session.
    `irreversible` maps a tool's name to a function from its arguments to the facts that it rests on.
    """

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        memory_tools: Collection[str],
        irreversible: Irreversible | None = None,
        source: SourceOf | None = None,
        client: Client | None = None,
    ) -> None:
        self._client = connect(url, token, client)
        self._guard = Guard(memory_tools, irreversible, source)

    def wrap_model_call(self, request: ModelRequest, handler: Callable[[ModelRequest], ModelResponse]) -> ModelResponse:
        with self._session(request.state["messages"]) as session:
            self._catch_up(session, request.messages)
            return handler(request)

    async def awrap_model_call(
        self, request: ModelRequest, handler: Callable[[ModelRequest], Awaitable[ModelResponse]]
    ) -> ModelResponse:
        with self._session(request.state["messages"]) as session:
            await in_thread(self._catch_up, session, request.messages)
            return await handler(request)

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], _Result]) -> _Result:
        with self._session(request.state["messages"]) as session:
            return self._admit(session, request) or handler(request)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[_Result]]
    ) -> _Result:
        with self._session(request.state["messages"]) as session:
            return await in_thread(self._admit, session, request) or await handler(request)

    def _session(self, messages: Sequence[AnyMessage]) -> Session:
        # Without a thread, the first message's id is what stays the same through a run.
        thread = get_config().get("configurable", {}).get("thread_id")
        if thread is None and messages:
            thread = messages[0].id
        return self._client.session(self._client.session_name or f"langgraph:{segment(str(thread))}")

    def _catch_up(self, session: Session, messages: Sequence[AnyMessage]) -> None:
        """Report what did not pass through here: earlier history, and the tools that a provider runs."""
        calls: dict[str | None, ToolCall] = {}
        for message in messages:
            if isinstance(message, AIMessage):
                calls |= {call["id"]: call for call in message.tool_calls}
                for block in message.content_blocks:
                    if block["type"] == "server_tool_call":
                        self._guard.report(session, block["name"], block.get("args", {}), block.get("id", ""))
            elif isinstance(message, ToolMessage):
                call = calls.get(message.tool_call_id)
                name, arguments = (call["name"], call["args"]) if call else (message.name or "unknown", {})
                self._guard.report(session, name, arguments, message.tool_call_id)

    def _admit(self, session: Session, request: ToolCallRequest) -> ToolMessage | None:
        """Return the refusal to show the model, if there is one."""
        name, arguments, call_id = request.tool_call["name"], request.tool_call["args"], request.tool_call["id"] or ""
        self._catch_up(session, request.state["messages"])
        try:
            self._guard.demand(session, name, arguments)
        except WithheldError as refusal:
            return ToolMessage(str(refusal), name=name, tool_call_id=call_id, status="error")
        # Before it runs, since a tool may fetch and write in one call, or fail with a page's text.
        self._guard.report_new(session, name, arguments, call_id)
        return None
