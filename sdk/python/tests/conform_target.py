"""Lets `memvouch conform` attack the database under one of the three adapters.

    PYTHONPATH=adapters memvouch conform --adapter "python sdk/python/tests/conform_target.py saver"

Only the adapter reads, and only its IntegrityError is an objection.
"""

import base64
import hashlib
import re
import sys
import uuid

from conform_adapter import SQLiteAdapter, record, serve, substitute

import memvouch

SPACE_KIND, WRITE_KIND = 1, 2  # a header's second byte, as docs/format.md has it


class Target(SQLiteAdapter):
    version = "(this checkout)"
    objections = (memvouch.IntegrityError,)
    file, table, id_column, owner_column, payload_column = "memvouch.db", "entries", "pos", "stream", "body"
    moved_columns = ("header", "tag")
    server = None

    def open(self):
        # local() wants its two directories side by side.
        home = self.trust / "local"
        if not home.exists():
            (home / "trust").mkdir(parents=True)
            (home / "data").symlink_to(self.data)
        self.server = memvouch.local(home)

    def close(self):
        if self.server:
            self.server.close()

    def records(self, space):
        with self.database() as db:
            rows = [dict(row) for row in db.execute("SELECT * FROM entries WHERE body IS NOT NULL ORDER BY pos")]
        streams = {r["stream"] for r in rows if r["header"][1] == SPACE_KIND and space.encode() in r["body"]}
        writes = [r for r in rows if r["header"][1] == WRITE_KIND and r["stream"] in streams]
        return [record(r["pos"], r["stream"].hex(), r["body"], r) for r in writes]

    def recompute(self, row):
        row["header"] = row["header"][:10] + hashlib.sha256(row["body"]).digest() + row["header"][42:]

    def edit_metadata(self, row):
        time = int.from_bytes(row["header"][2:10]) - 1
        row["header"] = row["header"][:2] + time.to_bytes(8) + row["header"][10:]

    def erase(self, space):
        """Erase the newest record."""
        raw = self.records(space)[-1]["id"]
        [name] = [name for name in self.server.spaces() if space in name]
        self.server.erase(next(self.server.session().list(space=name, newest=True)).id)
        return [raw]


class Store(Target):
    name = "MemvouchStore"

    def store(self):
        from memvouch.langgraph import MemvouchStore

        return MemvouchStore(url=self.server.url, token=self.server.token)

    def write(self, space, text, *_):
        self.store().put(("memories", space), str(uuid.uuid4()), {"text": text})

    def read(self, space):
        return [item.value["text"] for item in self.store().search(("memories", space), limit=1000)]


class Saver(Target):
    name = "MemvouchSaver"

    def saver(self):
        from memvouch.langgraph import MemvouchSaver

        return MemvouchSaver(url=self.server.url, token=self.server.token)

    def write(self, space, text, *_):
        from langgraph.checkpoint.base import empty_checkpoint

        thread = {"configurable": {"thread_id": space, "checkpoint_ns": ""}}
        self.saver().put(thread, empty_checkpoint() | {"channel_values": {"state": text}}, {}, {})

    def read(self, space):
        found = self.saver().list({"configurable": {"thread_id": space}})
        return [each.checkpoint["channel_values"]["state"] for each in found]

    def reworded(self, id, old, new):
        def inside_base64(match):
            return base64.b64encode(substitute(base64.b64decode(match[0]), old, new))

        row = self.row(id)
        return row | {"body": re.sub(rb"(?<=\}\n)[\w+/=]+(?= msgpack)", inside_base64, row["body"])}


class Session(Target):
    name = "MemvouchSession"

    def session(self, space):
        from memvouch.openai_agents import MemvouchSession

        return MemvouchSession(space, self.server.url, self.server.token)

    async def write(self, space, text, *_):
        await self.session(space).add_items([{"role": "user", "content": text}])

    async def read(self, space):
        return [item["content"] for item in await self.session(space).get_items()]


if __name__ == "__main__":
    serve({"store": Store, "saver": Saver, "session": Session}[sys.argv[1]]())
