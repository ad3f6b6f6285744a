"""The LangChain middleware and the OpenAI Agents hooks."""

import asyncio

import pytest
from agents import Agent, AgentsException, Runner, function_tool
from agents.testing import ScriptedModel, assistant_message, function_call
from langchain.agents import create_agent
from langchain_core.language_models.fake_chat_models import FakeMessagesListChatModel
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from openai.types.responses import ResponseFunctionWebSearch

import memvouch
from memvouch.langchain import MemvouchMiddleware
from memvouch.openai_agents import MemvouchHooks

URL = "https://example.com/page"
SAVE, FETCH = ("save", {}), ("fetch", {"url": URL})


class World:
    """The same three tools, run by either framework."""

    def __init__(self, client, space):
        self.client, self.space, self.saved, self.paid = client, space, [], []

        def fetch(url: str) -> str:
            """Read a page."""
            return "a page"

        def save() -> str:
            """Write a note."""
            self.saved.append(client.remember(f"note {len(self.saved)}", space=space))
            return "saved"

        def pay(account: str) -> str:
            """Send money."""
            self.paid.append(account)
            return "paid"

        self.tools = [fetch, save, pay]
        self.settings = {
            "memory_tools": ["save"],
            "irreversible": {"pay": lambda args: memvouch.Fact("acme", args["account"], space)},
        }

    def langchain(self, calls, history=(), in_loop=False):
        class Model(FakeMessagesListChatModel):
            def bind_tools(self, tools, **_):
                return self

        replies = [AIMessage("", tool_calls=[{"name": n, "args": a, "id": f"c{i}"}]) for i, (n, a) in enumerate(calls)]
        middleware = [MemvouchMiddleware(client=self.client, **self.settings)]
        agent = create_agent(Model(responses=[*replies, AIMessage("done")]), self.tools, middleware=middleware)
        state = {"messages": [*history, HumanMessage("go")]}
        return (asyncio.run(agent.ainvoke(state)) if in_loop else agent.invoke(state))["messages"][-2].text

    def langchain_async(self, calls):
        return self.langchain(calls, in_loop=True)

    def openai(self, calls, history=(), hosted=()):
        script = [[*hosted, function_call(n, a, call_id=f"c{i}")] for i, (n, a) in enumerate(calls)]
        model = ScriptedModel([*script, [assistant_message("done")]])
        agent = Agent("clerk", model=model, tools=[function_tool(tool) for tool in self.tools])
        with self.client.session() as session:
            hooks = MemvouchHooks(session, **self.settings)
            try:
                asyncio.run(Runner.run(agent, [*history, {"role": "user", "content": "go"}], hooks=hooks))
            except AgentsException as error:
                assert isinstance(error.__cause__, memvouch.WithheldError)
                return str(error.__cause__)
        return "paid"


@pytest.fixture
def world(client, space):
    return World(client, space)


frameworks = pytest.mark.parametrize("run", [World.langchain, World.langchain_async, World.openai])


@frameworks
def test_a_write_after_a_page_is_untrusted_and_names_it(world, run):
    run(world, [SAVE, SAVE, FETCH, SAVE])
    run(world, [SAVE])
    assert [m.trust for m in world.saved] == ["trusted", "trusted", "untrusted", "trusted"]
    assert world.saved[2].seen == URL


@frameworks
def test_an_irreversible_tool_needs_a_corroborated_value(world, server, run):
    assert "no memory has the key" in run(world, [("pay", {"account": "A-1"})])
    account = world.client.remember("A-1", space=world.space, key="acme", origin="user")
    assert "withheld" in run(world, [("pay", {"account": "A-1"})])
    server.run("review", "approve", account.id)
    assert "departs from" in run(world, [("pay", {"account": "B-2"})])
    assert world.paid == []
    assert run(world, [("pay", {"account": "A-1"})]) == "paid"
    assert world.paid == ["A-1"]


def test_earlier_history_and_hosted_tools_count(world):
    fetched = AIMessage("", tool_calls=[{"name": "fetch", "args": {"url": URL}, "id": "old"}])
    world.langchain([SAVE], [fetched, ToolMessage("a page", tool_call_id="old")])
    world.langchain([SAVE], [AIMessage([{"type": "server_tool_call", "name": "web_search", "args": {}, "id": "s"}])])
    old = [
        {"type": "function_call", "name": "fetch", "arguments": f'{{"url": "{URL}"}}', "call_id": "old"},
        {"type": "function_call_output", "call_id": "old", "output": "a page"},
    ]
    world.openai([SAVE], old)
    action = {"type": "search", "query": "acme"}
    world.openai(
        [SAVE], hosted=[ResponseFunctionWebSearch(id="s", type="web_search_call", status="completed", action=action)]
    )
    assert [m.seen for m in world.saved] == [URL, "tool:web_search", URL, "tool:web_search"]
