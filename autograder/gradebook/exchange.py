"""What nbgrader's exchange needs beside a feedback page, however the work arrived."""

import secrets
from contextlib import suppress
from pathlib import Path

from autograder.cells import Notebook
from autograder.course.groups import SECRET
from autograder.course.timestamps import FILE as TIMESTAMP
from autograder.errors import Unreadable
from autograder.files import Files, decode, save, save_if_changed
from autograder.submissions.finding import find_notebooks

FOR_THE_EXCHANGE = (TIMESTAMP, SECRET)


def supply_exchange_files(feedback: Path, submitted: Path) -> None:
    """`release_feedback` stops for the whole class at a folder that lacks either, or its secret."""
    if not feedback.is_dir():
        return
    time = _text(submitted / TIMESTAMP) or _text(feedback / TIMESTAMP)
    save_if_changed(feedback / TIMESTAMP, time.encode())
    # A page is published under a hash of its secret, so one that we make up must be unguessable.
    secret = _text(submitted / SECRET) or _text(feedback / SECRET) or secrets.token_hex(64)
    save_if_changed(feedback / SECRET, secret.encode())


def _text(path: Path) -> str:
    if path.is_symlink() or not path.is_file():
        return ""
    return decode(path.read_bytes()).encode("ascii", "ignore").decode()


def save_pages(
    feedback: Path, pages: dict[str, str], files: Files, released: dict[str, Notebook]
) -> None:
    """By notebook. `fetch_feedback` asks for each under the name that the student gave it."""
    there = {path: path.read_bytes() for path in feedback.glob("*.html")}
    earlier = [data for path, data in there.items() if path.stem in released]
    pages = _renamed(pages, files, released) | pages
    for path, data in there.items():
        if path.stem not in pages and data in earlier:
            path.unlink()
    for name, html in pages.items():
        save(feedback / f"{name}.html", html)


def _renamed(pages: dict[str, str], files: Files, released: dict[str, Notebook]) -> dict[str, str]:
    names = {name.removesuffix(".ipynb") for name in files if name.endswith(".ipynb")}
    if SECRET in files and names - released.keys():
        with suppress(Unreadable):
            found = find_notebooks(files, released)
            return {Path(found[n].path).stem: html for n, html in pages.items() if n in found}
    return {}
