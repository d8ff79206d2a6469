"""What all playable boards share: a picture, a status line, controls, and safe calls."""

from collections.abc import Callable, Iterable
from contextvars import ContextVar
from html import escape
from itertools import count
from pathlib import Path
from typing import Any, ClassVar

import anywidget
import traitlets

from gamelib.guard import Sink, attempt, describe, own_lines
from gamelib.svg import tag

from .still import ADVICE, show_with_still

HERE = Path(__file__).parent
UNSAVED = "This drawing is not saved: running the cell again wipes it. Copy it to keep it."

_printed: ContextVar[Sink] = ContextVar("printed")  # by the code that the latest action called
_view_numbers = count()


class Problem(Exception):
    """Something to say beside the board."""


def call(name: str, action: Callable[[], Any]) -> Any:
    """Run code that may be unfinished or wrong. `name` is what to call it if so."""
    value, error, printed = attempt(action)
    show_printed(printed)
    missing = isinstance(error, AttributeError) and not own_lines(error)
    if missing or isinstance(error, NotImplementedError):
        raise Problem(f"{name} is not written yet.")
    if error:
        raise Problem("\n".join([f"{name}: {describe(error)}", *own_lines(error)])) from error
    return value


def show_printed(text: str) -> None:
    _printed.get(Sink()).write(text)


class Panel(anywidget.AnyWidget):
    """The action "left 2", from a key or a control, calls `do_left("2")` and redraws."""

    _esm = (HERE / "panel.js").read_text(encoding="utf-8")
    _css = (HERE / "panel.css").read_text(encoding="utf-8")
    view: Any = traitlets.Dict().tag(sync=True)
    still = traitlets.Unicode().tag(sync=True)  # the CSS class of its still picture
    advice = traitlets.Unicode(ADVICE).tag(sync=True)

    TITLE: ClassVar[str]
    HELP: ClassVar[str]
    KEYS: ClassVar[dict[str, str]]

    def __init__(self, first_action: str = "nothing") -> None:
        super().__init__()
        self.still = f"gk-still-{self.model_id}"
        self.fields: dict[str, str] = {}
        self.on_msg(lambda _, message, __: self.act(message["action"], **message["fields"]))
        self.act(first_action)

    def act(self, action: str, **fields: str) -> None:
        name, *arguments = action.split()
        self.fields, problem = fields, ""
        _printed.set(printed := Sink())
        try:
            getattr(self, f"do_{name}")(*arguments)
        except Problem as error:
            problem = str(error)
        except Exception as error:  # Jupyter would show it nowhere
            problem = describe(error)
        self.view = {
            "number": next(_view_numbers),  # so that every action is answered
            "title": self.TITLE,
            "help": self.HELP,
            "keys": self.KEYS,
            "picture": self.picture(),
            "status": self.status(),
            "controls": self.controls(),
            "problem": problem or self.standing_problem(),
            "printed": printed.text,
        }

    def do_nothing(self) -> None:
        """Only redraw."""

    def picture(self) -> str:
        raise NotImplementedError

    def status(self) -> str:
        raise NotImplementedError

    def controls(self) -> str:
        raise NotImplementedError

    def standing_problem(self) -> str:
        return ""

    def __repr__(self) -> str:
        return f"{self.TITLE}. {self.view.get('status', '')}"

    def _ipython_display_(self) -> None:
        show_with_still(self, self.view["picture"], self.still)


class Editor(Panel):
    """A board with a cursor, and a tool that is used on the square under it."""

    tool: str
    side = 10  # squares
    cursor = (0, 0)
    edited = False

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
        return warning(UNSAVED) if self.edited else ""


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
