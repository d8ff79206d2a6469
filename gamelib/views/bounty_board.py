"""A playable board for any bounty `Game`."""

from collections.abc import Mapping
from copy import deepcopy
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, TypedDict

from gamelib.bounty import picture
from gamelib.bounty.levels import BEST_SCORES, LEVELS, Level, Square
from gamelib.bounty.picture import Scene
from gamelib.bounty.rules import Rules
from gamelib.svg import short, tag

from .current import current
from .panel import Panel, Problem, arrow_keys, button, call, entry, menu, nudged, row

ARROWS = {"left": "←", "up": "↑", "down": "↓", "right": "→"}
LONGEST_TRAIL = 200  # letters of one move string that are traced
YOURS = "Your game"


class Moment(NamedTuple):
    game: Any
    scene: Scene


class Preview(TypedDict, total=False):
    target: Square
    route: str


class BountyBoard(Panel):
    """Play `game`: a `Game` class, such as your own, or one game of it. Yours is not changed.

    Unless `rules` are given, it is drawn for the game's own, or else those of the working folder.
    """

    TITLE = "Bounty board"
    HELP = (
        "Click the board, then use the arrow keys. S saves, U undoes, R resets. "
        "Click a square, or use Shift and the arrows, to see suggest_move."
    )
    KEYS: ClassVar = {
        **{f"Arrow{name.title()}": f"step {name}" for name in ARROWS},
        **arrow_keys("aim", "Shift+"),
        "s": "step save",
        "u": "undo",
        "r": "reset",
    }

    def __init__(
        self, game: Any = None, levels: Mapping[str, Level] = LEVELS, rules: Rules | None = None
    ) -> None:
        self._given = _reference_game() if game is None else game
        own = rules or getattr(self._given, "rules", None)
        self._rules = own if isinstance(own, Rules) else Rules.of(Path.cwd())
        is_maker = callable(self._given)
        self._maker: Any = self._given if is_maker else type(self._given)
        self._levels = levels
        self._names = [*levels] if is_maker else [YOURS, *levels]
        self._level = self._names[0]
        self._history: list[Moment] = []
        self._preview = Preview()
        self._restarted = False
        super().__init__("reset")

    @property
    def game(self) -> Any:
        """The game as it now stands. One that an earlier class made is not played on."""
        if not self._history or current(self._maker) != self._maker:
            self._restarted = len(self._history) > 1
            self.do_reset()
        return self._history[-1].game

    def act(self, action: str, **fields: str) -> None:
        self._restarted = False
        super().act(action, **fields)

    def do_reset(self) -> None:
        self._maker, self._history, self._preview = current(self._maker), [], Preview()
        self._remember(call("Game", self._start), [])

    def do_level(self, number: str) -> None:
        self._level = self._names[int(number)]
        self.do_reset()

    def do_undo(self) -> None:
        if len(self._history) > 1:
            self._history.pop()
        self._preview = Preview()

    def do_step(self, name: str) -> None:
        game = self._copy()
        call(name, lambda: getattr(game, name)())
        self._remember(game, [])

    def do_move(self) -> None:
        letters, game, tracer = self.fields.get("moves", ""), self._copy(), self._copy()
        call("move", lambda: game.move(letters))

        def trace() -> list[Any]:
            squares = []
            for letter in "".join(letters.split())[:LONGEST_TRAIL]:
                tracer.move(letter)
                squares.append(picture.snapshot(tracer, self._rules)["player"])
            return squares

        self._remember(game, call("move", trace))

    def do_square(self, x: str, y: str) -> None:
        target, game = (int(x), int(y)), self._copy()
        self._preview = {"target": target}
        route = call("suggest_move", lambda: game.suggest_move(*target))
        if not isinstance(route, str):
            raise Problem(f"suggest_move gave a {type(route).__name__}, not a string.")
        self._preview["route"] = route

    def do_aim(self, dx: str, dy: str) -> None:
        start = self._preview.get("target") or self._scene()["player"] or (0, 0)
        self.do_square(*map(str, nudged(start, dx, dy, self._rules.size)))

    def _start(self) -> Any:
        if self._level in self._levels:
            return self._maker(*deepcopy(self._levels[self._level]))
        game = deepcopy(self._given)
        game.__class__ = self._maker
        return game

    def _copy(self) -> Any:
        """Moves are made on a copy, so one that fails half-way leaves the board as it was."""
        return call("Game", partial(deepcopy, self.game))

    def _remember(self, game: Any, passed: list[Any]) -> None:
        scene = call("Game", lambda: picture.snapshot(game, self._rules))
        trail = [*self._scene().get("trail", []), *passed, scene["player"]]
        self._history.append(Moment(game, scene | {"trail": [s for s in trail if s]}))
        self._preview = Preview()

    def _scene(self) -> Scene:
        return self._history[-1].scene if self._history else picture.snapshot(None, self._rules)

    def picture(self) -> str:
        return picture.draw({**self._scene(), **self._preview}, clickable=True)

    def status(self) -> str:
        words = picture.summary(self._scene()) if self._history else "There is no game yet."
        if self._restarted:
            words += " Your class has changed, so the level began again."
        if "route" in self._preview:
            route = short(self._preview["route"], 40)
            words += f' suggest_move{self._preview["target"]} gives "{route}".'
        return words

    def controls(self) -> str:
        best = BEST_SCORES.get(self._level) if self._levels is LEVELS else None
        target = tag("span", f"Best score: {best}") if best else ""
        moves = entry("Moves", "moves", "move", placeholder=self._rules.spell("rrd"), size=10)
        return "".join([
            row(menu("Level", "level", self._names, self._level), target),
            row(*(button(arrow, f"step {name}", name=name) for name, arrow in ARROWS.items())),
            row(button("Save", "step save"), button("Undo", "undo"), button("Reset", "reset")),
            row(moves, button("Go", "move")),
        ])  # fmt: skip


def _reference_game() -> Any:
    try:
        from gamelib.bounty.game import Game
    except ImportError:
        raise TypeError("this folder has no ready-made game: try BountyBoard(Game)") from None
    return Game
