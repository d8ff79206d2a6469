"""A warm process that forks one child for each submission.

It never sees a solution, a hidden check or any student's work, so no child inherits one.
"""

import gc
import importlib
import json
import os
import pickle
import posix
import shutil
import signal
import socket
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from autograder.checks.channel import Channel


def main() -> None:
    control = socket.socket(fileno=int(sys.argv[1]))
    root = Path(sys.argv[2])
    try:
        plan = json.loads(Channel(control).receive())
        shell, confinement = _warm_up(root, plan)
        control.send(b"!")
        while descriptors := socket.recv_fds(control, 1, 1)[1]:
            child = os.fork()
            if child == 0:
                try:
                    control.close()
                    _serve(Channel(socket.socket(fileno=descriptors[0])), root, shell, confinement)
                finally:
                    posix._exit(0)
            os.close(descriptors[0])
            try:
                control.recv(1)  # the word to end it, or the grader's death
            finally:
                for kill in (os.kill, os.killpg):
                    with suppress(ProcessLookupError, PermissionError):
                        kill(child, signal.SIGKILL)
                os.waitpid(child, 0)
            control.send(b"!")
    except ConnectionError:
        pass
    finally:
        os.chdir("/")
        shutil.rmtree(root, ignore_errors=True)


def _warm_up(root: Path, plan: dict[str, Any]) -> tuple[Any, Any]:
    # From here on, `gamelib` means the students' part of it.
    for name in [name for name in sys.modules if name.partition(".")[0] == "gamelib"]:
        if name not in ("gamelib", "gamelib.guard"):
            del sys.modules[name]
    sys.modules["gamelib"].__path__[:] = [str(root / "kit" / "gamelib")]

    from autograder.checks import supervisor, target  # noqa: F401

    from .confinement import Confinement
    from .shell import make_shell, outputs

    sys.modules["autograder"].__path__[:] = [str(root / "kit" / "autograder")]
    shell = make_shell()
    for module in plan["imports"]:
        with suppress(Exception):
            importlib.import_module(module)
    for practice in ("def f(x): return [x]\nf(1)", "1 / 0", "def :"):  # these load lazily
        shell.run_cell(practice)
    shell.reset(new_session=False)
    outputs.take()
    secrets = [Path(secret) for secret in plan["secrets"]]
    confinement = None
    if plan["confine"]:
        confinement = Confinement(root / "scratch", root / "kit", secrets, plan["memory_mb"])
    gc.collect()
    gc.freeze()  # or each child's collector would copy every page
    return shell, confinement


def _serve(channel: Channel, root: Path, shell: Any, confinement: Any) -> None:
    from autograder.checks.supervisor import Supervisor
    from autograder.checks.target import Target

    from .outputs import MOST_TEXT
    from .shell import outputs

    def send(message: object) -> None:
        if os.getpid() != me:  # a copy that the student's code forked
            posix._exit(0)
        channel.send(json.dumps(message).encode())

    me, scratch = os.getpid(), str(root / "scratch")
    os.setsid()
    os.chdir(scratch)
    os.environ.update(HOME=scratch, TMPDIR=scratch)
    tempfile.tempdir = None
    sys.path.insert(sys.path.index(os.path.dirname(os.__file__)) + 2, scratch)  # as in a kernel
    raw = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115  (for writes to descriptors 1 and 2)
    os.dup2(raw.fileno(), 1)
    os.dup2(raw.fileno(), 2)
    send({"pid": me, "protections": confinement.enter() if confinement else {}})
    supervisor, target = Supervisor(shell), Target(shell.user_ns)
    supervisor.announce = lambda *where: send({"at": where})
    while True:
        message = channel.receive()
        if message[:1] == b"H":
            send(target.serve(message[1:]))
            continue
        source, *settings = pickle.loads(message[1:])
        supervisor.prepare(*settings)
        raw.seek(0)
        raw.truncate()
        shell.run_cell(source, store_history=True)
        raw.seek(0)
        outputs.stream("stdout", raw.read(MOST_TEXT).decode(errors="replace"))
        send({"outputs": outputs.take(), **supervisor.report()})


if __name__ == "__main__":
    main()
