"""What the grader asks a real kernel to do, through expressions that bypass the supervisor."""

import json
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from .channel import knock
from .supervisor import Supervisor
from .target import Target


class Remote:
    def __init__(self, shell: Any, progress_file: str, memory_mb: int) -> None:
        if sys.platform == "linux" and memory_mb:  # against accidents only
            import resource

            with suppress(ValueError):
                resource.setrlimit(resource.RLIMIT_DATA, (memory_mb * 2**20,) * 2)
        self.supervisor = Supervisor(shell)
        self.supervisor.announce = lambda *where: Path(progress_file).write_text(json.dumps(where))
        self.target = Target(shell.user_ns)
        sys.modules[__name__].__dict__["current"] = self

    def report(self) -> str:
        return json.dumps(self.supervisor.report())

    def serve(self, address: str) -> None:
        """Answer a handle until the grader hangs up."""
        channel = knock(address)
        with channel.connection, suppress(ConnectionError):
            while True:
                channel.send(json.dumps(self.target.serve(channel.receive())).encode())
