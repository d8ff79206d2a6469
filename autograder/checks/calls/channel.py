"""How a message travels: as JSON on a socket. Its fields are checked by type on arrival."""

import json
import operator
import secrets
import socket
from collections.abc import Callable
from enum import EnumMeta
from types import UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

from .protocol import Failure, Findings, Message

MOST_BYTES = 100_000_000
_to_json = json.JSONEncoder(check_circular=False, separators=(",", ":")).encode
_from_json = json.JSONDecoder().raw_decode


def _reader(hint: Any) -> Callable[[Any], Any]:
    """A function that makes JSON into this type, or raises."""
    if hint is Any:
        return lambda value: value
    if isinstance(hint, EnumMeta):
        return {member.value: member for member in hint}.__getitem__  # type: ignore[var-annotated]
    if hint is str:
        return str.__str__
    if get_origin(hint) in (UnionType, Union):
        present = _reader(get_args(hint)[0])
        return lambda value: None if value is None else present(value)
    if hint in (list[Any], dict[str, Any]):
        return get_origin(hint).copy  # type: ignore[no-any-return]
    if get_origin(hint):
        item = _reader(get_args(hint)[-1])
        if get_origin(hint) is list:
            return lambda value: list(map(item, list.copy(value)))
        return lambda value: {key: item(each) for key, each in dict.items(value)}
    if issubclass(hint, tuple):
        parts = [_reader(part) for part in get_type_hints(hint).values()]

        def record(fields: Any) -> Any:
            if len(fields) != len(parts):
                raise TypeError(f"{hint.__name__} was expected")
            return tuple.__new__(hint, map(operator.call, parts, fields))

        return record

    def exactly(value: Any) -> Any:
        if type(value) is hint or (hint is float and type(value) is int):
            return value
        raise TypeError(f"{hint.__name__} was expected")

    return exactly


_READERS = {kind.__name__: _reader(kind) for kind in get_args(Message)}
read_findings, read_failure = _reader(Findings), _reader(Failure)


class Channel:
    """Whole messages over a socket."""

    def __init__(self, connection: socket.socket) -> None:
        self.connection = connection
        self._buffer = bytearray()

    @staticmethod
    def pack(message: Message) -> bytes:
        data = _to_json((type(message).__name__, message)).encode()
        return len(data).to_bytes(4) + data

    def send(self, message: Message) -> None:
        self.connection.sendall(self.pack(message))

    def receive(self) -> Message:
        """The next message. After a time-out, call again: nothing is lost."""
        self._wait_for(4)
        self._wait_for(end := 4 + int.from_bytes(self._buffer[:4]))
        data = self._buffer[4:end]
        del self._buffer[:end]
        try:
            (kind, fields), _ = _from_json(data.decode())
            message: Message = _READERS[kind](fields)
        except (ValueError, TypeError, KeyError, RecursionError):
            raise ConnectionError("that was no message") from None
        return message

    def _wait_for(self, size: int) -> None:
        if size > MOST_BYTES:
            raise ConnectionError("the message is too long")
        while len(self._buffer) < size:
            if not (more := self.connection.recv(65536)):
                raise ConnectionError("the other end has gone")
            self._buffer += more


class Door:
    """A loopback port that lets in one caller who knows the `address`."""

    def __init__(self) -> None:
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._password = secrets.token_hex(16)
        self.address = f"{self._listener.getsockname()[1]} {self._password}"

    def wait(self, seconds: float = 60) -> Channel:
        with self._listener:
            self._listener.settimeout(seconds)
            connection = self._listener.accept()[0]
        connection.settimeout(seconds)
        if connection.recv(len(self._password)) != self._password.encode():
            raise ConnectionError("an unknown caller connected")
        connection.settimeout(None)
        return _without_delay(connection)


def knock(address: str) -> Channel:
    port, password = address.split()
    channel = _without_delay(socket.create_connection(("127.0.0.1", int(port))))
    channel.connection.sendall(password.encode())
    return channel


def _without_delay(connection: socket.socket) -> Channel:
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return Channel(connection)
