"""Our own JSON files, each of which says its format."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import KitError
from .files import Json, save_if_changed


@contextmanager
def stored(path: Path, newest: int, if_damaged: str) -> Iterator[Json]:
    """What the file holds, or nothing if there is none. Take it apart inside the block."""
    try:
        content = json.loads(path.read_bytes()) if path.exists() else {}
        if path.exists() and content["format"] > newest:
            raise KitError(f"{path} was written by a newer kit. Upgrade this one.")
        yield content
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise KitError(f"{path} is damaged. {if_damaged}") from None


def store(path: Path, version: int, content: Json) -> None:
    text = json.dumps({"format": version} | content, indent=1, sort_keys=True)
    save_if_changed(path, text.encode())
