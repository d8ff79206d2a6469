"""Our marks and symbols, spelled out for a terminal that cannot show them."""

import codecs
import io
import sys
from typing import Any

_MARKS = {"✓": "[ok]", "✗": "[X]", "⊘": "[-]", "○": "[ ]"}
_ARROWS = {"←": "<-", "→": "->", "↑": "^", "↓": "v"}
_PUNCTUATION = {"“": '"', "”": '"', "’": "'", "…": "...", "−": "-", "–": "-", "—": "-", "×": "x"}
_SPELLED = str.maketrans(_MARKS | _ARROWS | _PUNCTUATION)


def readable(text: str) -> str:
    """The fonts of Windows's older console lack the marks, whatever its encoding."""
    return text.translate(_SPELLED) if sys.platform == "win32" else text


def _spell(error: Any) -> tuple[bytes, int]:
    """Any other letter becomes its number, so that two names never look the same."""
    text = error.object[error.start : error.end].translate(_SPELLED)
    return text.encode("ascii", "backslashreplace"), error.end


def spell_what_cannot_be_printed() -> None:
    codecs.register_error("spelled", _spell)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="spelled")
