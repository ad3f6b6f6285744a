"""A sender for a server on this machine, where httpx would cost more than the commit that it asks for."""

from __future__ import annotations

import re
import socket
import time
import weakref
from collections import deque
from typing import Any
from urllib.parse import quote, urlsplit

from ._http import Sender
from ._wire import Exchange, Target

_MAX_IDLE = 5  # seconds, which is well before a server closes a connection
_MAX_HEAD = 1 << 16
_STATUS = re.compile(rb"http/1\.\d (\d{3})")
_LENGTH = re.compile(rb"\r\ncontent-length: *(\d+)")
_WANTS_NEWER_HTTP = (426, 505)


class DirectSender(Sender):
    """Speaks HTTP/1.0 with keep-alive, in which a reply is never chunked: it has a length or ends the connection."""

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        url = urlsplit(target.url)
        self._address, self._base = (url.hostname, url.port or 80), quote(url.path, "/%")
        headers = target.headers | {"Host": url.netloc, "Connection": "keep-alive"}
        self._headers = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        self._idle: deque[tuple[socket.socket, float]] = deque()
        weakref.finalize(self, _close_all, self._idle)

    def send(self, exchange: Exchange[Any]) -> tuple[int, bytes]:
        line = f"{exchange.method} {self._base}{exchange.call.path} HTTP/1.0"
        head = f"{line}\r\n{self._headers}Content-Length: {len(exchange.content)}\r\n\r\n"
        try:
            connection = self._connection()
        except OSError as error:
            raise exchange.broken(error, sent=False) from error
        reusable = False
        try:
            connection.sendall(head.encode() + exchange.content)
            status, content, reusable = _receive(connection)
        except OSError as error:
            raise exchange.broken(error, sent=True) from error
        finally:
            if reusable:
                self._idle.append((connection, time.monotonic()))
            else:
                connection.close()
        return super().send(exchange) if status in _WANTS_NEWER_HTTP else (status, content)

    def close(self) -> None:
        super().close()
        _close_all(self._idle)

    def _connection(self) -> socket.socket:
        while True:
            try:
                connection, since = self._idle.pop()
            except IndexError:
                connection = socket.create_connection(self._address, self.target.timeout)
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                return connection
            if time.monotonic() - since < _MAX_IDLE:
                return connection
            connection.close()


def _close_all(idle: deque[tuple[socket.socket, float]]) -> None:
    while idle:
        idle.pop()[0].close()


def _receive(connection: socket.socket) -> tuple[int, bytes, bool]:
    data = b""
    while (end := data.find(b"\r\n\r\n")) < 0:
        more = connection.recv(1 << 16)
        if not more or len(data) > _MAX_HEAD:
            raise ConnectionError("the connection ended without a reply")
        data += more
    head, content = data[:end].lower(), bytearray(data[end + 4 :])
    status, length = _STATUS.match(head), _LENGTH.search(head)
    if not status:
        raise ConnectionError("the reply is not HTTP")
    while (not length or len(content) < int(length[1])) and (more := connection.recv(1 << 18)):
        content += more
    if length and len(content) != int(length[1]):
        raise ConnectionError("the reply was cut short")
    return int(status[1]), bytes(content), bool(length) and b"\r\nconnection: keep-alive" in head
