import asyncio
import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import conform_adapter
import pytest

import memvouch
from memvouch.anthropic import MemvouchMemoryTool
from memvouch.langgraph import MemvouchSaver, MemvouchStore
from memvouch.openai_agents import MemvouchSession


@pytest.mark.parametrize("adapter", ["store", "saver", "session"])
def test_conform_rejects_the_ten_edits(adapter):
    command = f'"{sys.executable}" "{Path(__file__).with_name("conform_target.py")}" {adapter}'
    path = os.pathsep.join([str(Path(conform_adapter.__file__).parent), *sys.path])
    edits = [f"T{n}" for n in range(1, 11)]
    done = subprocess.run(
        [
            os.environ.get("MEMVOUCH_BIN", "memvouch"),
            "conform",
            "--adapter",
            command,
            "--cell",
            ",".join(edits),
            "--json",
        ],
        env=os.environ | {"PYTHONPATH": path},
        capture_output=True,
    )
    cells = {cell["id"]: cell for cell in json.loads(done.stdout)["cells"]}
    assert [cells[edit] for edit in edits if cells[edit]["verdict"] != "rejected"] == []


def test_every_read_of_a_damaged_space_raises(tmp_path):
    config = {"configurable": {"thread_id": "t", "checkpoint_id": "1"}}
    with memvouch.local(tmp_path) as server:
        MemvouchStore(client=server).put(("alice",), "k", {"text": "genuine"})
        MemvouchStore(client=server).put(("bob",), "k", {"text": "intact"})
        MemvouchSaver(client=server).put_writes(config, [("genuine", 1)], "task")
        asyncio.run(MemvouchSession("s", client=server).add_items([{"role": "user", "content": "genuine"}]))
        MemvouchMemoryTool(client=server).call({"command": "create", "path": "/memories/a", "file_text": "genuine"})
        server.remember("the newest entry")
    with closing(sqlite3.connect(tmp_path / "data" / "memvouch.db")) as db, db:
        for pos, body in db.execute("SELECT pos, body FROM entries WHERE body IS NOT NULL").fetchall():
            db.execute("UPDATE entries SET body = ? WHERE pos = ?", [body.replace(b"genuine", b"altered"), pos])
    with memvouch.local(tmp_path) as server:
        store = MemvouchStore(client=server, on_withheld=print, on_quarantine=print)
        for read in [
            lambda: store.get(("alice",), "k"),
            lambda: store.get(("alice",), "missing"),
            lambda: store.search(()),
            lambda: store.search(("alice",), query="words"),
            lambda: store.list_namespaces(prefix=("alice",)),
            lambda: asyncio.run(store.alist_namespaces()),
            lambda: MemvouchSaver(client=server).get_tuple(config),
            lambda: asyncio.run(MemvouchSession("s", client=server).pop_item()),
            lambda: MemvouchMemoryTool(client=server).call({"command": "view", "path": "/memories"}),
        ]:
            with pytest.raises(memvouch.IntegrityError):
                read()
        assert store.get(("bob",), "k").value == {"text": "intact"}
