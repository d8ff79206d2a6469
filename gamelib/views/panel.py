"""What all playable boards share: a picture, a status line, controls, and safe calls."""

import json
from collections.abc import Callable, Iterable, Sequence
from html import escape
from itertools import count
from typing import Any, ClassVar

import ipywidgets

from gamelib.guard import explained
from gamelib.svg import tag

from .calling import Problem, start_listening
from .face import Face
from .still import is_being_graded, show_with_still

UNSAVED = "This drawing is not saved in the notebook. Copy it to keep it."
NO_PICTURE = '<svg xmlns="http://www.w3.org/2000/svg" width="400" height="40"></svg>'

_view_numbers = count()


class Panel(ipywidgets.Box):  # type: ignore[misc]
    """The action "left 2", from a key or a control, calls `do_left("2")` and redraws."""

    children: Sequence[Face]

    TITLE: ClassVar[str]
    HELP: ClassVar[str]
    KEYS: ClassVar[dict[str, str]]

    def __init__(self, first_action: str = "nothing") -> None:
        super().__init__(layout={"display": "block"})
        self.still = f"gk-still-{self.model_id}"
        self.fields: dict[str, str] = {}
        self.view: dict[str, Any] = {"picture": NO_PICTURE, "status": "", "controls": ""}
        self.act(first_action)
        if not is_being_graded():
            self._put_on_a_new_face()

    def _put_on_a_new_face(self) -> None:
        face = Face(view=self.view, still=self.still)
        face.on_msg(self._receive)
        old_faces, self.children = self.children, [face]
        for old in old_faces:
            old.close()

    def _receive(self, face: Face, message: dict[str, Any], buffers: object) -> None:
        if "action" in message:
            self.act(message["action"], **message["fields"])
        elif message.get("hearing") == "test":  # face.js says why
            face.send({})
        elif message.get("hearing") == "lost":
            self._put_on_a_new_face()

    def act(self, action: str, **fields: str) -> None:
        name, *arguments = action.split()
        self.fields = fields
        problems: list[str] = []
        printed = start_listening()

        def guarded(step: Callable[[], Any], otherwise: object = None) -> Any:
            try:
                return step()
            except Problem as problem:
                problems.append(str(problem))
            except Exception as error:  # Jupyter would show it nowhere
                problems.append("\n".join(explained(error)))
            return otherwise

        guarded(lambda: getattr(self, f"do_{name}")(*arguments))
        self.view = {
            "number": next(_view_numbers),  # so that every action is answered
            "title": self.TITLE,
            "help": self.HELP,
            "keys": self.KEYS,
            "picture": guarded(self.picture, self.view["picture"]),
            "status": guarded(self.status, self.view["status"]),
            "controls": guarded(self.controls, self.view["controls"]),
            **guarded(self.extras, {}),
        }
        standing = guarded(self.standing_problem)
        self.view["problem"] = "\n".join(dict.fromkeys(problems)) or standing
        self.view["printed"] = printed.text
        for face in self.children:
            face.view = self.view

    def do_nothing(self) -> None:
        """Only redraw."""

    def picture(self) -> str:
        raise NotImplementedError

    def status(self) -> str:
        raise NotImplementedError

    def controls(self) -> str:
        raise NotImplementedError

    def extras(self) -> dict[str, Any]:
        """What only some boards tell the page: a `slider`, a `next` action, or a `drawing`."""
        return {}

    def standing_problem(self) -> str:
        return ""

    def __repr__(self) -> str:
        return f"{self.TITLE}. {self.view.get('status', '')}"

    def _ipython_display_(self) -> None:
        show_with_still(self, self.view["picture"], self.still)


class Editor(Panel):
    """A board with a cursor, and a tool that is used on the square under it.

    The browser's tab keeps the latest drawing, and offers it to a new editor that starts alike.
    """

    tool: str
    side = 10  # squares
    cursor = (0, 0)

    def __init__(self) -> None:
        self._start = self.drawing()
        super().__init__()

    def drawing(self) -> Any:
        """What has been drawn, as plain data."""
        raise NotImplementedError

    def restore(self, drawing: Any) -> None:
        raise NotImplementedError

    def do_restore(self) -> None:
        self.restore(json.loads(self.fields["drawing"]))

    def extras(self) -> dict[str, Any]:
        return {"start": json.dumps(self._start), "drawing": json.dumps(self.drawing())}

    def do_tool(self, tool: str) -> None:
        self.tool = tool

    def do_cursor(self, dx: str, dy: str) -> None:
        self.cursor = nudged(self.cursor, dx, dy, self.side)

    def do_square(self, x: str, y: str) -> None:
        self.cursor = int(x), int(y)
        self.do_use()

    def do_use(self) -> None:
        raise NotImplementedError

    def unsaved_warning(self) -> str:
        return warning(UNSAVED) if self.drawing() != self._start else ""


def row(*controls: str) -> str:
    return tag("div", *controls, class_="gk-row")


def button(words: str, action: str, pressed: bool | None = None, name: str | None = None) -> str:
    state = None if pressed is None else str(pressed).lower()
    return tag("button", escape(words), data_action=action, aria_pressed=state, aria_label=name)


def menu(words: str, action: str, choices: Iterable[object], chosen: object) -> str:
    """A drop-down list. Its action is given the position of the choice."""
    items = (
        tag("option", escape(str(choice)), value=i, selected="" if choice == chosen else None)
        for i, choice in enumerate(choices)
    )
    return tag("label", escape(words), tag("select", *items, data_action=action, aria_label=words))


def entry(words: str, field: str, action: str, **attributes: object) -> str:
    box = tag("input", data_field=field, data_action=action, **attributes)
    return tag("label", escape(words), box)


def copyable(words: str, content: str) -> str:
    box = tag("textarea", escape(content), readonly="", rows=6, wrap="off", aria_label=words)
    return tag("div", box, row(button(f"Copy {words}", "copy")), class_="gk-copyable")


def warning(words: str) -> str:
    return tag("p", escape(words), class_="gk-warning")


def arrow_keys(action: str, prefix: str = "") -> dict[str, str]:
    steps = {"Left": "-1 0", "Right": "1 0", "Up": "0 -1", "Down": "0 1"}
    return {f"{prefix}Arrow{name}": f"{action} {step}" for name, step in steps.items()}


def editor_keys(tools: Iterable[str]) -> dict[str, str]:
    """Each tool is chosen by its first letter."""
    choosing = {tool[0]: f"tool {tool}" for tool in tools}
    return arrow_keys("cursor") | choosing | {"Enter": "use", " ": "use"}


def nudged(square: tuple[int, int], dx: str, dy: str, side: int = 10) -> tuple[int, int]:
    """Move a cursor, keeping it on the board."""
    return min(side - 1, max(0, square[0] + int(dx))), min(side - 1, max(0, square[1] + int(dy)))
