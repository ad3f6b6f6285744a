"""What a LangGraph step costs with MemvouchSaver, against SqliteSaver in the same run.

Both sync every commit: SqliteSaver is in WAL mode with synchronous=FULL. The two take turns in short runs on one
growing thread each, so that noise hits both alike. Needs the binary, and memvouch[langgraph] with
langgraph-checkpoint-sqlite.
"""

import argparse
import os
import sqlite3
import statistics
import tempfile
import time
from contextlib import closing
from pathlib import Path
from typing import TypedDict

from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import END, START, StateGraph

import memvouch
from memvouch.langgraph import MemvouchSaver


class State(TypedDict):
    left: int
    text: str


def counting_graph(saver, size):
    graph = StateGraph(State)
    graph.add_node("step", lambda state: {"left": state["left"] - 1, "text": str(state["left"]).ljust(size, "x")})
    graph.add_edge(START, "step")
    graph.add_conditional_edges("step", lambda state: "step" if state["left"] else END)
    return graph.compile(checkpointer=saver)


def step_ms(graph, steps, durability):
    config = {"configurable": {"thread_id": "bench"}, "recursion_limit": steps + 1}
    wall, cpu = time.perf_counter(), time.process_time()
    graph.invoke({"left": steps}, config, durability=durability)
    return (time.perf_counter() - wall) * 1000 / steps, (time.process_time() - cpu) * 1000 / steps


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=10_000)
    parser.add_argument("--per-run", type=int, default=20, help="steps in each invoke")
    parser.add_argument("--bytes", type=int, default=1000, help="size of the state")
    parser.add_argument("--durability", choices=["sync", "async"], default="sync")
    args = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as scratch,
        closing(sqlite3.connect(Path(scratch, "saver.db"), check_same_thread=False)) as connection,
        memvouch.local(Path(scratch, "memvouch")) as server,
    ):
        connection.execute("PRAGMA synchronous=FULL")
        savers = SqliteSaver(connection), MemvouchSaver(server.url, server.token)
        before = os.times()
        graphs = [counting_graph(saver, args.bytes) for saver in savers]
        runs = [[step_ms(g, args.per_run, args.durability) for g in graphs] for _ in range(args.steps // args.per_run)]
    # The server's time is known once it has ended.
    server_ms = (sum(os.times()[2:4]) - sum(before[2:4])) * 1000 / args.steps
    tenth = max(len(runs) // 10, 1)
    print(f"{'median ms a step':28}{'SqliteSaver':>12}{'memvouch':>10}{'ratio':>7}")
    for name, part, clock, more in [
        ("elapsed", runs, 0, 0),
        ("elapsed, first tenth", runs[:tenth], 0, 0),
        ("elapsed, last tenth", runs[-tenth:], 0, 0),
        ("Python's CPU, first tenth", runs[:tenth], 1, 0),
        ("Python's CPU, last tenth", runs[-tenth:], 1, 0),
        ("CPU with the server's", runs, 1, server_ms),
    ]:
        theirs, ours = (statistics.median(run[saver][clock] for run in part) for saver in (0, 1))
        print(f"{name:28}{theirs:12.2f}{ours + more:10.2f}{(ours + more) / theirs:7.2f}")


if __name__ == "__main__":
    main()
