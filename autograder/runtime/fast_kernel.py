"""The real IPython kernel, without its sockets and threads, so that it can be forked warm."""

import asyncio
import io
import logging
import os
import re
import sys
import threading
import zlib
from collections.abc import Callable
from contextlib import suppress
from types import SimpleNamespace
from typing import Any

from ipykernel import compiler
from ipykernel.ipkernel import IPythonKernel
from jupyter_client.session import Session
from traitlets.config import Config

from .outputs import Outputs

outputs = Outputs()

_A_WIDGET = "import sys\nif it := sys.modules.get('anywidget'): display(it.AnyWidget())"
_MAY_BE_MAGIC = re.compile(r"^\s*[%!/,;]|=\s*[%!]|\?")


class _Notebook(Session):
    """Where the kernel sends what it publishes."""

    def send(
        self, stream: Any, msg_or_type: Any, content: Any = None, *more: Any, **keys: Any
    ) -> Any:
        whole = isinstance(msg_or_type, dict)
        kind = msg_or_type["msg_type"] if whole else msg_or_type
        outputs.publish(kind, msg_or_type["content"] if whole else content)


class _Stream(io.TextIOBase):
    encoding = "UTF-8"

    def __init__(self, name: str, descriptor: int) -> None:
        self.name, self._descriptor = name, descriptor

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text).__name__}")
        outputs.publish("stream", {"name": self.name, "text": text})
        return len(text)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._descriptor


def make_kernel() -> Any:
    sys.stdout, sys.stderr = _Stream("stdout", 1), _Stream("stderr", 2)
    sys.argv = ["ipykernel_launcher.py", "-f", "kernel.json"]
    shell = {"colors": "nocolor", "xmode": "Plain", "ipython_dir": os.environ["IPYTHONDIR"]}
    config = Config({"HistoryManager": {"enabled": False}, "InteractiveShell": shell})
    log = logging.Logger("kernel", logging.CRITICAL)
    sys.modules["debugpy"] = None  # type: ignore[assignment]  # large, and every fork would pay
    kernel: Any = IPythonKernel.instance(config=config, session=_Notebook(), log=log)
    del sys.modules["debugpy"]
    kernel.shell_channel_thread = SimpleNamespace(parent_thread=None)  # it has no subshells
    kernel.shell.enable_gui = lambda gui=None: None  # there is no screen for a window
    kernel.set_parent([b""], kernel.session.msg("execute_request"))
    _hurry_plain_python(kernel.shell)
    return kernel


def _hurry_plain_python(shell: Any) -> None:
    """IPython reads each cell twice for magics, twice for `await`, and once more to name it."""
    manager = shell.input_transformer_manager
    find_magics, is_async = manager.do_token_transforms, shell.should_run_async

    def do_token_transforms(lines: list[str]) -> Any:
        return find_magics(lines) if any(map(_MAY_BE_MAGIC.search, lines)) else lines

    def should_run_async(source: str, **details: Any) -> bool:
        python = details.get("transformed_cell") or source
        return ("await" in python or "async" in python) and bool(is_async(source, **details))

    manager.do_token_transforms, shell.should_run_async = do_token_transforms, should_run_async
    vars(compiler)["murmur2_x86"] = lambda source, seed: zlib.crc32(ascii(source).encode(), seed)


def practise(kernel: Any) -> None:
    """Load what IPython loads lazily. A thread keeps this event loop from every later fork."""

    async def run() -> None:
        kernel.shell.displayhook.semicolon_at_end_of_expression("1")
        for source in ("def f(x): return [x]\nf(1)", "1 / 0", "def :", _A_WIDGET):
            await kernel.do_execute(source, silent=False, store_history=False)

    thread = threading.Thread(target=asyncio.run, args=[run()])
    thread.start()
    thread.join()
    kernel.shell.reset(new_session=False)
    with suppress(Exception):
        _practise_with_packages()
    outputs.take()


def _practise_with_packages() -> None:
    """Not through pyplot, which must choose its backend when the notebook first asks it to."""
    if pandas := sys.modules.get("pandas"):
        table = pandas.DataFrame({"a": [0.5]})
        table.to_string(), table.to_html()
    if figures := sys.modules.get("matplotlib.figure"):
        figure = figures.Figure()
        figure.subplots().plot([0, 1])
        figure.savefig(io.BytesIO(), format="png")


def run_cells(kernel: Any, next_source: Callable[[], str]) -> None:
    async def run() -> None:
        while True:
            reply = await kernel.do_execute(next_source(), silent=False)
            if reply["status"] != "ok":
                outputs.fail(reply["ename"], reply["evalue"])
            await asyncio.sleep(0)  # a turn for the tasks that the cell started

    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)
    loop.run_until_complete(run())
