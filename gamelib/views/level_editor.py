"""Draw a bounty level, and take it away as Python."""

from pathlib import Path
from typing import Any, ClassVar

from gamelib.bounty import picture
from gamelib.bounty.bounties import Bounty, add, multiply
from gamelib.bounty.levels import Level, Square
from gamelib.bounty.rules import Rules

from .calling import Problem
from .panel import Editor, button, copyable, editor_keys, entry, row

TOOLS = ("wall", "add", "multiply", "player", "erase")


class LevelEditor(Editor):
    """Edit a copy of `level`, for `rules` or the working folder's. The result is in `.level`."""

    TITLE = "Level editor"
    HELP = (
        "Choose a tool (W, A, M, P or E), then click a square. "
        "The arrow keys move the cursor, and Enter uses the tool."
    )
    KEYS: ClassVar = editor_keys(TOOLS)

    def __init__(self, level: Level | None = None, rules: Rules | None = None) -> None:
        self._rules = rules or Rules.of(Path.cwd())
        self.side = self._rules.size
        level = level or Level()
        self._walls = set(level.walls)
        self._given = {(x, y): function for x, y, function in level.bounties}
        self._bounties = dict(self._given)
        self._player = self.cursor = (level.player_x, level.player_y)
        self.tool = "wall"
        super().__init__()

    @property
    def level(self) -> Level:
        bounties = [(x, y, self._bounties[x, y]) for x, y in sorted(self._bounties)]
        return Level(sorted(self._walls), bounties, *self._player)

    @property
    def python(self) -> str:
        arguments = "".join(
            f"    {name}={value!r},\n" for name, value in self.level._asdict().items()
        )
        return f"Game(\n{arguments})"

    def do_use(self) -> None:
        square, was_wall = self.cursor, self.cursor in self._walls
        if self.tool == "wall" and square == self._player:
            raise Problem("The player is there. Move the player first.")
        if self.tool == "add":
            self._bounties[square] = add(self._amount())
        elif self.tool == "multiply":
            self._bounties[square] = multiply(self._amount())
        elif self.tool == "player":
            self._player = square
        else:
            self._bounties.pop(square, None)
        if self.tool == "wall" and not was_wall:
            self._walls.add(square)
        else:
            self._walls.discard(square)

    def drawing(self) -> Any:
        return [sorted(self._walls), self._labels(), self._player]

    def restore(self, drawing: Any) -> None:
        walls, labels, player = drawing
        self._bounties = {(x, y): self._labelled(label, (x, y)) for x, y, label in labels}
        self._walls, self._player = {(x, y) for x, y in walls}, tuple(player)

    def _labels(self) -> list[tuple[int, int, str]]:
        return [(x, y, picture.label(function)) for x, y, function in self.level.bounties]

    def _labelled(self, label: str, square: Square) -> Bounty:
        """The level may have come with any function, but one that was drawn adds or multiplies."""
        if square in self._given and picture.label(self._given[square]) == label:
            return self._given[square]
        return multiply(int(label[1:])) if label[0] == "×" else add(int(label.replace("−", "-")))

    def _amount(self) -> int:
        try:
            return int(self.fields.get("amount", "2"))
        except ValueError:
            raise Problem("The amount must be a whole number, such as 5 or -2.") from None

    def picture(self) -> str:
        scene = picture.Scene(walls=sorted(self._walls), bounties=self._labels(),
                              player=self._player, saved=None, score="0", target=self.cursor,
                              rules=self._rules[:3])  # fmt: skip
        return picture.draw(scene, clickable=True)

    def status(self) -> str:
        counts = f"Walls: {len(self._walls)}. Bounties: {len(self._bounties)}."
        return f"Cursor at {self.cursor}, tool {self.tool}. Player at {self._player}. {counts}"

    def controls(self) -> str:
        tools = (button(tool.title(), f"tool {tool}", tool == self.tool) for tool in TOOLS)
        amount = entry("Amount", "amount", "nothing", value=2, size=4)
        python = copyable("the level as Python", self.python)
        return row(*tools) + row(amount) + self.unsaved_warning() + python
