"""The `kernel` engine: each notebook runs in a real Jupyter kernel, confined where that can be."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import Any

import psutil
from IPython.core.profiledir import ProfileDir
from jupyter_client.kernelspec import KernelSpecManager, NoSuchKernel
from jupyter_client.launcher import launch_kernel
from jupyter_client.manager import KernelManager

from autograder.checks.assignment import limits
from autograder.checks.calls.channel import Channel, Door
from autograder.checks.calls.protocol import CellDone, Launch, RunCell
from autograder.files import Json
from autograder.model import Confining, Master

from .folders import Folders
from .kills import Kills, noted_kills, own_kills
from .outputs import Outputs
from .readable_paths import parts_of
from .session import KERNELS_SOCKET, POLL, Died, Process, Session, Watch
from .zygote_client import GRADING, ONE_THREAD, ZygoteClient, without_secrets

_OPTIONS = ["--HistoryManager.hist_file=:memory:", "--IPKernelApp.capture_fd_output=False"]
_OPTIONS += ["--InteractiveShell.colors=nocolor", "--InteractiveShell.xmode=Plain"]
_SHELL = "__import__('IPython').get_ipython()"
_JOIN = """\
import sys
sys.path.insert(0, {kit!r})
try:
    from autograder.runtime.agent import join_kernel
finally:
    sys.path.remove({kit!r})
sys.path.insert(sys.path.index("") + 1 if "" in sys.path else 1, {kit!r})
join_kernel({shell}, {address!r}, {confined!r}, {has_suites!r})
"""


def _manager(kernelspec: Json, **settings: Any) -> Any:
    name: str = kernelspec.get("name", "python3")
    try:
        KernelSpecManager().get_kernel_spec(name)
    except NoSuchKernel:  # the name of an environment on the author's machine
        if kernelspec.get("language", "python") != "python":
            raise
        name = "python3"
    return KernelManager(kernel_name=name, **settings)


def folders_of_kernels(master: Master) -> list[str]:
    """Where each kernel that the notebooks name is installed."""
    folders = []
    for notebook in master.notebooks.values():
        manager = _manager(notebook.kernelspec)
        program = Path(shutil.which(manager.format_kernel_cmd()[0]) or "/bin/sh")
        folders += [manager.kernel_spec.resource_dir]
        folders += [*parts_of(program.parent.parent), *parts_of(program.resolve().parent.parent)]
    return folders


def _unconfined(launch: Launch, folders: Folders, memory_mb: int) -> Process:
    """For a rehearsal, and for macOS and Windows, which have no zygote.

    TMPDIR is left alone: within ours, a socket's path would be too long for macOS.
    """
    own = {"IPYTHONDIR": str(folders.temporary)}  # without the instructor's start-up files
    environment = ONE_THREAD | without_secrets() | own | launch.environment
    null = subprocess.DEVNULL
    kernel = launch_kernel(launch.command, null, null, null, env=environment, cwd=str(folders.work))

    def end() -> Kills:
        lost_a_child = bool(noted_kills(folders.temporary) - own_kills(folders.temporary))
        family = []
        with suppress(psutil.Error):
            family = psutil.Process(kernel.pid).children(recursive=True)
        if sys.platform != "win32":
            with suppress(OSError):  # this reaches those whose parent has died
                os.killpg(kernel.pid, signal.SIGKILL)
        kernel.kill()
        for process in family:
            with suppress(psutil.Error):
                process.kill()
        kernel.wait()
        if sys.platform == "win32":  # where a process keeps hold of its files while it dies
            psutil.wait_procs(family, timeout=10)
            return Kills(False, False)
        return Kills(kernel.returncode == -signal.SIGKILL, lost_a_child)

    return Process(kernel.pid, {}, None, end, memory_mb)


class KernelSession(Session):
    def __init__(
        self, kernelspec: Json, folders: Folders, master: Master | None, zygote: ZygoteClient | None
    ) -> None:
        """With no `master` it is not grading: the kernel is as a student's, with no agent."""
        where = {"transport": "ipc", "ip": str(folders.temporary / "kernel")} if zygote else {}
        manager = _manager(
            kernelspec, connection_file=str(folders.temporary / "kernel.json"), **where
        )
        manager.write_connection_file()
        # IPython would do this itself, with a chmod that not every confinement can allow.
        ProfileDir.create_profile_dir_by_name(str(folders.temporary))
        spec = manager.kernel_spec
        python = spec.language == "python" and "ipykernel" in " ".join(spec.argv)
        command = manager.format_kernel_cmd(_OPTIONS if python else [])
        command[0] = shutil.which(command[0]) or command[0]
        launch = Launch(command, (GRADING if master else {}) | spec.env)
        limited = master and master.settings.confinement is not Confining.OFF
        memory_mb = master.settings.memory_mb if master and limited else 0
        super().__init__(
            zygote.start(launch) if zygote else _unconfined(launch, folders, memory_mb)
        )
        self._manager, self._client = manager, manager.client()
        try:
            self._client.start_channels(stdin=False, hb=False, control=False)
            self._wait_until_ready()
            self._has_agent = bool(python and master and self._send_in_agent(master, folders))
            if master and master.has_suites and not self._has_agent:
                raise RuntimeError("the suites need a kernel with Python 3.11 or later")
        except BaseException as error:
            self.close()
            if isinstance(error, Died):
                words = zygote.last_words() if zygote else ""
                raise RuntimeError(f"the kernel {command[0]} did not start. {words}") from None
            raise

    def _wait_until_ready(self) -> None:
        """Until it is heard on the channel that outputs take, or the first would be lost."""
        self._watch = Watch(self._process, limits.STARTING, limits.STARTING)
        while True:
            self._client.kernel_info()
            with suppress(Empty):
                self._client.get_iopub_msg(timeout=4 * POLL)
                return
            self._look()

    def _send_in_agent(self, master: Master, folders: Folders) -> bool:
        door = None if self._channel else Door()
        code = _JOIN.format(
            kit=str(folders.kit),
            shell=_SHELL,
            address=door.address if door else KERNELS_SOCKET,
            confined=bool(self.protections),
            has_suites=master.has_suites,
        )
        reply = self._reply_to(self._quietly(f"exec({code!r}, {{}})"))
        if reply["user_expressions"]["it"]["status"] != "ok":
            return False
        self._channel = door.wait() if door else self._channel
        assert isinstance(self._channel, Channel)
        self._channel.connection.settimeout(POLL)
        self._listen()
        return True

    def _quietly(self, expression: str) -> str:
        return str(self._client.execute("", silent=True, user_expressions={"it": expression}))

    def _listen(self) -> None:
        """Between cells, the kernel is the agent's."""
        self._quietly(f"{_SHELL}.autograder_agent.listen() and None")

    def _reply_to(self, request: str) -> Json:
        while True:
            with suppress(Empty):
                reply = self._client.get_shell_msg(timeout=POLL)
                if reply["parent_header"].get("msg_id") == request:
                    return dict(reply["content"])
            self._look()

    def run_cell(self, cell: RunCell) -> CellDone:
        self._begin(cell)
        if self._has_agent:
            self._send(cell)
        request = self._client.execute(cell.source, allow_stdin=False, stop_on_error=False)
        outputs = self._outputs_of(request)
        if (reply := self._reply_to(request))["status"] != "ok":
            outputs.fail(str(reply.get("ename", "Error")), str(reply.get("evalue", "")))
        if not self._has_agent:
            return CellDone(outputs.take(), [], False)
        self._listen()
        done = self._wait_for(CellDone)
        return done._replace(outputs=done.outputs + outputs.take())

    def _outputs_of(self, request: str) -> Outputs:
        outputs = Outputs()
        while True:
            try:
                self._catch_up()
                self._look()
            except Died:
                with suppress(Died):
                    self._catch_up()
                raise
            with suppress(Empty):
                message = self._client.get_iopub_msg(timeout=POLL)
                if message["parent_header"].get("msg_id") == request:
                    if message["content"].get("execution_state") == "idle":
                        return outputs
                    outputs.publish(message["msg_type"], message["content"])

    def _catch_up(self) -> None:
        """Take whatever the agent has said meanwhile."""
        if self._has_agent and self._channel:
            self._channel.connection.setblocking(False)
            while self._hear():
                self._look()
            self._channel.connection.settimeout(POLL)

    def close(self) -> bool:
        self._client.stop_channels()
        killed = super().close()
        self._manager.cleanup_connection_file()
        return killed
