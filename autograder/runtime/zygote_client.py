"""Start and end student processes, through a zygote. On Linux, both engines do."""

import getpass
import os
import shutil
import site
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from autograder.cells import imported_by
from autograder.checks.calls.channel import Channel
from autograder.checks.calls.protocol import Hello, Launch, Plan
from autograder.errors import KitError
from autograder.kit import answers_in_the_kit, package_folders
from autograder.model import Confining, Master

from .folders import Folders, copy_contents
from .kills import Kills
from .session import Process

GRADING = {"NBGRADER_EXECUTION": "autograde", "PYTHONHASHSEED": "0"}
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class ZygoteClient:
    def __init__(self, master: Master, folders: Folders, programs: list[str]) -> None:
        """`programs` are the folders of a kernel that is not this Python."""
        settings, self._folders = master.settings, folders
        confine = settings.confinement is not Confining.OFF
        self._control, theirs = socket.socketpair()
        self._log = open(folders.root / "zygote.log", "w+b")  # noqa: SIM115  (outlives its folder)
        command = [sys.executable, "-PB", "-m", f"{__package__}.zygote"]
        with theirs:
            self._process = subprocess.Popen(
                [*command, str(theirs.fileno()), folders.root],
                pass_fds=[theirs.fileno()],
                cwd=folders.home,
                env=_environment(folders, confine),
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
                start_new_session=True,  # Ctrl-C is for the grader, which then tidies up
            )
        checkouts = [f.parent for f in package_folders() if (f.parent / "pyproject.toml").exists()]
        plan = Plan(
            work=str(folders.work),
            imports=_imports(master),
            confine=confine,
            memory_mb=settings.memory_mb,
            readable=[*settings.readable, *programs],
            secrets=[*settings.secrets, *map(str, [folders.root, *answers_in_the_kit()])],
            private=[settings.course, *map(str, [Path.home(), *checkouts])],
            has_suites=master.has_suites,
        )
        Channel(self._control).send(plan)
        self._caches: Path | None = None

    def wait_until_warm(self) -> None:
        if self._process.poll() is not None:  # and it may have removed the folders
            raise self._failure()
        if self._caches is None:  # such as matplotlib's list of fonts, which takes seconds to make
            self._hear_back()
            self._caches = self._folders.set_aside(self._folders.home)

    def start(self, launch: Launch) -> Process:
        if self._caches and os.listdir(self._caches):
            copy_contents(self._caches, self._folders.home)
        ours, theirs = socket.socketpair()
        with theirs, suppress(ConnectionError):  # if it has ended, no hello comes
            socket.send_fds(self._control, [b"F"], [theirs.fileno()])
        channel = Channel(ours)
        try:
            hello = channel.receive()  # sent before any student code has run
        except ConnectionError:
            raise self._failure() from None
        assert isinstance(hello, Hello)
        channel.send(launch)
        return Process(hello.pid, hello.protections, channel, self._end_child)

    def _end_child(self) -> Kills:
        with suppress(ConnectionError):
            self._control.send(b"E")
        return Kills(*map(bool, self._hear_back()))

    def _hear_back(self) -> bytes:
        with suppress(ConnectionError):
            if word := self._control.recv(len(Kills._fields)):
                return word
        raise self._failure()

    def _failure(self) -> KitError:
        return KitError(f"the process that forks submissions has ended. {self.last_words()}")

    def last_words(self) -> str:
        self._log.seek(0)
        return self._log.read().decode(errors="replace")[-1000:]

    def close(self) -> None:
        self._control.close()
        self._process.wait()
        self._log.close()


def _environment(folders: Folders, confine: bool) -> dict[str, str]:
    """When confined, none of the instructor's variables but those that Python needs."""
    needed = ["PYTHONHOME", "PYTHONPATH", "LD_LIBRARY_PATH", "TZ"]
    needed += ["OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"]
    scripts = os.path.dirname(sys.executable)
    private = {
        **{name: os.environ[name] for name in needed if name in os.environ},
        **dict.fromkeys(("USER", "LOGNAME"), _user_name()),
        "HOME": str(folders.home),
        "PYTHONUSERBASE": site.getuserbase(),
        "PATH": os.pathsep.join([scripts, "/usr/local/bin", os.defpath]),
        "SHELL": shutil.which("bash", path=os.defpath) or "/bin/sh",
        "LANG": "C.UTF-8",
        "MALLOC_ARENA_MAX": "2",  # each thread's own would count towards the limit on memory
    }
    return {
        **ONE_THREAD,
        **(private if confine else without_secrets()),
        **GRADING,
        **dict.fromkeys(("TMPDIR", "IPYTHONDIR"), str(folders.temporary)),
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    }


def without_secrets() -> dict[str, str]:
    """This process's variables, but for the keys to an LMS or a hub. Feedback could show them."""
    ours = ("CANVAS_TOKEN", "JUPYTERHUB_API_TOKEN", "JPY_API_TOKEN")
    return {name: value for name, value in os.environ.items() if name not in ours}


def _user_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container may run as a bare number
        return "student"


def _imports(master: Master) -> list[str]:
    """The modules that every submission will import, so that the zygote can do it once."""
    given = [name[:-3].replace("/", ".") for name in master.kit if name.startswith("gamelib/")]
    code = (cell.source for cells in master.model.values() for cell in cells if cell.is_code)
    # Not their parts, or `import scipy` would seem to give a student `scipy.misc`.
    packages = {module.partition(".")[0] for source in code for module in imported_by(source)}
    given += ["xml.etree.ElementTree", "encodings.utf_8_sig"]  # which those load when first used
    return [
        *(name for name in given if master.has_suites and "__" not in name),
        *master.imported_modules(),
        *sorted(packages - master.own_modules() - sys.stdlib_module_names),
    ]
