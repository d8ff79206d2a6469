"""Copied into Wine's Python, to make up for two faults of Wine 8."""

from concurrent.futures.process import _ThreadWakeup

import psutil


def wakeup(self):
    """It never delivers the empty message that wakes a process pool."""
    if not self._closed:
        self._writer.send_bytes(b"!")


def cpu_times(self):
    """Asked for any process's times, it gives the asker's. Those of threads are right."""
    threads = self.threads()
    return sum(t.user_time for t in threads), sum(t.system_time for t in threads), 0.0, 0.0


_ThreadWakeup.wakeup = wakeup
psutil.Process.cpu_times = cpu_times
