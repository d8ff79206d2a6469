"""A playable board for any bounty `Game`."""

import inspect
import sys
from collections.abc import Callable, Collection, Mapping
from copy import deepcopy
from functools import partial
from pathlib import Path
from types import FrameType
from typing import Any, ClassVar, NamedTuple, TypedDict

from gamelib.bounty import picture
from gamelib.bounty.levels import LEVELS, Level, Square, draw_levels
from gamelib.bounty.picture import Scene
from gamelib.bounty.rules import Rules
from gamelib.guard import attempt
from gamelib.svg import short, tag

from .calling import Problem, call, gave
from .current import current, follow
from .panel import Panel, arrow_keys, button, entry, menu, nudged, row
from .recipe import recipe_for_argument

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
        game = _reference_game() if game is None else game
        if isinstance(game, Collection | int | float):
            raise TypeError(f"BountyBoard needs Game or Game(...), not a {type(game).__name__}")
        own = rules or getattr(game, "rules", None)
        self._rules = own if isinstance(own, Rules) else Rules.of(Path.cwd())
        levels, self._best_scores = (
            draw_levels(self._rules.levels) if levels is LEVELS else (levels, {})
        )
        self._levels = {name: _followed(level) for name, level in levels.items()}
        self._note = ""
        self._make_yours: Callable[[], Any] | None = None
        self._make_any: Callable[[], Any]  # gives what makes a game from a level
        self._kind: Any = None  # the class of the game on the board
        if _makes_one_game(game):
            self._own_name, latest = game.__name__, follow(game)
            self._make_yours = lambda: latest()()
            self._make_any = lambda: type(latest()())
            self._note = f" {game.__name__} was given without (), so the board has called it."
        elif callable(game):
            self._own_name, self._make_any = getattr(game, "__name__", "Game"), follow(game)
        else:
            self._own_name, self._make_any = type(game).__name__, follow(type(game))
            self._make_yours = self._way_to_remake(game, sys._getframe(1))
        self._names = [YOURS, *levels] if self._make_yours else [*levels]
        self._level = self._names[0]
        self._history: list[Moment] = []
        self._preview = Preview()
        self._restarted = False
        super().__init__("reset")

    @property
    def game(self) -> Any:
        """The game as it now stands. One that an earlier class made is not played on."""
        if not self._history or current(self._kind) is not self._kind:
            self._restarted = len(self._history) > 1
            self.do_reset()
        return self._history[-1].game

    def act(self, action: str, **fields: str) -> None:
        self._restarted = False
        super().act(action, **fields)

    def do_reset(self) -> None:
        self._history, self._preview = [], Preview()
        game = call(self._own_name, self._start)
        if game is None:
            raise Problem(gave(self._own_name, game, "a game."))
        self._kind = type(game)
        self._remember(game, [])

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

        self._remember(game, attempt(trace).value or [])  # it has been heard and judged once

    def do_square(self, x: str, y: str) -> None:
        target, game = (int(x), int(y)), self._copy()
        self._preview = {"target": target}
        route = call("suggest_move", lambda: game.suggest_move(*target))
        if not isinstance(route, str):
            raise Problem(gave("suggest_move", route, "a string."))
        self._preview["route"] = route

    def do_aim(self, dx: str, dy: str) -> None:
        start = self._preview.get("target") or self._scene()["player"] or (0, 0)
        self.do_square(*map(str, nudged(start, dx, dy, self._rules.size)))

    def _start(self) -> Any:
        if self._make_yours and self._level not in self._levels:
            return self._make_yours()
        return self._make_any()(*self._levels[self._level]())

    def _way_to_remake(self, game: Any, caller: FrameType) -> Callable[[], Any]:
        """By running again the code that made it, if that gives this very game. Else by copying."""

        def faithful_recipe() -> Callable[[], Any] | None:
            make = recipe_for_argument(caller, "game")
            again = make() if make else game
            alike = picture.snapshot(again, self._rules) == picture.snapshot(game, self._rules)
            return make if alike and again is not game and type(again) is type(game) else None

        if make := attempt(faithful_recipe).value:
            return lambda: deepcopy(make())
        kept = attempt(lambda: deepcopy(game)).value or game

        def copy() -> Any:
            twin = current(deepcopy(kept))
            vars(twin).update(current(vars(twin)))
            if type(twin) is not type(kept):
                self._note = " An earlier __init__ made your game. To use today's, make it again."
            return twin

        return copy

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
        if self._level == YOURS and len(self._history) == 1:
            words += self._note
        if "route" in self._preview:
            route = short(self._preview["route"], 40)
            words += f' suggest_move{self._preview["target"]} gives "{route}".'
        return words

    def controls(self) -> str:
        best = self._best_scores.get(self._level)
        target = tag("span", f"Best score: {best}") if best else ""
        moves = entry("Moves", "moves", "move", placeholder=self._rules.spell("rrd"), size=10)
        return "".join([
            row(menu("Level", "level", self._names, self._level), target),
            row(*(button(arrow, f"step {name}", name=name) for name, arrow in ARROWS.items())),
            row(button("Save", "step save"), button("Undo", "undo"), button("Reset", "reset")),
            row(moves, button("Go", "move")),
        ])  # fmt: skip


def _followed(level: Level) -> Callable[[], Any]:
    """How to get a copy of a level, with the latest version of each bounty."""
    walls, bounties, *player = Level(*level)
    latest = [(x, y, follow(bounty)) for x, y, bounty in bounties]
    return lambda: deepcopy([walls, [(x, y, bounty()) for x, y, bounty in latest], *player])


def _makes_one_game(code: object) -> bool:
    """Such as `GameProducer.game1`, which takes no level."""
    is_function = inspect.isfunction(code) or inspect.ismethod(code)
    return is_function and not inspect.signature(code).parameters  # type: ignore[arg-type]


def _reference_game() -> Any:
    try:
        from gamelib.bounty.game import Game
    except ImportError:
        words = "the board was given no game, or None, and this folder has no ready-made one"
        raise TypeError(f"{words}: try BountyBoard(Game)") from None
    return Game
