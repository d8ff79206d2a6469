"""Our part of a student's process, under either engine. It speaks for that process."""

import os
import re
import socket
import sys
import tempfile
import threading
from collections.abc import Callable
from typing import Any

from autograder.cells import Output
from autograder.checks.calls import import_time
from autograder.checks.calls.chance import seed_everything
from autograder.checks.calls.channel import Channel, knock
from autograder.checks.calls.protocol import Call, CellDone, Importing, Message, Obstacle, RunCell
from autograder.checks.process.call_server import CallServer
from autograder.checks.process.cell_runner import CellRunner

from .obstacles import Lookout

MOST_RAW = 20_000  # bytes kept of what other programs print in one cell


class Agent:
    def __init__(self, shell: Any, channel: Channel, confined: bool, has_suites: bool) -> None:
        self._shell, self._channel, self._pid = shell, channel, os.getpid()
        self._told: set[Obstacle] = set()
        self._waiting: list[Message] = []
        self._in_cell = self._test_started_a_program = False
        self._exit = os._exit
        self._raw = [self._capture(descriptor) for descriptor in (1, 2)]
        self.outputs: Callable[[], list[Output]] = list  # of the cell that just ran
        self._cell_runner, self._call_server = CellRunner(shell), CallServer(shell.user_ns)
        lookout = Lookout(self._tell, confined)
        lookout.on_start = self._starting_a_program
        self._cell_runner.on_error = self._call_server.on_error = lookout.raised
        self._cell_runner.announce = self._send
        import_time.listeners.append(lambda busy: self._send(Importing(busy)))
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._in_a_fork)
        if confined and not _has_terminals():
            shell.system = self._system_without_a_terminal
        seed_everything()
        if not has_suites:  # the course may have an `autograder` of its own
            for name in [
                n for n in sys.modules if n.partition(".")[0] in ("autograder", "gamelib")
            ]:
                del sys.modules[name]

    def listen(self) -> RunCell:
        """Report on the last cell, then answer calls until there is another to run."""
        if os.getpid() != self._pid:  # a copy that the student's code forked
            self._exit(0)
        if self._in_cell:
            cell_runner = self._cell_runner
            self._send(CellDone(self._with_raw(), cell_runner.mishaps[:50], cell_runner.exhausted))
        while True:
            self._told.clear()
            self._in_cell = self._test_started_a_program = False
            match message := self._channel.receive():
                case Call():
                    reply = self._call_server.serve_over(self._channel, message)
                    if os.getpid() != self._pid:
                        self._exit(0)
                    self._send(reply)
                case RunCell():
                    self._in_cell = True
                    self._cell_runner.prepare(message)
                    self._take_raw()
                    return message

    def _send(self, message: Message) -> None:
        """Only one thread may write, so another's message waits for it."""
        self._waiting.append(message)
        if threading.current_thread() is threading.main_thread() and os.getpid() == self._pid:
            while self._waiting:
                self._channel.send(self._waiting.pop(0))

    def _tell(self, obstacle: Obstacle) -> None:
        if obstacle not in self._told and len(self._told) < 20:
            self._told.add(obstacle)
            self._send(obstacle)

    def _starting_a_program(self) -> str:
        """The text that may be in its command: the cell, and the strings that the cell names."""
        if not self._in_cell:
            return ""
        self._test_started_a_program |= self._cell_runner.is_the_tests_doing()
        source, names = self._cell_runner.cell.source, self._shell.user_ns
        lines = (
            source if source.lstrip().startswith("%%") else "\n".join(re.findall(r"[!%].*", source))
        )
        values = (names.get(word) for word in re.findall(r"[${](\w+)", lines))
        return " ".join([lines, *(str(v) for v in values if isinstance(v, str | os.PathLike))])

    @staticmethod
    def _capture(descriptor: int) -> Any:
        file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115  (it lasts as the process does)
        os.dup2(file.fileno(), descriptor)
        return file

    def _take_raw(self) -> list[str]:
        texts = []
        for file in self._raw:
            if file.tell():
                file.seek(0)
                texts.append(file.read(MOST_RAW).decode(errors="replace"))
                file.seek(0)
                file.truncate()
            else:
                texts.append("")
        return texts

    def _with_raw(self) -> list[Output]:
        """Another program's stderr fails a test only if the test itself started one."""
        out, err = self._take_raw()
        name = "stderr" if self._test_started_a_program else "stdout"
        raw = [
            {"output_type": "stream", "name": n, "text": t}
            for n, t in (("stdout", out), (name, err))
            if t
        ]
        return raw + self.outputs()

    def _in_a_fork(self) -> None:
        self._channel.connection.close()
        sys.stdout = sys.stderr = open(1, "w", buffering=1, closefd=False)  # noqa: SIM115

    def _system_without_a_terminal(self, command: str) -> None:
        import subprocess

        expanded = self._shell.var_expand(command, depth=1)
        done = subprocess.run(
            expanded, shell=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        self._shell.user_ns["_exit_code"] = done.returncode
        print(done.stdout.decode(errors="replace").replace("\n", "\r\n"), end="")


def _has_terminals() -> bool:
    try:
        for descriptor in os.openpty():
            os.close(descriptor)
    except OSError:
        return False
    return True


def join_kernel(shell: Any, address: str | int, confined: bool, has_suites: bool) -> None:
    """Start in a real kernel. `address` is a door's, or the number of an inherited socket."""
    channel = knock(address) if isinstance(address, str) else Channel(socket.socket(fileno=address))
    channel.connection.set_inheritable(False)
    shell.autograder_agent = Agent(shell, channel, confined, has_suites)
