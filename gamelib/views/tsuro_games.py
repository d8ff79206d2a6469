"""Whole Tsuro games in Jupyter: watch one, join one, and compare strategies."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import ipywidgets
from IPython.display import SVG

from gamelib import svg
from gamelib.svg import tag, text
from gamelib.tsuro import Record, Strategy, Tile, Turn, Variant, picture, refusal
from gamelib.tsuro.players import look_ahead, second_s, start_clockwise
from gamelib.tsuro.referee import Table, ask, deck
from gamelib.tsuro.tournament import WinRate

from .panel import Panel, Problem, button, row
from .tsuro_board import CHOOSING_KEYS, HandPanel, reference_legal
from .tsuro_film import Film, result_line
from .tsuro_moves import Position, reference_board


class _Screen(Panel):
    TITLE = "Tsuro game"
    HELP = "Space plays and pauses. The left and right arrows step; Home and End jump."
    KEYS: ClassVar = {"ArrowLeft": "step -1", "ArrowRight": "step 1", "Home": "step -999",
                      "End": "step 999", " ": "toggle"}  # fmt: skip

    def __init__(self, record: Record) -> None:
        self._film, self._result_line = Film.of(record), result_line(record)
        self.slider = ipywidgets.IntSlider(max=len(record.events), description="Move")
        self.player = ipywidgets.Play(max=self.slider.max, interval=450, show_repeat=False)
        ipywidgets.link((self.player, "value"), (self.slider, "value"))
        self.slider.observe(lambda change: self.act("nothing"), "value")
        super().__init__()

    def do_step(self, by: str) -> None:
        self.slider.value += int(by)

    def do_toggle(self) -> None:
        self.player.playing = not self.player.playing

    def picture(self) -> str:
        return picture.draw(self._film.scenes[self.slider.value])

    def status(self) -> str:
        move, last = self.slider.value, self.slider.max
        words = f"Move {move} of {last}. {self._film.commentary[move]}"
        return f"{words} {self._result_line}" if move == last else words

    def controls(self) -> str:
        return row(
            button("Back", "step -1"), button("Forward", "step 1"), button("End", "step 999")
        )


class GameViewer(ipywidgets.VBox):  # type: ignore[misc]
    """Watch a recorded game, with play, pause and a slider."""

    def __init__(self, record: Record) -> None:
        self.screen = _Screen(record)
        self._ending = picture.draw(self.screen._film.scenes[-1])
        super().__init__([ipywidgets.HBox([self.screen.player, self.screen.slider]), self.screen])

    def _repr_mimebundle_(self, **options: Any) -> Any:
        still = {"text/html": self._ending, "text/plain": self.screen._result_line}
        return super()._repr_mimebundle_(**options) | still


class PlayTheBots(HandPanel):
    """Play white against two to four strategies. When no option is safe, any is allowed."""

    TITLE = "Tsuro against the bots"
    HELP = (
        "You are white, and your first tile is laid for you. Click the board, then choose with "
        "the arrow keys, or R to rotate. Enter places the tile, and N starts a new game."
    )
    KEYS: ClassVar = CHOOSING_KEYS | {"n": "new"}

    def __init__(self, bots: Sequence[Strategy] = (second_s, look_ahead), seed: int = 0) -> None:
        if not 2 <= len(bots) <= 4:
            raise ValueError(f"play against 2 to 4 bots, not {len(bots)}")
        self._bots = {f"Bot {number}": bot for number, bot in enumerate(bots, start=1)}
        self._seed = seed - 1
        super().__init__("new")

    def do_new(self) -> None:
        self._seed += 1
        names = ["You", *self._bots]
        self._table, self._film = Table(names, deck(self._seed), Variant.MERCIFUL), Film(names)
        self._table.play(start_clockwise(self._table.board, "white", self._table.hand))
        self._let_bots_play()

    def do_place(self) -> None:
        table = self._table
        if table.over:
            raise Problem("The game is over. Start a new one.")
        turn = Turn("white", Tile(*self.options[self.chosen]))
        if refused := refusal(table.board, turn, table.hand, table.variant):
            raise Problem(f"Not legal: {refused}.")
        table.play(turn)
        self._let_bots_play()

    def _let_bots_play(self) -> None:
        table = self._table
        self._film(table.events[-1], table.board)
        while not table.over and table.colour != "white":
            ask(table, self._bots[table.names[table.colour]], deadline=1)
            self._film(table.events[-1], table.board)
        if not table.over:
            self.hand, self.chosen = table.hand, 0
            self.judge(reference_legal, lambda: table.board, "white")

    def picture(self) -> str:
        scene = self._film.scenes[-1]
        if self._table.over:
            return picture.draw(scene)
        position, tile = Position(scene["state"], {}), self.options[self.chosen]
        previews = position.routes(reference_board, "white", tile)
        return picture.draw(
            scene | {"pending": position.pending("white", tile), "previews": previews}
        )

    def status(self) -> str:
        if self._table.over:
            return result_line(self._table.record())
        return f"Your move: {self.choice()}. {picture.summary(self._table.board.state())}"

    def controls(self) -> str:
        if self._table.over:
            return row(button("New game", "new"))
        buttons = button("Place", "place"), button("Rotate", "rotate"), button("New game", "new")
        return row(*buttons) + self.option_buttons()


def plot_win_rates(rates: Mapping[str, WinRate]) -> SVG:
    """Each strategy's win rate as a dot, on a bar that shows its 95% confidence interval."""
    width, height = 400, 36 * len(rates)
    parts = [
        text(width / 2, height + 38, "Games won, with 95% confidence interval", fill=svg.FAINT)
    ]
    for percent in range(0, 101, 20):
        x = width * percent / 100
        parts.append(tag("path", d=f"M{x} 0V{height}", stroke=svg.GRID))
        parts.append(text(x, height + 14, f"{percent}%", fill=svg.FAINT))
    for number, (name, result) in enumerate(rates.items()):
        y, (low, high) = 36 * number + 18, result.interval
        bar = f"M{low * width:.1f} {y}H{high * width:.1f}"
        parts += [
            text(-12, y, svg.short(name, 18), 13, text_anchor="end"),
            tag("path", d=bar, stroke=svg.CURSOR, stroke_width=8, opacity=0.35),
            tag("circle", cx=round(result.rate * width, 1), cy=y, r=5, fill=svg.CURSOR),
            text(width + 14, y, f"{result.rate:.0%} of {result.games}", 13, text_anchor="start"),
        ]
    label = "; ".join(f"{name} wins {result.rate:.0%}" for name, result in rates.items())
    return SVG(svg.picture((-150, -14, width + 270, height + 70), width + 270, label, *parts))
