import io
import sys

from autograder.checks.report.symbols import readable, spell_what_cannot_be_printed
from autograder.checks.report.text import MARKS


def test_a_narrow_encoding_loses_no_mark_and_no_name(monkeypatch):
    for name in ("stdout", "stderr"):
        monkeypatch.setattr(sys, name, io.TextIOWrapper(io.BytesIO(), "cp1252"))
    spell_what_cannot_be_printed()
    print(*MARKS.values(), "−2 Zoë Łuk", end="", flush=True)
    assert sys.stdout.buffer.getvalue() == b"[ok] [X] [-] [ ] -2 Zo\xeb \\u0141uk"


def test_marks_are_spelled_out_on_windows(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    assert readable("✗ “Łuk”") == '[X] "Łuk"'
