"""A warm process that forks one child for each run of a notebook, and confines it.

It never sees a solution, a hidden check or any student's work, so no child inherits one.
"""

import gc
import getpass
import importlib
import multiprocessing.process
import os
import posix
import shutil
import signal
import socket
import sys
import tempfile
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from autograder.checks.calls.chance import seed_everything
from autograder.checks.calls.channel import Channel
from autograder.checks.calls.protocol import Hello, Launch, Plan

from .confinement import Confinement, user_for
from .folders import Folders
from .kills import Kills, is_a_kill, noted_kills, own_kills
from .namespaces import libc, run_isolated
from .session import KERNELS_SOCKET

_PR_SET_CHILD_SUBREAPER = 36


class Zygote:
    def __init__(self, control: socket.socket, root: Path) -> None:
        plan = Channel(control).receive()
        assert isinstance(plan, Plan)
        self._control, self._plan, self._folders = control, plan, Folders(root, plan.work)
        self._processes = os.open("/proc", os.O_PATH)  # as the grader sees them
        self._confinement: Any = None
        self._user = os.getuid()

    def run(self) -> None:
        if self._plan.confine:
            self._user, folders = user_for(os.getpid()), self._folders
            if run_isolated(self._serve, folders.writable, folders.shared_memory, self._accounts()):
                return
        self._serve()

    def _accounts(self) -> Path:
        """An /etc/passwd that knows the user as whom student code runs."""
        path, user, home = self._folders.root / "passwd", self._user, self._folders.home
        ours = f"{getpass.getuser()}:x:{user}:{user}::{home}:/bin/sh\n"
        path.write_bytes(os.fsencode(ours) + Path("/etc/passwd").read_bytes())
        path.chmod(0o644)
        return path

    def _serve(self) -> int:
        try:
            libc.prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            self._warm_up()
            self._control.send(b"!")
            while descriptors := socket.recv_fds(self._control, 1, 1)[1]:
                if not (child := os.fork()):
                    self._be_the_child(Channel(socket.socket(fileno=descriptors[0])))
                os.close(descriptors[0])
                try:
                    self._control.recv(1)  # the word to end it, or the grader's death
                finally:
                    kills = _end_all(child, self._folders.temporary)
                self._control.send(bytes(kills))
        except ConnectionError:
            pass
        except Exception:
            traceback.print_exc(file=sys.__stderr__)
        return 0

    def _warm_up(self) -> None:
        gc.disable()
        # From here on, `gamelib` and `autograder` mean the students' part of them.
        for name in [name for name in sys.modules if name.partition(".")[0] == "gamelib"]:
            if name not in ("gamelib", "gamelib.guard", "gamelib.timelimit"):
                del sys.modules[name]
        sys.modules["gamelib"].__path__[:] = [str(self._folders.kit / "gamelib")]
        from . import agent, fast_kernel

        sys.modules["autograder"].__path__[:] = [str(self._folders.kit / "autograder")]
        self._agent, self._fast_kernel, self._kernel = agent, fast_kernel, fast_kernel.make_kernel()
        seed_everything()  # a package may make a generator of its own as it is imported
        for module in self._plan.imports:
            with suppress(Exception):
                importlib.import_module(module)
        gc.freeze()  # or IPython's reset, and then we, would sweep all that has been imported
        fast_kernel.practise(self._kernel)
        if self._plan.confine:
            isolated = os.getpid() == 1
            self._confinement = Confinement(self._plan, self._folders, self._user, isolated)
        gc.collect()
        gc.set_threshold(20_000)
        gc.enable()
        gc.freeze()  # or each child's collector would copy every page

    def _be_the_child(self, channel: Channel) -> None:
        exit_now = posix._exit
        try:
            self._control.close()
            pid = int(os.readlink("self", dir_fd=self._processes))
            os.close(self._processes)
            os.setsid()
            os.chdir(self._folders.work)
            signal.signal(signal.SIGINT, signal.default_int_handler)
            channel.send(Hello(pid, self._confinement.enter() if self._confinement else {}))
            match channel.receive():
                case Launch([program, *_] as command, environment):
                    os.dup2(channel.connection.fileno(), KERNELS_SOCKET)
                    os.execvpe(program, command, os.environ | environment)
            tempfile.tempdir = None
            vars(multiprocessing.process)["ORIGINAL_DIR"] = os.getcwd()  # where workers import from
            packages = next(n for n, path in enumerate(sys.path) if path.endswith("-packages"))
            sys.path[packages:packages] = ["", str(self._folders.kit)]  # where a kernel looks
            plan = self._plan
            agent = self._agent.Agent(self._kernel.shell, channel, plan.confine, plan.has_suites)
            agent.outputs = self._fast_kernel.outputs.take
            self._fast_kernel.run_cells(self._kernel, lambda: agent.listen().source)
        except Exception:
            traceback.print_exc(file=sys.__stderr__)
        finally:
            exit_now(0)


def _end_all(child: int, notes: Path) -> Kills:
    """Orphans come here, so none is left when there is no child."""
    os.kill(child, signal.SIGKILL)
    ending = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    killed = noted_kills(notes)  # before any of ours can be noted
    ours: set[int] = set()
    with suppress(ChildProcessError):
        while True:
            pid, status = os.waitpid(-1, os.WNOHANG)
            if not pid:
                ours |= _kill_the_living()
            elif pid not in ours and is_a_kill(os.waitstatus_to_exitcode(status)):
                killed.add(pid)  # the notebook never waited for it
    return Kills(ending == -signal.SIGKILL, bool(killed and killed - own_kills(notes)))


def _kill_the_living() -> set[int]:
    family, living = psutil.Process().children(recursive=True), set()
    for process in family:
        with suppress(psutil.Error):
            if process.status() != psutil.STATUS_ZOMBIE:
                living.add(process.pid)
    for process in family:  # a zombie too, as it may still have threads
        with suppress(psutil.Error):
            process.kill()
    return living


def main() -> None:
    root = Path(sys.argv[2])
    try:
        with suppress(ConnectionError):
            Zygote(socket.socket(fileno=int(sys.argv[1])), root).run()
    finally:
        os.chdir("/")
        shutil.rmtree(root, ignore_errors=True)


if __name__ == "__main__":
    main()
