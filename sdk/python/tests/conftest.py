"""The tests run against the real server: MEMVOUCH_BIN, or memvouch on PATH."""

import os
import uuid

import pytest

import memvouch

os.environ |= {"MEMVOUCH_EMBEDDER": "none", "OPENAI_AGENTS_DISABLE_TRACING": "1", "LANGSMITH_TRACING": "false"}


@pytest.fixture(scope="session")
def server():
    with memvouch.local() as local:
        yield local


@pytest.fixture(scope="session")
def service():
    with memvouch.local(preset="service") as local:
        yield local


@pytest.fixture
def space():
    """A space that no other test uses."""
    return uuid.uuid4().hex


@pytest.fixture
def client(server, space):
    """An ordinary ingest principal with an implicit session of its own."""
    token = server.run("principal", "add", f"app-{space}", "--role", "ingest")["token"]
    with memvouch.Client(server.url, token) as client:
        yield client
