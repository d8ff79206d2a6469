"""For the processes that are wholly ours: a command, or a desk's kernel."""

import atexit
import gc
import sys


def quicken_imports() -> None:
    # jsonschema would spend seconds building a parser for a format that notebooks do not use.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]


def collect_less_garbage() -> None:
    """Most of a command's objects belong to modules, so sweeping is a waste, above all at exit."""
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
