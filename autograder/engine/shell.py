"""An IPython shell that needs no kernel, and keeps each cell's outputs as a notebook would."""

import io
import os
import subprocess
import sys
from base64 import b64encode
from typing import Any

from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from .outputs import Outputs

outputs = Outputs()


class _Stream(io.TextIOBase):
    encoding = "utf-8"

    def __init__(self, name: str, descriptor: int) -> None:
        self.name, self._descriptor = name, descriptor

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text).__name__}")
        outputs.stream(self.name, text)
        return len(text)

    def fileno(self) -> int:
        return self._descriptor


def _bundle(data: dict[str, Any]) -> dict[str, Any]:
    return {kind: b64encode(v).decode() if isinstance(v, bytes) else v for kind, v in data.items()}


class _Results(DisplayHook):
    def write_output_prompt(self) -> None:
        pass

    def write_format_data(self, format_dict: Any, md_dict: Any = None) -> None:
        outputs.add({"output_type": "execute_result", "data": _bundle(format_dict)})

    def finish_displayhook(self) -> None:
        self._is_active = False


class _Displays(DisplayPublisher):
    def publish(self, data: Any, *details: Any, **more: Any) -> None:
        outputs.add({"output_type": "display_data", "data": _bundle(data)})

    def clear_output(self, wait: bool = False) -> None:
        outputs.take()


class Shell(InteractiveShell):
    def _showtraceback(self, etype: Any, evalue: Any, stb: Any) -> None:
        error = {"ename": etype.__name__, "evalue": str(evalue), "traceback": stb}
        outputs.add({"output_type": "error", **error})

    def show_usage_error(self, exc: Any) -> None:
        self._showtraceback(type(exc), exc, [f"UsageError: {exc}"])

    def enable_gui(self, gui: Any = None) -> None:
        """There is no event loop, and inline plots need none."""

    def system(self, cmd: str) -> None:
        """A `!command`. What it prints is picked up with all other raw output."""
        command = self.var_expand(cmd, depth=1)  # type: ignore[no-untyped-call]
        self.user_ns["_exit_code"] = subprocess.call(command, shell=True)


def make_shell() -> Any:
    sys.stdout, sys.stderr = _Stream("stdout", 1), _Stream("stderr", 2)
    config = Config({"HistoryManager": {"enabled": False}})
    return Shell.instance(
        config=config,
        displayhook_class=_Results,
        display_pub_class=_Displays,
        colors="nocolor",
        xmode="Plain",
        ipython_dir=os.environ["IPYTHONDIR"],
    )
