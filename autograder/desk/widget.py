"""The desk in a notebook: it passes on each action, and sends back all that is to be shown."""

from pathlib import Path
from typing import Any

import anywidget
import traitlets

from autograder.errors import KitError

from .desk import Desk
from .frames import answer_frame, notebook_frame
from .view import view_of

_LEAVING = ("next", "step", "back", "question", "alone", "student", "marks")
_HERE = Path(__file__).parent


class DeskWidget(anywidget.AnyWidget):
    _esm = (_HERE / "desk.js").read_text(encoding="utf-8")
    _css = (_HERE / "desk.css").read_text(encoding="utf-8")
    view: Any = traitlets.Dict().tag(sync=True)
    frame = traitlets.Unicode().tag(sync=True)

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self.desk, self._framed, self._replies = desk, object(), 0
        self._refused = self._problem = ""  # an action, and why. These stay until they are heard
        self.on_msg(lambda _, message, __: self.receive(**message))
        desk.begin()
        self.view = view_of(desk)
        self.receive("nowhere", desk.turn, [])

    def receive(self, action: str, turn: int, words: list[str]) -> None:
        desk, view, failed = self.desk, self.view, False
        desk.news = desk.news if action == "nowhere" else ""
        self._replies += 1  # so that every action is answered
        try:
            if action == "heard":
                self._refused, self._problem = "", ""
            elif not hasattr(desk, f"go_{action}"):
                desk.act(action, turn, *words)
            elif not self._must_stay(action):
                getattr(desk, f"go_{action}")(*words)
            if self._ends_the_refusal(action):
                self._refused, self._problem = "", ""
        except Exception as error:  # Jupyter would show it nowhere
            self._refused, self._problem, failed = action, _in_words(error), True
        problem = self._problem
        with self.hold_sync():
            try:
                if self._framed != (now := (desk.place(desk.key), desk.whole, desk.students[:1])):
                    self.frame, self._framed = self._frame(), now
                view = view_of(desk)
            except Exception as error:
                problem = _in_words(error)
            reply = {"action": action, "words": words, "reply": self._replies, "failed": failed}
            self.view = view | reply | {"problem": problem}
        desk.marking.feedback.write_soon()

    def _ends_the_refusal(self, action: str) -> bool:
        """Doing it again does, except that another tick may be of another item."""
        if self._refused == "student":  # a search that found nobody lost no work
            return action != "nowhere"
        return action == self._refused and action != "tick"

    def _must_stay(self, action: str) -> bool:
        """A quick typist has not yet seen that a change was refused."""
        return bool(self._problem) and action in _LEAVING and self._refused != "student"

    def _frame(self) -> str:
        desk = self.desk
        if not desk.students:
            return ""
        if desk.question and not desk.whole:
            return answer_frame(desk.index, desk.students[0], desk.question)
        return notebook_frame(desk.master, desk.index, desk.students[0])

    def __repr__(self) -> str:
        return "The marking desk. Run this cell to open it."


def _in_words(error: Exception) -> str:
    return str(error) if isinstance(error, KitError) else f"That failed: {error!r}"
