"""The four rules that a course may vary, in the `[rules]` table of its `assignment.toml`."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

SETTINGS = "assignment.toml"
SIZES = range(10, 17)  # the levels need 10 squares, and past 16 a replay is too small to read
RECTANGLES = range(7, 21)  # the walled garden needs 7, and the text's example is 2 by 10 at most


class Rules(NamedTuple):
    size: int = 10  # squares along each side of the grid
    rectangle: int = 9  # squares that a saved rectangle needs
    letters: str = "lrud"  # for left, right, up and down
    levels: int = 0  # the number from which the boards' levels are drawn

    @property
    def steps(self) -> dict[str, tuple[int, int]]:
        return dict(zip(self.letters, [(-1, 0), (1, 0), (0, -1), (0, 1)], strict=True))

    def on_grid(self, x: int, y: int) -> bool:
        return 0 <= x < self.size and 0 <= y < self.size

    def spell(self, moves: str) -> str:
        """Put moves that are written with l, r, u and d into these rules' letters."""
        return moves.translate(str.maketrans("lrudLRUD", self.letters + self.letters.upper()))

    def shapes(self, squares: int) -> list[tuple[int, int]]:
        """The width and height of each rectangle of just so many squares, the widest first."""
        sides = range(self.size, 0, -1)
        return [(width, height) for width in sides for height in sides if width * height == squares]

    @classmethod
    def from_table(cls, table: Mapping[str, Any]) -> "Rules":
        """Raises ValueError, with what is allowed, for rules that the assignment cannot have."""
        for key in sorted(table):
            if key not in cls._fields:
                raise ValueError(
                    f"`{key}` is not a rule. The rules are size, rectangle, letters and levels."
                )
        rules = cls(**table)
        size, rectangle, letters, levels = rules
        if type(size) is not int or size not in SIZES:
            raise ValueError(f"set `size` to a whole number from {SIZES[0]} to {SIZES[-1]}.")
        unfit = [squares for squares in RECTANGLES if not rules.shapes(squares)]
        if type(rectangle) is not int or rectangle not in RECTANGLES or rectangle in unfit:
            raise ValueError(
                f"set `rectangle` to a whole number from {RECTANGLES[0]} to {RECTANGLES[-1]}, "
                f"but not one of {', '.join(map(str, unfit))}: "
                f"no rectangle on a {size} by {size} grid has that many squares."
            )
        are_four_letters = type(letters) is str and re.fullmatch("[a-z]{4}", letters)
        if not are_four_letters or len(set(letters)) < 4:
            raise ValueError(
                "set `letters` to four different small letters from a to z, "
                'for left, right, up and down, such as "adws".'
            )
        if type(levels) is not int or levels < 0:
            raise ValueError("set `levels` to a whole number: 0 for the usual levels, or more.")
        return rules

    @classmethod
    def of(cls, folder: Path) -> "Rules":
        """Those of the assignment in this folder. With none there, the usual ones."""
        path = folder / SETTINGS
        data = path.read_bytes() if path.exists() else b""
        encoding = "utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig"
        try:
            return cls.from_table(tomllib.loads(data.decode(encoding, "replace")).get("rules", {}))
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None


USUAL = Rules()


def require_rules(**changed: Any) -> None:
    """Stop a notebook whose text has other rules than the checks in its folder."""
    written, checked = Rules(**changed), Rules.of(Path.cwd())
    if Path(SETTINGS).exists() and written != checked:
        raise RuntimeError(
            f"This notebook is written for {written}, but {SETTINGS} has {checked}. "
            "Students: start from the latest notebook and files, and ask your instructor if this "
            "remains. "
            "Instructors: run `autograder verify`, then reload the notebook from disk."
        )
