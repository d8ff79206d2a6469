"""Canvas adds -1, -2 and so on to a file name that the student has used before.

A file may really be called so. Only the student's own code and text can tell which it is.
"""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from autograder.cells import is_notebook, read_notebook
from autograder.errors import Unreadable
from autograder.files import Files, decode

from .common import Piece

_CLASH = r"-(?:[1-9]\d*|[0-9a-f-]{36})"


def as_one_attempt(pieces: list[Piece], files: Files) -> list[Piece]:
    """One student's current files, under their own names. Those that were replaced are left out."""
    pieces = sorted(pieces, key=lambda piece: piece.order)
    current = _without_replaced_notebooks(pieces)
    text = "\n".join(_text(piece.file, files[piece.path]) for piece in current)
    # A download holds only the last submission, but a folder may hold several downloads.
    has_earlier_files = len(current) < len(pieces)
    given = [piece.file for piece in current]
    named = {}
    for piece in current:  # so of two that come to have one name, the newer counts
        own = _own_name(piece.file, text, given)
        if own in given and not has_earlier_files:
            own = piece.file
        named[own] = piece._replace(file=own, order=pieces[-1].order)
    return list(named.values())


def _without_replaced_notebooks(pieces: list[Piece]) -> list[Piece]:
    names = {piece.file for piece in pieces}

    def first_name(piece: Piece) -> str:
        bare = re.sub(rf"{_CLASH}(?=\.(ipynb$|zip/))", "", piece.file, count=1)
        return bare if bare in names else piece.file

    newest = {first_name(piece): piece.order for piece in pieces}
    return [piece for piece in pieces if piece.order == newest[first_name(piece)]]


def _text(name: str, content: bytes) -> str:
    """Where a file's name may be used. Outputs are left out, since they may list any folder."""
    if not is_notebook(name):
        return decode(content) if name.endswith((".py", ".md", ".tex")) else ""
    try:
        return unquote("\n".join(cell.source for cell in read_notebook(name, content).cells))
    except Unreadable:
        return ""


def _own_name(file: str, text: str, given: list[str]) -> str:
    if is_notebook(file) or "/" in file:  # grading finds notebooks, and a zip's names are intact
        return file
    for stem, ending in _splits(file):
        word = re.escape(stem)
        if ending == ".py" and re.search(rf"(?m)^\s*(from |import (.*, *)?){word}(?![\w-])", text):
            return stem + ending
        numbered = rf"{word}-[{{%*?\[\"']"  # as in f"plot-{n}.png"
        if _holds(text, re.escape(file.removesuffix(ending))) or re.search(numbered, text):
            return file
        if _holds(text, re.escape(stem + ending)) or re.search(rf"[\"'/]{word}[\"']", text):
            return stem + ending
        if ending == ".py" and _is_lone_resubmitted_module(stem, given):
            return stem + ending
    return file


def _splits(file: str) -> Iterator[tuple[str, str]]:
    """What stands on each side of the number: data-1.tar.gz, or from older code data.tar-1.gz."""
    for clash in re.finditer(rf"(?<=.){_CLASH}(?=\.|$)", file):
        yield file[: clash.start()], file[clash.end() :]


def _holds(text: str, name: str) -> bool:
    return bool(re.search(rf"(?<![\w-]){name}(?![\w-])", text))


def _is_lone_resubmitted_module(stem: str, given: list[str]) -> bool:
    """Only a check may import it, and nothing can while its name has a hyphen."""
    resubmitted = any(re.search(rf"{_CLASH}\.ipynb$", file) for file in given)
    alike = [file for file in given if re.fullmatch(rf"{re.escape(stem)}({_CLASH})?\.py", file)]
    return stem.isidentifier() and resubmitted and len(alike) == 1
