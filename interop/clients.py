"""Drives both of memvouch's tool sets with the official Python client."""

import asyncio
import json
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client


@asynccontextmanager
async def connect(way: str, mode: str, tools: str) -> AsyncIterator[Client]:
    space = f"py/{way}/{mode}/{tools}"
    async with httpx2.AsyncClient(
        headers={"Authorization": f"Bearer {os.environ['INTEROP_TOKEN']}"}, timeout=60, trust_env=False
    ) as http:
        if way == "http":
            url = f"{os.environ['INTEROP_URL']}/mcp?tools={tools}&space={space}"
            client = Client(streamable_http_client(url, http_client=http), mode=mode)
        else:
            program, args = f"{os.environ['INTEROP_DIR']}/memvouch", ["mcp", "--tools", tools, "--space", space]
            client = Client(StdioServerParameters(command=program, args=args, env=dict(os.environ)), mode=mode)
        async with client:
            yield client


async def memory_tools(client: Client) -> None:
    await asyncio.gather(*(client.call_tool("remember", {"text": f"Fact {i}", "key": f"k{i}"}) for i in range(20)))
    assert len((await client.call_tool("list", {})).structured_content["memories"]) == 20
    best = (await client.call_tool("recall", {"query": "fact 7"})).structured_content["memories"][0]
    assert (best["text"], best["trust"]) == ("Fact 7", "unattested"), best
    assert not (await client.call_tool("delete", {"id": best["id"]})).is_error
    assert (await client.call_tool("get", {"id": best["id"]})).is_error


async def graph_tools(client: Client) -> None:
    """The client checks each reply against the tool's schema."""
    script = json.loads(Path("graph-calls.json").read_text(encoding="utf-8"))
    assert {tool.name for tool in (await client.list_tools()).tools} == {name for name, _ in script}
    replies = [await client.call_tool(name, arguments) for name, arguments in script]
    assert sum(reply.is_error for reply in replies) == 1
    graph = replies[-1].structured_content
    assert [entity["name"] for entity in graph["entities"]] == ["Ann", "Zoë 山田", "42", "ann", "Acme"], graph
    resource = (await client.read_resource("memory://knowledge-graph")).contents[0]
    assert json.loads(resource.model_dump()["text"]) == graph


async def main() -> None:
    for way in ("stdio", "http"):
        for mode, revision in (("legacy", "2025-11-25"), ("auto", "2026-07-28")):
            for tools, drive in (("memory", memory_tools), ("graph", graph_tools)):
                async with connect(way, mode, tools) as client:
                    assert client.protocol_version == revision, client.protocol_version
                    await drive(client)
            print(f"python {way} {revision}: both tool sets work")


asyncio.run(main())
