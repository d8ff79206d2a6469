"""Notice that a process which a notebook started was killed, and not by the notebook.

Only whoever waits for a process learns how it ended. That may be a thread or a fork, and the
notebook may then hang for good, so each fact is left as the name of an empty file.
"""

import os
import re
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from autograder.checks.calls import audit

if sys.platform != "win32":  # here, so that the zygote imports it for every session
    from multiprocessing import popen_forkserver

_SIGKILL = 9
_MAY_KILL = frozenset({"os.kill", "os.killpg", "os.system", "subprocess.Popen"})
_KILLED, _OWN = ".killed-", ".own-kill-"  # each is followed by a process's id
_UNKNOWN = 0  # the id of the shell that os.system starts


class Kills(NamedTuple):
    """What is known once a session has ended."""

    itself: bool  # its process ended by a kill, even ours
    child: bool  # one that it started was killed, by neither it nor us


def is_a_kill(exit_code: int | None) -> bool:
    return exit_code in (-_SIGKILL, 128 + _SIGKILL)  # the second is how a shell passes it on


def noted_kills(folder: Path) -> set[int]:
    return _noted(folder, _KILLED)


def own_kills(folder: Path) -> set[int]:
    return _noted(folder, _OWN)


def _noted(folder: Path, fact: str) -> set[int]:
    try:
        names = os.listdir(folder)
    except OSError:
        return set()
    notes = (re.fullmatch(rf"{fact}([0-9]+)", name) for name in names)
    return {int(note[1]) for note in notes if note}


def note_kills(folder: str) -> None:
    """From now on, in this process and its forks."""
    if sys.platform == "win32":  # where a kill looks like any other end
        return

    def note(fact: str, pid: int) -> None:
        with suppress(OSError):
            os.close(os.open(f"{folder}/{fact}{pid}", os.O_CREAT | os.O_WRONLY, 0o600))

    def ended(pid: int, exit_code: int | None) -> None:
        if is_a_kill(exit_code):
            note(_KILLED, pid)

    def waited(pid: int, status: int, *usage: object) -> None:
        if os.WIFSIGNALED(status) or os.WIFEXITED(status):
            ended(pid, os.waitstatus_to_exitcode(status))

    def hear(event: str, arguments: tuple[Any, ...]) -> None:
        for pid in _victims(event, arguments):
            if not _has_ended(pid):  # tidying up after a kill does not make it the notebook's
                note(_OWN, pid)

    audit.on(_MAY_KILL, hear)
    for name in ("wait", "waitpid", "wait3", "wait4"):
        _follow_in_os(name, lambda result, _: waited(*result))
    _follow_in_os("system", lambda status, _: waited(_UNKNOWN, status))
    # The first keeps its own hold on waitpid, and the second has another process wait for it.
    for kind in (subprocess.Popen, popen_forkserver.Popen):
        _follow(kind, "poll", lambda exit_code, arguments: ended(arguments[0].pid, exit_code))


def _follow(owner: object, name: str, then: Callable[[Any, tuple[Any, ...]], None]) -> None:
    """After each call of this function, give `then` its result and its arguments."""
    function = getattr(owner, name)

    @wraps(function)
    def followed(*arguments: Any, **keywords: Any) -> Any:
        result = function(*arguments, **keywords)
        then(result, arguments)
        return result

    setattr(owner, name, followed)


def _follow_in_os(name: str, then: Callable[[Any, tuple[Any, ...]], None]) -> None:
    _follow(os, name, then)
    setattr(import_module("posix"), name, getattr(os, name))  # where pickle looks for it


def _victims(event: str, arguments: tuple[Any, ...]) -> list[int]:
    """The processes that the notebook is about to kill."""
    if event in ("os.system", "subprocess.Popen"):
        named = re.search(r"\bkill\b.*-(?:9|(?:SIG)?KILL)\b(.*)", str(arguments[:2]))
        return [int(pid) for pid in re.findall(r"\b[1-9][0-9]{0,6}\b", named[1])] if named else []
    target, signal = arguments
    if signal != _SIGKILL:
        return []
    return [target] if event == "os.kill" and target > 0 else _group(abs(target))


def _group(leader: int) -> list[int]:
    members = [leader] if leader else []
    with suppress(OSError):  # not every system has a /proc to read
        for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
            with suppress(OSError):
                if os.getpgid(pid) == leader:
                    members.append(pid)
    return members


def _has_ended(child: int) -> bool:
    """Without waiting for it, which is the notebook's to do."""
    if sys.platform != "linux":
        return False
    try:
        return os.waitid(os.P_PID, child, os.WEXITED | os.WNOHANG | os.WNOWAIT) is not None
    except OSError:
        return False
