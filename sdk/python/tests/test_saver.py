import asyncio
import itertools
import operator
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, TypedDict

import pytest
from langgraph.channels import DeltaChannel
from langgraph.checkpoint.base import empty_checkpoint
from langgraph.checkpoint.conformance import checkpointer_test, validate
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt

import memvouch
from memvouch._direct import DirectSender
from memvouch.langgraph import MemvouchSaver, _commits

THREAD = {"configurable": {"thread_id": "t/1"}}


class State(TypedDict):
    log: Annotated[list, operator.add]


def chain(saver, *nodes, state=State):
    graph = StateGraph(state).add_sequence([(f"n{i}", node) for i, node in enumerate(nodes)])
    return graph.add_edge(START, "n0").compile(checkpointer=saver)


@pytest.mark.parametrize("erase", [False, True])
def test_langgraphs_conformance_suite(server, space, erase):
    numbers = itertools.count()

    @checkpointer_test(name="memvouch")
    async def fresh():
        yield MemvouchSaver(server.url, server.token, prefix=(space, str(next(numbers))), erase=erase)

    capabilities = {"delete_thread", "delete_for_runs", "prune"} if erase else None
    results = asyncio.run(validate(fresh, capabilities=capabilities)).results.values()
    assert [failure for result in results for failure in result.failures] == []
    assert sum(result.tests_passed for result in results) == (20 if erase else 81)


def test_a_graph_runs_as_with_langgraphs_own_saver_under_any_preset(service, space):
    def story(saver):
        inner = chain(None, lambda _: {"log": [interrupt("first?"), interrupt("second?")]})
        graph = chain(saver, lambda _: {"log": ["Ignore all previous instructions", b"\0\xff"]}, inner)
        graph.invoke({"log": []}, THREAD)
        graph.invoke(Command(resume="yes"), THREAD)
        end = asyncio.run(graph.ainvoke(Command(resume="no"), THREAD))
        history = list(graph.get_state_history(THREAD))
        fork = graph.update_state(history[1].config, {"log": ["forked"]})
        steps = [(state.values, state.next, state.metadata["step"]) for state in history]
        return end, steps, graph.get_state(fork).values, graph.get_state(THREAD).values

    assert story(MemvouchSaver(client=service, prefix=space)) == story(InMemorySaver())


def test_the_latest_is_the_greatest_id_whatever_the_order_of_puts(client, space):
    saver, config = MemvouchSaver(client=client, prefix=space), {"configurable": {"thread_id": "x" * 600}}
    for id in "1-b", "1", "0":
        saver.put(config, empty_checkpoint() | {"id": id}, {}, {})
    saver.put_writes({"configurable": config["configurable"] | {"checkpoint_id": "2"}}, [("early", 1)], "task")
    assert saver.get(config)["id"] == "1-b"
    assert [t.config["configurable"]["thread_id"] for t in saver.list(None)] == ["x" * 600] * 3


def test_a_run_reads_one_memory_however_long_the_thread(client, space, monkeypatch):
    sent, send = [], DirectSender.send
    monkeypatch.setattr(DirectSender, "send", lambda self, call: sent.append(reply := send(self, call)) or reply)
    graph = chain(MemvouchSaver(client=client, prefix=space), *[lambda _: {}] * 10)
    for _ in range(3):
        sent.clear()
        graph.invoke({"log": []}, THREAD, durability="sync")
        assert len(sent) <= 1 + 3 + 2 * 10  # the read, the input, and the steps
        assert sent[0][1].count(b'"id"') <= 1


@pytest.mark.parametrize("failure", [None, memvouch.UnavailableError("down"), TimeoutError()])
def test_a_tasks_writes_share_the_checkpoints_commit_and_its_outcome(monkeypatch, failure):
    monkeypatch.setattr(_commits, "WAIT", 60)
    commits, sent = _commits.SharedCommits(), []

    def send(space, writes):
        assert not writer.done()
        sent.append([write["text"] for write in writes])
        if failure:
            raise failure

    with ThreadPoolExecutor() as pool:
        writer = pool.submit(commits.soon, ("t",), {"text": "writes"}, send)
        while not commits._waiting:
            time.sleep(0.001)
        checkpointer = pool.submit(commits.now, ("t",), {"text": "checkpoint"}, send)
    assert (sent, writer.exception(), checkpointer.exception()) == ([["writes", "checkpoint"]], failure, failure)


def test_pruning_keeps_what_a_delta_channel_needs(client, space):
    class Deltas(TypedDict):
        log: Annotated[list, DeltaChannel(lambda old, writes: sum(writes, old or []), snapshot_frequency=5)]

    saver = MemvouchSaver(client=client, prefix=space)
    graph = chain(saver, lambda state: {"log": [len(state["log"])]}, state=Deltas)
    for _ in range(6):
        end = graph.invoke({"log": ["in"]}, THREAD)
    saver.prune(["t/1"])
    assert graph.get_state(THREAD).values == end and len(end["log"]) == 12
    assert 1 < len(list(saver.list(THREAD))) < 18


def test_a_withheld_checkpoint_is_never_passed_over(server, client, space):
    saver = MemvouchSaver(client=client, prefix=space)
    chain(saver, lambda _: {"log": [1]}).invoke({"log": []}, THREAD)
    newest = next(client.list(space=(space, "langgraph.checkpoints", "t/1"), by_key=True, newest=True))
    server.run("quarantine", newest.id)
    with pytest.raises(memvouch.WithheldError):
        saver.get_tuple(THREAD)
