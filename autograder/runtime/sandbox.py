"""Where one assignment's notebooks run: a worker's folders, and the means to start a session."""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from multiprocessing.util import Finalize
from pathlib import Path
from typing import NamedTuple

from autograder.cells import Notebook
from autograder.checks.calls.protocol import Launch
from autograder.files import Files, write_files
from autograder.kit import package_folders
from autograder.model import Engine, Master

from .folders import Folders, copy_contents
from .restarting import RestartingSession
from .session import Session
from .zygote_client import ZygoteClient

_FOR_REAL_KERNELS = ("__init__.py", "agent.py", "kills.py", "obstacles.py")


class Outset(NamedTuple):
    """Where a run starts."""

    files: Files  # as they were handed in, with the assignment's own
    executable: frozenset[str] = frozenset()
    needs_a_real_kernel: bool = False  # whatever the engine
    left: Path | None = None  # by the notebook before. This is then used in place of `files`


class Sandbox:
    def __init__(self, master: Master) -> None:
        self.master, self._forks = master, master.settings.engine == Engine.FORK
        root = Path(tempfile.mkdtemp(prefix="autograder-")).resolve()
        self._remove = Finalize(self, shutil.rmtree, (root, True), exitpriority=0)
        # As deep as nbgrader's own, so that a relative path to a readable folder leads there.
        self.folders = Folders(root, f"course/autograded/student/{master.name}")
        self.folders.create()
        self._link_readable(Path(master.settings.course), root / "course")
        runtime = package_folders()[1] / "runtime"
        agent = {f"autograder/runtime/{n}": (runtime / n).read_bytes() for n in _FOR_REAL_KERNELS}
        write_files(self.folders.kit, master.kit | agent)
        self._zygote = None
        if sys.platform == "linux":
            self._zygote = ZygoteClient(master, self.folders, self._folders_of_kernels())

    def protections(self) -> dict[str, bool]:
        """Tried in an empty folder, since a kernel may run a student's file as it starts."""
        if not self._zygote:
            return {}
        self._zygote.wait_until_warm()
        with closing(Session(self._zygote.start(Launch([], {})))) as session:
            return session.protections

    @contextmanager
    def running(self, notebook: Notebook, outset: Outset) -> Iterator[RestartingSession]:
        """A session whose every process starts afresh from the outset."""

        def start() -> Session:
            if self._zygote:
                self._zygote.wait_until_warm()
            self._lay_files(outset)
            if self._forks and self._zygote and not outset.needs_a_real_kernel:
                return Session(self._zygote.start(Launch([], {})))
            from .kernel_session import KernelSession  # with Jupyter, which is slow to import

            return KernelSession(notebook.kernelspec, self.folders, self.master, self._zygote)

        seconds = self.master.settings.cell_seconds
        with closing(RestartingSession(start, seconds, len(notebook.cells))) as session:
            yield session
            if session.fault:
                raise session.fault

    def close(self) -> None:
        if self._zygote:
            self._zygote.close()
        self._remove()

    def _folders_of_kernels(self) -> list[str]:
        if self._forks:
            return []
        from .kernel_session import folders_of_kernels

        return folders_of_kernels(self.master)

    def _lay_files(self, outset: Outset) -> None:
        self.folders.empty()
        self._link_readable(Path.home(), self.folders.home)
        if outset.left:
            copy_contents(outset.left, self.folders.work)
        else:
            write_files(self.folders.work, outset.files, outset.executable)

    def _link_readable(self, real: Path, ours: Path) -> None:
        """Each readable folder within `real` gets a link at the same place within `ours`."""
        for folder in map(Path, self.master.settings.readable):
            if folder.is_relative_to(real) and folder != real:
                link = ours / folder.relative_to(real)
                with suppress(OSError):  # it lies within another, or this system has no links
                    link.parent.mkdir(parents=True, exist_ok=True)
                    link.symlink_to(folder)
