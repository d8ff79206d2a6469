"""Runs as a browser's kernel starts. It is never imported here."""

import sys
from importlib import import_module
from pathlib import Path
from typing import Any


def start() -> None:
    shell = import_module("IPython").get_ipython()
    shell.Completer.use_jedi = False
    _limit_output(shell.kernel)

    def use_the_folders_kit(cell: object) -> None:
        """Not sooner, since the kernel has yet to change to /drive/FOLDER."""
        shell.events.unregister("pre_run_cell", use_the_folders_kit)
        for folder in Path.cwd().parts[2:3]:
            sys.path.insert(0, str(Path(__file__).with_name("site_kits") / folder))

    shell.events.register("pre_run_cell", use_the_folders_kit)


def _limit_output(kernel: Any) -> None:
    script = Path(__file__).with_name("site_limit_output.js").read_text(encoding="utf-8")
    is_cut = import_module("pyodide.code").run_js(script)(import_module("pyodide_js").FS)
    streams = import_module("pyodide_kernel.display").LiteStream
    write = streams.write

    def write_unless_cut(stream: Any, text: str) -> None:
        """Making a message costs far more than printing, so none is made only to be dropped."""
        if stream.publish_stream_callback and not is_cut(kernel.get_parent()["header"]["msg_id"]):
            write(stream, text)

    streams.write = write_unless_cut
