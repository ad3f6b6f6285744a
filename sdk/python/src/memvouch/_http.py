"""The ways to send a call."""

from __future__ import annotations

import asyncio
import time
from typing import Any, TypeVar

import httpx

from ._errors import MemvouchError, OutcomeUnknownError, UnavailableError
from ._wire import Exchange, Target

T = TypeVar("T")

_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError)


def _settings(target: Target) -> dict[str, Any]:
    settings: dict[str, Any] = {"headers": target.headers, "timeout": target.timeout}
    if target.is_local:
        # A proxy from the environment must not get this machine's token, and loading certificates is slow.
        settings |= {"trust_env": False, "verify": False}
    return settings


class Sender:
    def __init__(self, target: Target) -> None:
        self.target = target
        self.http = httpx.Client(**_settings(target))

    def run(self, exchange: Exchange[T]) -> T:
        while True:
            try:
                return exchange.read(*self.send(exchange))
            except (UnavailableError, OutcomeUnknownError) as failure:
                time.sleep(exchange.pause(failure))

    def send(self, exchange: Exchange[Any]) -> tuple[int, bytes]:
        try:
            reply = self.http.request(exchange.method, self.target.url + exchange.call.path, content=exchange.content)
        except httpx.RequestError as error:
            raise _broken(exchange, error) from error
        return reply.status_code, reply.content

    def close(self) -> None:
        self.http.close()


class AsyncSender:
    def __init__(self, target: Target) -> None:
        self.target = target
        self.http = httpx.AsyncClient(**_settings(target))

    async def run(self, exchange: Exchange[T]) -> T:
        while True:
            try:
                return exchange.read(*await self.send(exchange))
            except (UnavailableError, OutcomeUnknownError) as failure:
                await asyncio.sleep(exchange.pause(failure))

    async def send(self, exchange: Exchange[Any]) -> tuple[int, bytes]:
        url = self.target.url + exchange.call.path
        try:
            reply = await self.http.request(exchange.method, url, content=exchange.content)
        except httpx.RequestError as error:
            raise _broken(exchange, error) from error
        return reply.status_code, reply.content


def _broken(exchange: Exchange[Any], error: httpx.RequestError) -> MemvouchError:
    return exchange.broken(error, sent=not isinstance(error, _NEVER_SENT))
