"""The desk in a notebook: it passes on each action, and sends back all that is to be shown."""

from pathlib import Path
from typing import Any

import anywidget
import traitlets

from autograder.errors import KitError

from .desk import Desk
from .frames import answer_frame, notebook_frame
from .view import view_of

_HERE = Path(__file__).parent


class DeskWidget(anywidget.AnyWidget):
    _esm = (_HERE / "desk.js").read_text(encoding="utf-8")
    _css = (_HERE / "desk.css").read_text(encoding="utf-8")
    view: Any = traitlets.Dict().tag(sync=True)
    frame = traitlets.Unicode().tag(sync=True)

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self.desk, self._framed, self._replies = desk, object(), 0
        self.on_msg(lambda _, message, __: self.receive(**message))
        desk.begin()
        self.view = view_of(desk)
        self.receive("nowhere", desk.turn, [])

    def receive(self, action: str, turn: int, words: list[str]) -> None:
        desk, problem, view = self.desk, "", self.view
        desk.news = desk.news if action == "nowhere" else ""
        self._replies += 1  # so that every action is answered
        try:
            if hasattr(desk, f"go_{action}"):
                getattr(desk, f"go_{action}")(*words)
            else:
                desk.act(action, turn, *words)
        except Exception as error:  # Jupyter would show it nowhere
            problem = _in_words(error)
        with self.hold_sync():
            try:
                if self._framed != (now := (desk.place(desk.key), desk.whole, desk.students[:1])):
                    self.frame, self._framed = self._frame(), now
                view = view_of(desk)
            except Exception as error:
                problem = _in_words(error)
            reply = {"action": action, "words": words, "reply": self._replies, "problem": problem}
            self.view = view | reply

    def _frame(self) -> str:
        desk = self.desk
        if not desk.students:
            return ""
        if desk.question and not desk.whole:
            return answer_frame(desk.master, desk.index, desk.students[0], desk.question)
        return notebook_frame(desk.master, desk.index, desk.students[0])

    def __repr__(self) -> str:
        return "The marking desk. Run this cell to open it."


def _in_words(error: Exception) -> str:
    return str(error) if isinstance(error, KitError) else f"That failed: {error!r}"
