"""The `kernel` engine: each notebook runs in a real Jupyter kernel, confined where that can be."""

import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import Any

import psutil
from IPython.core.profiledir import ProfileDir
from jupyter_client.kernelspec import KernelSpecManager, NoSuchKernel
from jupyter_client.manager import KernelManager

from autograder.checks.protocol import CellDone, Channel, Door, Launch, RunCell

from .folders import Folders
from .forking import GRADING, Forker
from .job import Master
from .outputs import Outputs
from .reach import parts_of
from .session import KERNELS_SOCKET, POLL, Died, Process, Session, Watch

MOST_STARTING = 120  # seconds
_OPTIONS = ["--HistoryManager.hist_file=:memory:", "--IPKernelApp.capture_fd_output=False"]
_OPTIONS += ["--InteractiveShell.colors=nocolor", "--InteractiveShell.xmode=Plain"]
_SHELL = "__import__('IPython').get_ipython()"
_JOIN = """\
import sys
sys.path.insert(0, {kit!r})
try:
    from autograder.engine.agent import join_kernel
finally:
    sys.path.remove({kit!r})
sys.path.insert(sys.path.index("") + 1 if "" in sys.path else 1, {kit!r})
join_kernel({shell}, {address!r}, {confined!r}, {has_suites!r})
"""


def kernel_name(kernelspec: dict[str, Any]) -> str:
    name: str = kernelspec.get("name", "python3")
    try:
        KernelSpecManager().get_kernel_spec(name)
    except NoSuchKernel:  # the name of an environment on the author's machine
        if kernelspec.get("language", "python") != "python":
            raise
        return "python3"
    return name


def _manager(kernelspec: dict[str, Any], **settings: Any) -> Any:
    return KernelManager(kernel_name=kernel_name(kernelspec), **settings)


def folders_of_kernels(master: Master) -> list[str]:
    """Where each kernel that the notebooks name is installed."""
    folders = []
    for notebook in master.notebooks.values():
        manager = _manager(notebook["metadata"].get("kernelspec", {}))
        program = Path(shutil.which(manager.format_kernel_cmd()[0]) or "/bin/sh")
        folders += [manager.kernel_spec.resource_dir]
        folders += [*parts_of(program.parent.parent), *parts_of(program.resolve().parent.parent)]
    return folders


def _unconfined(launch: Launch, folder: Path) -> Process:
    """For macOS and Windows, which have no zygote."""
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    environment = (
        os.environ
        | GRADING
        | launch.environment
        | {"JPY_PARENT_PID": str(os.getpid()) if psutil.POSIX else "0"}
    )
    kernel = psutil.Popen(launch.command, cwd=folder, env=environment, **quiet)  # type: ignore[arg-type]

    def end() -> None:
        with suppress(psutil.Error):
            for process in [*kernel.children(recursive=True), kernel]:
                with suppress(psutil.Error):
                    process.kill()
        kernel.wait()

    return Process(kernel.pid, {}, None, end)


class KernelSession(Session):
    def __init__(
        self, kernelspec: dict[str, Any], master: Master, folders: Folders, forker: Forker | None
    ) -> None:
        where = {"transport": "ipc", "ip": str(folders.temporary / "kernel")} if forker else {}
        manager = _manager(
            kernelspec, connection_file=str(folders.temporary / "kernel.json"), **where
        )
        manager.write_connection_file()
        # IPython would do this itself, with a chmod that not every confinement can allow.
        ProfileDir.create_profile_dir_by_name(str(folders.temporary))
        spec = manager.kernel_spec
        python = spec.language == "python" and "ipykernel" in " ".join(spec.argv)
        command = manager.format_kernel_cmd(_OPTIONS if python else [])
        launch = Launch([shutil.which(command[0]) or command[0], *command[1:]], spec.env)
        super().__init__(forker.start(launch) if forker else _unconfined(launch, folders.work))
        self._manager, self._client = manager, manager.client()
        try:
            self._client.start_channels(stdin=False, hb=False, control=False)
            self._wait_until_ready()
            self._has_agent = python and self._send_in_agent(master, folders)
            if master.private and not self._has_agent:
                raise RuntimeError("the suites need a kernel with Python 3.11 or later")
        except BaseException as error:
            self.close()
            if isinstance(error, Died):
                words = forker.last_words() if forker else ""
                raise RuntimeError(f"the kernel {command[0]} did not start. {words}") from None
            raise

    def _wait_until_ready(self) -> None:
        """Until it is heard on the channel that outputs take, or the first would be lost."""
        self._watch = Watch(self._process.pid, MOST_STARTING, MOST_STARTING)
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
            has_suites=bool(master.private),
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

    def _reply_to(self, request: str) -> dict[str, Any]:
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

    def close(self) -> None:
        self._client.stop_channels()
        super().close()
        self._manager.cleanup_connection_file()
