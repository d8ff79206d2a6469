"""Build an input for the board harness by hand, or paste one and step through it."""

import json
from typing import Any, ClassVar

from gamelib.jsonstream import BadStream, read_values
from gamelib.svg import tag
from gamelib.tsuro import picture
from gamelib.tsuro.numbering import COLOURS, PATHS, PORTS
from gamelib.tsuro.picture import State

from .panel import Editor, Problem, button, copyable, editor_keys, menu, row
from .tsuro_moves import MakeBoard, Position, reference_board

TOOLS = ("tile", "avatar", "erase")


class CaseBuilder(Editor):
    """`text` is harness input to start from. `board` makes the board that plays the actions."""

    TITLE = "Case builder"
    HELP = (
        "Choose a tool (T, A or E), then click a square, or use the arrow keys and Enter. "
        "R rotates the tile. B and N step back and forward through the actions."
    )
    KEYS: ClassVar = editor_keys(TOOLS) | {"r": "rotate", "b": "back", "n": "forward"}

    def __init__(self, text: str = "[]", board: MakeBoard | None = None) -> None:
        self._make_board = board or reference_board
        self._state: State = []
        self._actions: list[Any] = []
        self._steps = [Position([], {})]
        self.tool, self._tile, self._colour, self._port = "avatar", [0, 0], "red", "E"
        super().__init__()
        self.act("load", pasted=text)

    @property
    def json(self) -> str:
        return "\n".join(json.dumps(value) for value in [self._state, *self._actions])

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
        self._steps = [Position(self._state, {})]

    def do_add(self) -> None:
        self._actions.append([self._colour, self._tile])
        while len(self._steps) <= len(self._actions):
            self.do_forward()

    def do_drop(self) -> None:
        self._actions = self._actions[:-1]
        del self._steps[len(self._actions) + 1 :]

    def do_forward(self) -> None:
        for colour, tile in self._actions[len(self._steps) - 1 :][:1]:
            self._steps.append(self._steps[-1].after(self._make_board, colour, tile))

    def do_back(self) -> None:
        self._steps = self._steps[:-1] or self._steps

    def do_load(self) -> None:
        try:
            values = read_values(self.fields.get("pasted", ""))
        except BadStream as error:
            raise Problem(str(error)) from None
        if not values or not isinstance(state := values[0][1], list):
            raise Problem("Paste a state array, followed by any actions.")
        for number, place in enumerate(state, start=1):
            if not picture.is_place(place):
                raise Problem(f"Entry {number} of the state is not a place: {json.dumps(place)}")
        for where, action in values[1:]:
            match action:
                case [colour, tile] if colour in COLOURS and picture.is_tile(tile):
                    continue
            raise Problem(f"{where}: an action is [colour, tile-pat].")
        self._state, self._actions = state, [action for _, action in values[1:]]
        self._steps = [Position(state, {})]

    def picture(self) -> str:
        return picture.draw(self._steps[-1].scene() | {"cursor": self.cursor}, clickable=True)

    def status(self) -> str:
        step = f"After {len(self._steps) - 1} of {len(self._actions)} actions"
        return f"{step}: {picture.summary(self._steps[-1].state)} Cursor at {self.cursor}."

    def controls(self) -> str:
        pasted = tag("textarea", data_field="pasted", rows=2, aria_label="Harness JSON to load",
                     placeholder="Paste harness JSON here")  # fmt: skip
        return "".join([
            row(*(button(tool.title(), f"tool {tool}", tool == self.tool) for tool in TOOLS)),
            row(picture.draw_tile(self._tile, width=84), button("Rotate", "rotate"),
                menu("Tile", "index", range(len(PATHS)), self._tile[0])),
            row(menu("Colour", "colour", COLOURS, self._colour),
                menu("Port", "port", PORTS, self._port)),
            row(button("Add action", "add"), button("Remove last", "drop"),
                button("Step back", "back"), button("Step forward", "forward")),
            copyable("the harness JSON", self.json),
            pasted,
            row(button("Load", "load")),
        ])  # fmt: skip
