"""One call's way to the server and back: encoding, outcomes and when to try again. No I/O."""

from __future__ import annotations

import dataclasses
import json
import os
import random
from collections.abc import Mapping
from contextvars import ContextVar
from datetime import date, time
from enum import Enum
from typing import Any, Generic, TypeVar
from urllib.parse import urlsplit
from uuid import UUID

from ._calls import Call
from ._errors import InvalidError, MemvouchError, OutcomeUnknownError, UnavailableError, refusal

T = TypeVar("T")

# The sessions whose `with` blocks this code runs in, outermost first, each with its store's URL.
open_sessions: ContextVar[tuple[tuple[str, str], ...]] = ContextVar("memvouch_sessions", default=())


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, UUID):
        return str(value)
    if isinstance(value, Enum):
        return value.value
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    if hasattr(value, "tolist"):  # NumPy's arrays and numbers
        return value.tolist()
    raise TypeError(f"{type(value).__name__} has no JSON form")


_encoder = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_plain)


def encode(value: Any) -> bytes:
    try:
        return _encoder.encode(value).encode()
    except (TypeError, ValueError) as error:
        raise InvalidError(f"the value cannot be JSON ({error}); use strings, numbers, lists and dicts") from error


class Target:
    """Where calls go, as whom, and how long they may take."""

    def __init__(self, url: str | None, token: str | None, timeout: float, retries: int) -> None:
        self.url = (url or os.environ.get("MEMVOUCH_URL", "")).strip().rstrip("/")
        self.token = (token or os.environ.get("MEMVOUCH_TOKEN", "")).strip()
        self.timeout, self.retries = timeout, retries
        if not self.url:
            raise InvalidError("there is no server to call; give url=, set MEMVOUCH_URL, or use memvouch.local()")
        if urlsplit(self.url).scheme not in ("http", "https") or not urlsplit(self.url).hostname:
            raise InvalidError(f"{self.url!r} is not an HTTP address; write it like http://127.0.0.1:7411")
        if not (self.token and self.token.isascii() and self.token.isprintable()):
            raise InvalidError(
                "the token is missing or malformed; give token= or set MEMVOUCH_TOKEN, "
                "with one from `memvouch principal add NAME --role ingest`"
            )
        address = urlsplit(self.url)
        self.is_local = address.scheme == "http" and address.hostname in ("localhost", "127.0.0.1", "::1")
        self.headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}

    def open_session(self) -> str | None:
        return next((name for url, name in reversed(open_sessions.get()) if url == self.url), None)


class Exchange(Generic[T]):
    """The attempts at one call. Each sends the same bytes, and so the same idempotency key."""

    def __init__(self, target: Target, call: Call[T], session: str | None) -> None:
        self.target, self.call = target, call
        self.method = "GET" if call.body is None else "POST"
        self.content = b""
        if call.body is not None:
            self.content = encode({**call.body, "session": session} if session and call.joins_session else call.body)
        self.failures = 0
        self.in_doubt = False

    def read(self, status: int, content: bytes) -> T:
        """Return the answer. UnavailableError and OutcomeUnknownError are for `pause` to judge."""
        try:
            reply = json.loads(content)
            if status < 300:
                return self.call.parse(reply)
            error = refusal(reply)
        except (ValueError, KeyError, TypeError):
            # Something else answered, such as a proxy. Its 404 must not look like a missing memory.
            detail = f"{self.target.url} answered HTTP {status}, and not as memvouch does; check the address"
            if status in (429, 503):
                raise UnavailableError(detail) from None
            raise (MemvouchError if 300 <= status < 500 else OutcomeUnknownError)(detail) from None
        raise error

    def broken(self, error: Exception, *, sent: bool) -> MemvouchError:
        detail = f"{self.target.url} did not answer ({error or type(error).__name__}); check that `memvouch serve` runs"
        failure = OutcomeUnknownError(detail) if sent else UnavailableError(detail)
        failure.__cause__ = error
        return failure

    def pause(self, failure: MemvouchError) -> float:
        """Return the seconds to wait before the next attempt, or raise if there is to be none."""
        self.failures += 1
        self.in_doubt |= isinstance(failure, OutcomeUnknownError) and self.call.effect != "read"
        if self.failures <= self.target.retries and not (self.in_doubt and self.call.effect == "once"):
            return min(0.1 * 3.0 ** (self.failures - 1), 2) * random.uniform(0.75, 1.25)
        if not self.in_doubt:
            raise UnavailableError(str(failure)) from failure.__cause__
        key = (self.call.body or {}).get("idempotency_key")
        raise OutcomeUnknownError(f"the change may have been made: {failure}", key) from failure.__cause__
