"""The `nbgrader` engine: each submission runs in a real Jupyter kernel, unconfined."""

import ast
import json
import os
import subprocess
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import Any

from jupyter_client.manager import KernelManager

from autograder.checks.channel import Channel, Door

from .job import Master, Settings
from .outputs import Outputs
from .session import HUNG, POLL, Died, Ran, Watch, ask, ran

_REMOTE = "__import__('sys').modules['autograder.checks.remote'].current"
_OUTPUTS = ("stream", "error", "execute_result", "display_data")


class KernelEngine:
    def __init__(self, master: Master, root: Path) -> None:
        self._master, self._root = master, root

    def start(self, kernelspec: dict[str, Any]) -> "KernelSession":
        return KernelSession(kernelspec, self._root, self._master)

    def close(self) -> None:
        """Nothing outlives a session."""


class KernelSession:
    def __init__(self, kernelspec: dict[str, Any], root: Path, master: Master) -> None:
        self.protections: dict[str, bool] = {}
        self._progress = root / "progress"
        self._channel: Channel | None = None
        self._manager = KernelManager(kernel_name=kernelspec.get("name", "python3"))
        spec: Any = self._manager.kernel_spec
        python = spec.language == "python" and "ipykernel" in " ".join(spec.argv)
        options = ["--HistoryManager.hist_file=:memory:", "--IPKernelApp.capture_fd_output=False"]
        self._manager.start_kernel(
            cwd=str(root / "scratch"),
            env=os.environ | {"NBGRADER_EXECUTION": "autograde", "PYTHONHASHSEED": "0"},
            extra_arguments=options if python else [],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        self._client = self._manager.client()
        try:
            self._pid: int = self._manager.provisioner.pid  # type: ignore[union-attr]
            self._client.start_channels()
            self._client.wait_for_ready(timeout=120)
            self._supervised = python and self._supervise(root / "kit", master.settings)
            if master.private and not self._supervised:
                raise RuntimeError("the suites need a kernel with Python 3.11 or later")
        except BaseException:
            self.close()
            raise

    def _supervise(self, kit: Path, settings: Settings) -> bool:
        memory_mb = settings.memory_mb if settings.confine else 0
        code = (
            f"import sys; sys.path.insert(0, {str(kit)!r})\n"
            "from autograder.checks.remote import Remote\n"
            f"Remote(get_ipython(), {str(self._progress)!r}, {memory_mb})"
        )
        return self._evaluate(f"exec({code!r}, {{'get_ipython': get_ipython}})") is not None

    def _evaluate(self, expression: str) -> str | None:
        request = self._client.execute("", silent=True, user_expressions={"it": expression})
        watch = Watch(self._pid, 30, 30)
        while True:
            try:
                reply = self._client.get_shell_msg(timeout=POLL)
            except Empty:
                watch.look()
                continue
            if reply["parent_header"].get("msg_id") == request:
                found = reply["content"].get("user_expressions", {}).get("it", {})
                text: str | None = found.get("data", {}).get("text/plain")
                return text

    def _where(self) -> tuple[int, int]:
        with suppress(OSError, ValueError, TypeError):
            statement, line = map(int, json.loads(self._progress.read_bytes()))
            return statement, line
        return 0, 0

    def run_cell(self, source: str, seconds: float, test: bool, skip: Collection[int]) -> Ran:
        self._hang_up()
        self._progress.unlink(missing_ok=True)
        if self._supervised:
            self._evaluate(f"{_REMOTE}.supervisor.prepare({seconds!r}, {test!r}, {skip!r})")
        try:
            outputs = self._execute(source, seconds)
            if not self._supervised:
                return ran(outputs, {"notes": [], "stopped": [], "last_line": 10**9})
            if (report := self._evaluate(f"{_REMOTE}.report()")) is None:
                raise Died
            return ran(outputs, json.loads(ast.literal_eval(report)))
        except Died as death:
            death.statement, death.line = self._where()
            raise

    def _execute(self, source: str, seconds: float) -> list[dict[str, Any]]:
        request = self._client.execute(source, allow_stdin=False, stop_on_error=False)
        outputs, where, watch = Outputs(), (0, 0), Watch(self._pid, seconds, seconds)
        while True:
            try:
                message = self._client.get_iopub_msg(timeout=POLL)
            except Empty:
                message = None
            if (now := self._where()) > where:  # each statement has its own limit
                where, watch = now, Watch(self._pid, seconds, seconds)
            if message is None:
                watch.look()
                continue
            kind, content = message["msg_type"], message["content"]
            if message["parent_header"].get("msg_id") != request:
                continue
            if kind in _OUTPUTS:
                outputs.add({**content, "output_type": kind})
                watch.look(waited=0)
            elif kind == "clear_output":
                outputs.take()
            elif kind == "status" and content["execution_state"] == "idle":
                return self._with_unshown_error(request, outputs)

    def _with_unshown_error(self, request: str, outputs: Outputs) -> list[dict[str, Any]]:
        """A kernel may fail a cell in its reply alone, and that must not pass for a success."""
        try:
            while (reply := self._client.get_shell_msg(timeout=30))["parent_header"][
                "msg_id"
            ] != request:
                pass
        except Empty:
            raise Died(HUNG) from None
        items, content = outputs.take(), reply["content"]
        if content["status"] != "ok" and not any(o["output_type"] == "error" for o in items):
            words = {key: str(content.get(key, "Error")) for key in ("ename", "evalue")}
            items.append({"output_type": "error", **words, "traceback": [words["evalue"]]})
        return items

    def serve(self, request: bytes, seconds: float) -> dict[str, Any]:
        if self._channel is None:
            door = Door()
            serving = {"it": f"{_REMOTE}.serve({door.address!r})"}
            self._client.execute("", silent=True, user_expressions=serving)
            self._channel = door.wait()
            self._channel.connection.settimeout(POLL)
        return ask(self._channel, self._pid, request, seconds)

    def _hang_up(self) -> None:
        if self._channel:
            self._channel.connection.close()
            self._channel = None

    def close(self) -> None:
        self._hang_up()
        self._client.stop_channels()
        self._manager.shutdown_kernel(now=True)
