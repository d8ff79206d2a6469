"""Watch a recorded game of Tsuro."""

from typing import ClassVar

import ipywidgets

from gamelib.tsuro import Record, picture
from gamelib.tsuro.fouls import explain_fouls

from .panel import Panel, button, row
from .still import show_with_still
from .tsuro_film import Film, result_line


class _Screen(Panel):
    TITLE = "Tsuro game"
    HELP = "Space plays and pauses. The left and right arrows step; Home and End jump."
    KEYS: ClassVar = {"ArrowLeft": "step -1", "ArrowRight": "step 1", "Home": "step -999",
                      "End": "step 999", " ": "toggle"}  # fmt: skip

    def __init__(self, record: Record) -> None:
        self._film, self._result_line = Film.of(record), result_line(record)
        self._fouls = explain_fouls([record])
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

    def standing_problem(self) -> str:
        return self._fouls

    def controls(self) -> str:
        buttons = button("Back", "step -1"), button("Forward", "step 1"), button("End", "step 999")
        return row(*buttons) + self._film.players(self.slider.value)


class GameViewer(ipywidgets.VBox):  # type: ignore[misc]
    """Watch a recorded game, with play, pause and a slider."""

    def __init__(self, record: Record) -> None:
        self.screen = _Screen(record)
        super().__init__([ipywidgets.HBox([self.screen.player, self.screen.slider]), self.screen])
        self.add_class("gk-viewer")

    def __repr__(self) -> str:
        return self.screen._result_line

    def _ipython_display_(self) -> None:
        show_with_still(self, picture.draw(self.screen._film.scenes[-1]), self.screen.still)
