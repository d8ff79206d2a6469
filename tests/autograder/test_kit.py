"""Which of our own files students get."""

import pytest

from autograder.errors import KitError
from autograder.kit import for_students, kit_files, require_whole_modules

GAMES = {
    "views/__init__.py": b"",
    "views/board.py": b"from . import pieces\ndef later():\n    from gamelib.nim import answer\n",
    "views/pieces.py": b"from gamelib.nim.picture import draw\n",
    "views/pieces.css": b"",
    "views/unused.py": b"",
    "nim/__init__.py": b"from .answer import best\n",
    "nim/picture.py": b"from gamelib import svg\n",
    "nim/answer.py": b"def best(): return 'SECRET'\n",
}
BOARD = ("gamelib.views.board",)


def games_in(kit):
    return {name for name in GAMES if f"gamelib/{name}" in kit}


def test_a_module_brings_what_it_imports_if_that_holds_no_answer():
    kit = kit_files(BOARD, GAMES)
    assert GAMES.keys() - games_in(kit) == {"views/unused.py", "nim/answer.py"}
    assert kit["gamelib/nim/__init__.py"] == b""
    require_whole_modules(BOARD, GAMES)


@pytest.mark.parametrize(
    ("line", "missing"),
    [
        ("from .answer import best", "gamelib.nim.answer"),
        ("from . import answer", "gamelib.nim.answer"),
        ("import gamelib.nim.answer as a", "gamelib.nim.answer"),
        ("class A:\n    from ..nim.answer import *", "gamelib.nim.answer"),
        ("from gamelib.nim import best", "gamelib.nim"),
    ],
)
def test_any_other_import_stays_out_and_is_an_error(line, missing):
    games = GAMES | {"nim/picture.py": line.encode()}
    assert not any(b"SECRET" in data for data in kit_files(BOARD, games).values())
    with pytest.raises(KitError, match=f"gamelib.nim.picture, which imports {missing}. That"):
        require_whole_modules(BOARD, games)
    require_whole_modules((*BOARD, "gamelib.nim", "gamelib.nim.answer"), games)


def test_an_assignment_without_games_gets_no_board_and_students_get_no_judge():
    kit = kit_files(())
    assert not [name for name in kit if name.startswith("gamelib/views")]
    assert "autograder/checks/judge.py" in kit.keys() - for_students(kit).keys()
