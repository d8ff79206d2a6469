"""Watch a recorded game of Tsuro."""

from typing import Any, ClassVar

from gamelib.tsuro import Record, picture
from gamelib.tsuro.fouls import explain_fouls

from .panel import Panel, button, row
from .still import show_with_still
from .tsuro_film import Film, result_line


class GameViewer(Panel):
    """Watch a recorded game, with play, pause and a slider."""

    TITLE = "Tsuro game"
    HELP = "Space plays and pauses. The left and right arrows step; Home and End jump."
    KEYS: ClassVar = {"ArrowLeft": "step -1", "ArrowRight": "step 1", "Home": "seek 0",
                      "End": "end", " ": "toggle"}  # fmt: skip

    def __init__(self, record: Record) -> None:
        self._film, self._result_line = Film.of(record), result_line(record)
        self._fouls = explain_fouls([record])
        self._move, self._last, self._playing = 0, len(record.events), False
        super().__init__()

    def do_seek(self, move: str | int) -> None:
        self._move, self._playing = min(self._last, max(0, int(move))), False

    def do_step(self, by: str) -> None:
        self.do_seek(self._move + int(by))

    def do_end(self) -> None:
        self.do_seek(self._last)

    def do_toggle(self) -> None:
        if self._move == self._last:
            self._move = 0
        self._playing = not self._playing

    def do_play_on(self, from_move: str) -> None:
        """The page asks for each step. One that was on its way during a jump is out of date."""
        if self._playing and int(from_move) == self._move:
            self._move += 1
            self._playing = self._move < self._last

    def picture(self) -> str:
        return picture.draw(self._film.scenes[self._move])

    def status(self) -> str:
        words = f"Move {self._move} of {self._last}. {self._film.commentary[self._move]}"
        return f"{words} {self._result_line}" if self._move == self._last else words

    def standing_problem(self) -> str:
        return self._fouls

    def controls(self) -> str:
        play = button("Pause" if self._playing else "Play", "toggle")
        steps = button("Back", "step -1"), button("Forward", "step 1"), button("End", "end")
        return row(play, *steps) + self._film.players(self._move)

    def extras(self) -> dict[str, Any]:
        next_step = f"play_on {self._move}" if self._playing else None
        return {"slider": [self._move, self._last], "next": next_step}

    def __repr__(self) -> str:
        return self._result_line

    def _ipython_display_(self) -> None:
        show_with_still(self, picture.draw(self._film.scenes[-1]), self.still)
