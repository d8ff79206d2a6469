"""Build a test of the board harness by hand, or paste one and step through it."""

import json
from copy import deepcopy
from typing import Any, ClassVar

from gamelib.jsonstream import BadStream, read_values
from gamelib.svg import tag
from gamelib.tsuro import picture
from gamelib.tsuro.numbering import COLOURS, PATHS, PORTS
from gamelib.tsuro.picture import Scene, State

from .calling import Problem
from .panel import Editor, button, copyable, editor_keys, menu, row
from .tsuro_flaws import flaw
from .tsuro_moves import Loop, MakeBoard, Position, follow_board

TOOLS = ("tile", "avatar", "erase")
FORMS = ("a Python test", "harness JSON")


class CaseBuilder(Editor):
    """`text` is harness input to start from. `board` makes the board that plays the actions."""

    TITLE = "Case builder"
    HELP = (
        "Choose a tool (T, A or E), then click a square, or use the arrow keys and Enter. "
        "R rotates the tile. B and N step back and forward through the actions."
    )
    KEYS: ClassVar = editor_keys(TOOLS) | {"r": "rotate", "b": "back", "n": "forward"}

    def __init__(self, text: str = "[]", board: MakeBoard | None = None) -> None:
        self._make_board = follow_board(board)
        self._state: State = []
        self._actions: list[Any] = []
        self._step = 0  # how many of the actions are shown as played
        self._played = 0  # fewer, if one of them failed
        self._position, self._loop, self._problem = Position([], {}), "", ""
        self._form = FORMS[0]
        self.tool, self._tile, self._colour, self._port = "avatar", [0, 0], "red", "E"
        self._refused = ""  # why the text that it was given is not on the board
        try:
            self._load(text)
        except Problem as problem:
            self._refused = str(problem)
        super().__init__()

    def drawing(self) -> Any:
        return deepcopy([self._state, self._actions])

    def restore(self, drawing: Any) -> None:
        (self._state, self._actions), self._step = drawing, 0

    @property
    def json(self) -> str:
        return "\n".join(json.dumps(value) for value in [self._state, *self._actions])

    @property
    def python(self) -> str:
        """One entry for a list of tests. The answer is for its author to work out."""
        parts = json.dumps(self._state), json.dumps(self._actions), '"your expected answer here"'
        return "(\n" + "".join(f"    {part},\n" for part in parts) + "),"

    def do_form(self, number: str) -> None:
        self._form = FORMS[int(number)]

    def do_index(self, index: str) -> None:
        self._tile = [int(index), self._tile[1]]

    def do_rotate(self) -> None:
        self._tile = [self._tile[0], (self._tile[1] + 90) % 360]

    def do_colour(self, number: str) -> None:
        self._colour = COLOURS[int(number)]

    def do_port(self, number: str) -> None:
        self._port = PORTS[int(number)]

    def do_use(self) -> None:
        tiles, avatars = picture.contents(self._state)
        if self.tool == "erase":
            tiles.pop(self.cursor, None)
        elif self.tool == "tile":
            tiles[self.cursor] = self._tile
        else:
            tiles.setdefault(self.cursor, self._tile)
            avatars[self._colour] = (*self.cursor, self._port)
        standing = [(c, port, x, y) for c, (x, y, port) in avatars.items() if (x, y) in tiles]
        taken = {(x, y) for *_, x, y in standing}
        self._state = [[list(tiles[x, y]), c, port, x, y] for c, port, x, y in standing]
        self._state += [[list(t), x, y] for (x, y), t in tiles.items() if (x, y) not in taken]
        self._step = 0

    def do_add(self) -> None:
        if reason := self._flaw():
            raise Problem(reason)
        self._step = len(self._actions)
        self._play()
        if self._loop:
            raise Problem("Nothing is played after a loop. Remove that action first.")
        if self._colour not in self._position.avatars:
            raise Problem(f"Not added: {self._colour} is not on the board at that point.")
        self._actions.append([self._colour, self._tile])
        self._step = len(self._actions)

    def do_drop(self) -> None:
        self._actions = self._actions[:-1]
        self._step = min(self._step, len(self._actions))

    def do_forward(self) -> None:
        self._step = min(self._step + 1, len(self._actions))

    def do_back(self) -> None:
        self._step = max(self._step - 1, 0)

    def do_load(self) -> None:
        self._load(self.fields.get("pasted", ""))

    def _load(self, text: str) -> None:
        try:
            values = read_values(text)
        except BadStream as error:
            raise Problem(str(error)) from None
        state = values[0][1] if values else None
        if not isinstance(state, list):
            raise Problem("Paste a state array, followed by any actions.")
        for number, place in enumerate(state, start=1):
            if not picture.is_place(place):
                raise Problem(f"Entry {number} of the state is not a place: {json.dumps(place)}")
        for where, action in values[1:]:
            match action:
                case [colour, tile] if colour in COLOURS and picture.is_tile(tile):
                    continue
            raise Problem(f"{where}: an action is [colour, tile-pat].")
        if reason := flaw(state):
            raise Problem(f"Not loaded, since the state is not valid: {reason}.")
        self._state, self._actions, self._step = state, [action for _, action in values[1:]], 0

    def _flaw(self) -> str:
        if reason := flaw(self._state):
            return f"This is not a valid test yet: {reason}."
        avatars = picture.contents(self._state)[1]
        for colour, _ in self._actions:
            if colour not in avatars:
                return f"This is not a valid test yet: {colour} acts, but is not on the board."
        return ""

    def _play(self) -> Scene:
        """Play up to the step from the very start, since the board's code may have changed."""
        self._position, self._loop, self._problem = Position(self._state, {}), "", self._flaw()
        self._played = 0
        for number, (colour, tile) in enumerate(self._actions[: self._step], start=1):
            if self._problem:
                break
            before = self._position
            try:
                self._position = before.after(self._make_board, colour, tile)
                self._played = number
            except Loop as loop:
                self._step, self._played, self._loop = number, number, str(loop)
                routes = before.routes(self._make_board, colour, tile)
                pending = before.pending(colour, tile)
                return {**before.scene(), "pending": pending, "previews": routes}
            except Problem as problem:
                self._problem = f"Action {number}: {problem}"
        return self._position.scene()

    def picture(self) -> str:
        return picture.draw(self._play() | {"cursor": self.cursor}, clickable=True)

    def standing_problem(self) -> str:
        return self._problem if self._state else self._refused or self._problem

    def status(self) -> str:
        step = f"After {self._played} of {len(self._actions)} actions"
        outcome = self._loop or picture.summary(self._position.state)
        return f"{step}: {outcome} Cursor at {self.cursor}."

    def controls(self) -> str:
        pasted = tag("textarea", data_field="pasted", rows=1, aria_label="Harness JSON to load",
                     placeholder="Paste harness JSON here")  # fmt: skip
        case = self.python if self._form == FORMS[0] else self.json
        return "".join([
            row(*(button(tool.title(), f"tool {tool}", tool == self.tool) for tool in TOOLS)),
            row(picture.draw_tile(self._tile, width=72),
                tag("div", row(menu("Tile", "index", range(len(PATHS)), self._tile[0])),
                    button("Rotate", "rotate"))),
            row(menu("Colour", "colour", COLOURS, self._colour),
                menu("Port", "port", PORTS, self._port)),
            row(button("Add action", "add"), button("Remove last", "drop"),
                button("Step back", "back"), button("Step forward", "forward")),
            self.unsaved_warning(),
            row(menu("Show as", "form", FORMS, self._form)),
            "" if self._flaw() else copyable("the case", case),
            pasted,
            row(button("Load", "load")),
        ])  # fmt: skip
