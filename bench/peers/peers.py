"""Holds one Python store open and times its calls: python peers.py NAME FOLDER. See process.go for the protocol."""

import json
import os
import sys
import time
from array import array
from collections import defaultdict
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import Any

# sqlite-vec is an extension, which some builds of Python cannot load. One process must use one SQLite.
with suppress(ImportError):
    sys.modules["sqlite3"] = import_module("pysqlite3")

import sqlite3

DIMENSIONS = 384
TOP = 10

# Texts and their vectors. Each store imports its packages as it opens, so that it pays for no other's.
Rows = dict[str, Any]


class Store:
    rows: Rows

    def decode(self, vector: bytes) -> Any:
        """Gives a vector the form that the store takes. This is not timed."""
        return array("f", vector).tolist()

    def add(self, first: int) -> None:
        raise NotImplementedError

    def search(self, query: str, words: bool) -> list[str]:
        raise NotImplementedError

    def close(self) -> None:
        raise NotImplementedError


class SQLite(Store):
    def __init__(self, folder: Path) -> None:
        self.db = sqlite3.connect(folder / "memories.db")
        self.db.enable_load_extension(True)
        # Importing sqlite_vec would also load numpy, which is only here for Mem0.
        sys.modules["numpy"] = None  # type: ignore[assignment]
        import_module("sqlite_vec").load(self.db)
        # The vectors have length one, so the default distance ranks as the cosine does.
        self.db.executescript(f"""
            PRAGMA journal_mode = WAL;
            PRAGMA synchronous = FULL;
            CREATE VIRTUAL TABLE IF NOT EXISTS texts USING fts5(text);
            CREATE VIRTUAL TABLE IF NOT EXISTS vectors USING vec0(vector float[{DIMENSIONS}]);
        """)

    def decode(self, vector: bytes) -> Any:
        return vector

    def add(self, first: int) -> None:
        with self.db:
            self.db.executemany("INSERT INTO texts (rowid, text) VALUES (?, ?)", enumerate(self.rows, first))
            self.db.executemany(
                "INSERT INTO vectors (rowid, vector) VALUES (?, ?)", enumerate(self.rows.values(), first)
            )

    def search(self, query: str, words: bool) -> list[str]:
        searches = [("SELECT rowid FROM vectors WHERE vector MATCH ? AND k = ? ORDER BY distance", self.rows[query])]
        if words:
            match = " OR ".join(f'"{word}"' for word in query.split())
            searches.append(("SELECT rowid FROM texts WHERE texts MATCH ? ORDER BY bm25(texts) LIMIT ?", match))
        scores: dict[int, float] = defaultdict(float)
        for sql, value in searches:
            for rank, (row,) in enumerate(self.db.execute(sql, (value, TOP))):
                scores[row] += 1 / (60 + rank)
        best = sorted(scores, key=lambda row: -scores[row])[:TOP]
        return [self.db.execute("SELECT text FROM texts WHERE rowid = ?", (row,)).fetchone()[0] for row in best]

    def close(self) -> None:
        self.db.close()


class LangGraph(Store):
    def __init__(self, folder: Path) -> None:
        self.put = import_module("langgraph.store.base").PutOp
        self.db = sqlite3.connect(folder / "store.db", check_same_thread=False, isolation_level=None)
        # The pinned version documents "fields", but reads "text_fields".
        index = {"dims": DIMENSIONS, "embed": self.embed, "text_fields": ["text"]}
        self.store = import_module("langgraph.store.sqlite").SqliteStore(self.db, index=index)
        self.store.setup()

    def embed(self, texts: list[str]) -> list[Any]:
        return [self.rows[text] for text in texts]

    def add(self, first: int) -> None:
        self.store.batch([self.put(("memories",), str(i), {"text": text}) for i, text in enumerate(self.rows, first)])

    def search(self, query: str, words: bool) -> list[str]:
        return [hit.value["text"] for hit in self.store.search(("memories",), query=query, limit=TOP)]

    def close(self) -> None:
        self.db.close()


class Mem0(Store):
    def __init__(self, folder: Path) -> None:
        os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=str(folder / "home"))
        # Both default to a hosted service, and infer=False calls no language model.
        factory = import_module("mem0.utils.factory")
        factory.EmbedderFactory.create = lambda *_: SimpleNamespace(embed=lambda text, *_: self.rows[text])
        factory.LlmFactory.create = lambda *_: None
        # It warns of each optional package that is missing.
        import_module("logging").getLogger("mem0").setLevel("ERROR")
        qdrant = {"path": str(folder / "qdrant"), "embedding_model_dims": DIMENSIONS, "on_disk": True}
        self.memory = import_module("mem0").Memory.from_config(
            {"vector_store": {"provider": "qdrant", "config": qdrant}, "history_db_path": str(folder / "history.db")}
        )

    def add(self, first: int) -> None:
        self.memory.add([{"role": "user", "content": text} for text in self.rows], user_id="user", infer=False)

    def search(self, query: str, words: bool) -> list[str]:
        return [hit["memory"] for hit in self.memory.search(query, filters={"user_id": "user"}, top_k=TOP)["results"]]

    def close(self) -> None:
        self.memory.vector_store.client.close()
        self.memory.close()


def serve(store: Store) -> None:
    pipe = sys.stdin.buffer
    while line := pipe.readline():
        request = json.loads(line)
        op, texts, found = request["op"], request.get("texts", []), []
        store.rows = {text: store.decode(pipe.read(4 * DIMENSIONS)) for text in texts}
        start = time.perf_counter()
        if op == "close":
            store.close()
        elif op in ("import", "write"):
            store.add(request["first"])
        else:
            found = store.search(texts[0], words=op == "hybrid")
        seconds = time.perf_counter() - start
        print(json.dumps({"seconds": seconds, "texts": found}), flush=True)


if __name__ == "__main__":
    serve({"sqlite": SQLite, "langgraph": LangGraph, "mem0": Mem0}[sys.argv[1]](Path(sys.argv[2])))
