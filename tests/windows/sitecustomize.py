"""Copied into Wine's Python. Wine 8 never delivers the empty message that wakes a process pool."""

from concurrent.futures.process import _ThreadWakeup


def wakeup(self):
    if not self._closed:
        self._writer.send_bytes(b"!")


_ThreadWakeup.wakeup = wakeup
