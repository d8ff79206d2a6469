"""Write the two files that Canvas would give you for the tutorial's class of simulated students.

Run it in the course's folder, after `autograder release nim`.
"""

import zipfile
from pathlib import Path

import nbformat

TAKE = """def take(pile, stones):
    if stones not in (1, 2, 3) or stones > pile:
        raise ValueError("That is not a legal move")
    return pile - stones"""
TAKE_ANY_NUMBER = """def take(pile, stones):
    return pile - stones"""
BEST_MOVE = """def best_move(pile):
    return pile % 4 or 1"""
BEST_MOVE_FROM_A_PACKAGE = """def best_move(pile):
    import stone_games
    return stone_games.best_move(pile)"""

# Canvas names each file for the student, their id, the upload's id and the file's own name.
HANDED_IN = {
    "onesimulated_101_9001_nim.ipynb": {"take": TAKE, "best_move": BEST_MOVE},
    "twosimulated_102_9002_nim.ipynb": {"take": TAKE_ANY_NUMBER, "best_move": BEST_MOVE},
    "threesimulated_103_9003_nim.ipynb": {"take": TAKE, "best_move": BEST_MOVE_FROM_A_PACKAGE},
}
GRADEBOOK = """Student,ID,Section,nim (501)
    Points Possible,,,100.00
"One, Simulated",101,Tutorial,
"Two, Simulated",102,Tutorial,
"Three, Simulated",103,Tutorial,
"Four, Simulated",104,Tutorial,
"""


def answered(answers):
    notebook = nbformat.read("release/nim/nim.ipynb", as_version=4)
    for cell in notebook.cells:
        for function, source in answers.items():
            if cell.source.startswith(f"def {function}("):
                cell.source = source
    return nbformat.writes(notebook)


if __name__ == "__main__":
    if not Path("release/nim/nim.ipynb").exists():
        raise SystemExit("Run this in the course's folder, after: autograder release nim")
    with zipfile.ZipFile("submissions.zip", "w") as download:
        for name, answers in HANDED_IN.items():
            download.writestr(name, answered(answers))
    Path("grades.csv").write_text(GRADEBOOK, encoding="utf-8")
    print("Wrote submissions.zip and grades.csv, for four simulated students.")
