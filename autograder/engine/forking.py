"""The fast engine: each submission runs in a confined fork of a warm process."""

import ast
import json
import os
import pickle
import site
import socket
import subprocess
import sys
from collections.abc import Collection
from pathlib import Path
from typing import Any

from autograder.checks.channel import Channel
from autograder.submissions.cells import parse

from .job import Master, package_folders
from .session import HUNG, POLL, Died, Ran, Watch, ask, ran, receive, send

MOST_STATEMENTS = 20_000  # in one cell


class ForkEngine:
    def __init__(self, master: Master, root: Path) -> None:
        self._control, theirs = socket.socketpair()
        home = root / "home"
        home.mkdir()
        with theirs, open(root / "zygote.log", "wb") as log:
            self._zygote = subprocess.Popen(
                [sys.executable, "-PB", "-m", f"{__package__}.zygote", str(theirs.fileno()), root],
                pass_fds=[theirs.fileno()],
                cwd=home,
                env=_clean_environment(home),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,  # Ctrl-C is for the grader, which then tidies up
            )
        settings = master.settings
        checkouts = [f.parent for f in package_folders() if (f.parent / "pyproject.toml").exists()]
        plan = {
            "imports": _imports(master),
            "secrets": [*settings.secrets, *map(str, [Path.home(), root, *checkouts])],
            "confine": settings.confine,
            "memory_mb": settings.memory_mb,
        }
        Channel(self._control).send(json.dumps(plan).encode())
        self._ready = False

    def start(self, kernelspec: dict[str, Any]) -> "ForkSession":
        self._ready = self._ready or self._hear_back()
        ours, theirs = socket.socketpair()
        with theirs:
            socket.send_fds(self._control, [b"F"], [theirs.fileno()])
        return ForkSession(self, Channel(ours))

    def end_child(self) -> None:
        self._control.send(b"E")
        self._hear_back()

    def _hear_back(self) -> bool:
        if not self._control.recv(1):
            raise RuntimeError("the process that forks submissions has ended")
        return True

    def close(self) -> None:
        self._control.close()
        self._zygote.wait()


class ForkSession:
    def __init__(self, engine: ForkEngine, channel: Channel) -> None:
        self._engine, self._channel = engine, channel
        hello = json.loads(channel.receive())  # sent before any student code has run
        self._pid: int = hello["pid"]
        self.protections: dict[str, bool] = hello["protections"]
        channel.connection.settimeout(POLL)

    def run_cell(self, source: str, seconds: float, test: bool, skip: Collection[int]) -> Ran:
        send(self._channel, b"C" + pickle.dumps((source, seconds, test, skip)))
        statement = line = 0
        try:
            for _ in range(MOST_STATEMENTS):
                match receive(self._channel, Watch(self._pid, seconds, seconds).look):
                    case {"at": [int(number), int(where)]}:
                        statement, line = number, where
                    case message:
                        return ran(message.get("outputs"), message)
            raise Died(HUNG)
        except Died as death:
            death.statement, death.line = statement, line
            raise

    def serve(self, request: bytes, seconds: float) -> dict[str, Any]:
        return ask(self._channel, self._pid, b"H" + request, seconds)

    def close(self) -> None:
        self._channel.connection.close()
        self._engine.end_child()


def _clean_environment(home: Path) -> dict[str, str]:
    """None of the instructor's variables, bar those that Python needs in order to start."""
    needed = (
        "PYTHONHOME",
        "PYTHONPATH",
        "LD_LIBRARY_PATH",
        "OPENBLAS_CORETYPE",
        "OPENBLAS_L2_SIZE",
    )
    threads = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
    return {
        **{name: os.environ[name] for name in needed if name in os.environ},
        **dict.fromkeys(threads, "1"),
        **dict.fromkeys(("HOME", "IPYTHONDIR"), str(home)),
        "PYTHONUSERBASE": site.getuserbase(),
        "PATH": os.pathsep.join([os.path.dirname(sys.executable), os.defpath]),
        "LANG": "C.UTF-8",
        "PYTHONHASHSEED": "0",
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        "NBGRADER_EXECUTION": "autograde",
    }


def _imports(master: Master) -> list[str]:
    """The modules that every submission will import, so that the zygote can do it once."""
    modules = [name[:-3].replace("/", ".") for name in master.kit if name.startswith("gamelib/")]
    for notebook in master.released.values():
        for cell in notebook["cells"]:
            tree = parse(cell["source"]) if cell["cell_type"] == "code" else None
            for node in ast.walk(tree) if tree else ():
                if isinstance(node, ast.Import):
                    modules += [alias.name for alias in node.names]
                elif isinstance(node, ast.ImportFrom) and node.module:
                    modules.append(node.module)
    local = {name.partition("/")[0].removesuffix(".py") for name in master.data}
    return [m for m in dict.fromkeys(modules) if m.partition(".")[0] not in local and "__" not in m]
