"""Runs as a browser's kernel starts. It is never imported here."""

import sys
from importlib import import_module
from pathlib import Path


def start() -> None:
    shell = import_module("IPython").get_ipython()
    shell.Completer.use_jedi = False

    def use_the_folders_kit(cell: object) -> None:
        """Not sooner, since the kernel has yet to change to /drive/FOLDER."""
        shell.events.unregister("pre_run_cell", use_the_folders_kit)
        for folder in Path.cwd().parts[2:3]:
            sys.path.insert(0, str(Path(__file__).with_name("site_kits") / folder))

    shell.events.register("pre_run_cell", use_the_folders_kit)
