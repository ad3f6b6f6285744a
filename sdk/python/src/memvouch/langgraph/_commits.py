"""One commit for a step, in place of two.

LangGraph saves a task's writes and the next checkpoint from two threads, a moment apart. The first waits that moment
for the second to take it along. Neither returns before the commit, so nothing is less durable.
"""

from __future__ import annotations

import threading
from collections.abc import Callable
from concurrent.futures import Future

from .._types import Write

Send = Callable[[tuple[str, ...], list[Write]], object]

WAIT = 0.002  # seconds
_MAX_SHARED = 1 << 16  # characters; a larger write gains little
_MAX_WAITING = 50


class SharedCommits:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._waiting: dict[tuple[str, ...], dict[Future[None], Write]] = {}

    def soon(self, space: tuple[str, ...], write: Write, send: Send) -> None:
        """Commit with the space's next `now`, or alone if none comes."""
        # LangGraph never saves from the main thread, and whoever does cannot also be making the checkpoint.
        if len(write["text"]) > _MAX_SHARED or threading.current_thread() is threading.main_thread():
            return self.now(space, write, send)
        committed: Future[None] = Future()
        with self._lock:
            waiting = self._waiting.setdefault(space, {})
            waiting[committed] = write
            crowded = len(waiting) >= _MAX_WAITING
        try:
            return committed.result(0 if crowded else WAIT)
        except TimeoutError:
            pass
        with self._lock:
            taken = self._waiting.pop(space) if self._waiting.get(space) is waiting else {}
        if taken:
            _commit(space, taken, send)
        committed.result()

    def now(self, space: tuple[str, ...], write: Write, send: Send) -> None:
        committed: Future[None] = Future()
        with self._lock:
            taken = self._waiting.pop(space, {})
        _commit(space, taken | {committed: write}, send)


def _commit(space: tuple[str, ...], taken: dict[Future[None], Write], send: Send) -> None:
    try:
        send(space, list(taken.values()))
    except BaseException as error:
        for committed in taken:
            committed.set_exception(error)
        raise
    for committed in taken:
        committed.set_result(None)
