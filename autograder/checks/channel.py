"""Whole messages over a socket."""

import secrets
import socket

MOST_BYTES = 8_000_000


class Channel:
    def __init__(self, connection: socket.socket) -> None:
        self.connection = connection
        self._buffer = bytearray()

    def send(self, message: bytes) -> None:
        self.connection.sendall(len(message).to_bytes(4) + message)

    def receive(self) -> bytes:
        """The next message. After a time-out, call again: nothing is lost."""
        while len(self._buffer) < (end := 4 + int.from_bytes(self._buffer[:4].ljust(4, b"\0"))):
            if end > MOST_BYTES:
                raise ConnectionError("the message is too long")
            if not (more := self.connection.recv(65536)):
                raise ConnectionError("the other end has gone")
            self._buffer += more
        message = bytes(self._buffer[4:end])
        del self._buffer[:end]
        return message


class Door:
    """A loopback port that lets in one caller who knows the `address`."""

    def __init__(self) -> None:
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._password = secrets.token_hex(16)
        self.address = f"{self._listener.getsockname()[1]} {self._password}"

    def wait(self, seconds: float = 60) -> Channel:
        with self._listener:
            self._listener.settimeout(seconds)
            channel = _without_delay(self._listener.accept()[0])
        channel.connection.settimeout(seconds)
        if channel.receive() != self._password.encode():
            raise ConnectionError("an unknown caller connected")
        channel.connection.settimeout(None)
        return channel


def knock(address: str) -> Channel:
    port, password = address.split()
    channel = _without_delay(socket.create_connection(("127.0.0.1", int(port))))
    channel.send(password.encode())
    return channel


def _without_delay(connection: socket.socket) -> Channel:
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return Channel(connection)
