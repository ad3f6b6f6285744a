"""What the adapters share."""

from __future__ import annotations

import asyncio
import contextvars
import functools
import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from typing import ParamSpec, TypeVar

from ._client import Client
from ._errors import InvalidError, QuarantinedError, WithheldError
from ._types import Memory

P = ParamSpec("P")
T = TypeVar("T")

OnQuarantine = Callable[[Memory], object]
OnWithheld = Callable[[WithheldError], object]

logger = logging.getLogger("memvouch")

NOT_THE_PRESET = (
    "Under the `adapter` preset content checks only observe, bursts pass, and an application may replace its own keys. "
    "If this store has another policy, make it with `memvouch init --preset adapter`, "
    "or have an operator run `memvouch policy apply` on a file that says `preset: adapter`."
)
_LIFTED_BY_THE_PRESET = ("lower_trust", "reserved_metadata", "write_burst")

# Not the loop's own pool, which an embedder that these threads wait for may need.
_threads = ThreadPoolExecutor(64, "memvouch")


def connect(url: str | None, token: str | None, client: Client | None) -> Client:
    if client and (url or token):
        raise InvalidError("an adapter takes a client, or a url and a token; give only one of the two")
    return client or Client(url, token)


async def in_thread(function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Let an adapter have one implementation, which works from any event loop."""
    call = functools.partial(contextvars.copy_context().run, function, *args, **kwargs)
    return await asyncio.get_running_loop().run_in_executor(_threads, call)


def segment(name: str) -> str:
    """Make any id fit one segment of a space."""
    raw = name.encode()
    return name if 0 < len(raw) <= 512 and not name.startswith("sha256:") else f"sha256:{sha256(raw).hexdigest()}"


def explain(error: QuarantinedError | WithheldError) -> None:
    """Add to the message that the policy is the cause, where the `adapter` preset would have let the call through."""
    reasons = error.reasons if isinstance(error, WithheldError) else [r for m in error.memories for r in m.reasons]
    if any(not r.observed and (r.check or r.code in _LIFTED_BY_THE_PRESET) for r in reasons):
        error.args = (f"{error}. {NOT_THE_PRESET}",)


def report_quarantine(error: QuarantinedError, callback: OnQuarantine | None) -> None:
    if callback is None:
        explain(error)
        raise error
    for memory in error.memories:
        callback(memory)


def withheld(count: int, where: str) -> WithheldError:
    return WithheldError(f"{count} withheld from {where}; see `memvouch review list`")


def report_withheld(count: int, where: str, callback: OnWithheld | None) -> None:
    """Tell of memories that a list leaves out."""
    if count:
        (callback or logger.warning)(withheld(count, where))


def everything(first: Callable[[int], Sequence[T]]) -> Sequence[T]:
    """Raise a limit until the answer falls short of it. Offsets would skip rows where a store's order has ties."""
    limit = 1000
    while len(found := first(limit)) >= limit:
        limit *= 4
    return found
