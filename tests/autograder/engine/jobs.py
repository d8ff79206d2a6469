"""For test_pools.py. Each worker imports this, so it is kept light."""

import os
import time
from multiprocessing.connection import Connection

from autograder.errors import KitError


def nap(master, seconds):
    time.sleep(seconds)
    return os.getpid()


def order_of_a_set(master, _):
    return list(set("abcdefghij"))


def die(master, job):
    os._exit(1)


def die_halfway_through_the_result(master, job):
    def send_half(pipe, data, send=Connection._send):
        send(pipe, data[: len(data) // 2])
        os._exit(1)

    Connection._send = send_half
    return bytes(10_000)


def refuse(master, words):
    raise KitError(words)
