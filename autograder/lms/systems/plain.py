"""A plain folder: for each student, a folder, zip, notebook or script with their id or name."""

import re

from autograder.files import Files

from .common import Piece, Pieces


def read(files: Files, assignment: str, notebooks: list[str]) -> Pieces:
    ours = "|".join(map(re.escape, sorted({assignment, *notebooks}, key=len, reverse=True)))
    paths = {path: path.split("/") for path in files}
    while _is_wrapped(list(paths.values()), assignment, ours):
        paths = {path: parts[1:] for path, parts in paths.items()}
    pieces: Pieces = {}
    for path, (top, *rest) in paths.items():
        label = re.sub(r"(?i)( ?\(\d+\))?\.(ipynb|py|zip)$", "", top)
        label = re.sub(rf"(?i)^({ours})([-_ ]+|$)|[-_ ]+({ours})$", "", label)
        if not rest and not top.lower().endswith((".ipynb", ".py", ".zip")):
            pieces[path] = "it is not a notebook, and is in no student's folder"
        elif not label:
            pieces[path] = "its name does not say whose it is"
        else:
            inside = rest[1:] if len(rest) > 1 and rest[0] == assignment else rest
            pieces[path] = Piece(path, label, label, "/".join(inside or [top]))
    return pieces


def _is_wrapped(paths: list[list[str]], assignment: str, ours: str) -> bool:
    """Whether everything is in one folder that is not simply one student's."""
    if len({parts[0] for parts in paths}) != 1 or any(len(parts) < 2 for parts in paths):
        return False
    own = re.compile(rf"(?i)({ours})( ?\(\d+\))?\.(ipynb|py)")
    return not any(parts[1] == assignment or own.fullmatch(parts[1]) for parts in paths)
