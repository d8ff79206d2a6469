"""Copied into Wine's Python, to make up for a fault of Wine 8."""

import psutil


def cpu_times(self):
    """Asked for any process's times, it gives the asker's. Those of threads are right."""
    threads = self.threads()
    return sum(t.user_time for t in threads), sum(t.system_time for t in threads), 0.0, 0.0


psutil.Process.cpu_times = cpu_times
