"""Search a release for everything that clearing took out of the source."""

import re
from base64 import b64decode
from collections.abc import Collection, Iterator
from contextlib import suppress
from difflib import SequenceMatcher
from pathlib import PurePosixPath
from typing import NamedTuple

from autograder.cells import Cell, Notebook, read_notebook
from autograder.checks.assignment.settings import HIDDEN
from autograder.checks.assignment.written_forms import forms_in
from autograder.checks.report.cell_names import by_number, cell_name
from autograder.errors import Unreadable
from autograder.files import Files, Json
from autograder.library import is_game
from autograder.model import Master

from .oversights import meant_to_be_hidden, only_for_hidden_tests, written_by_the_model
from .unpacking import members, strings_in, text_of

WINDOW = 4  # lines
TELLING, TELLING_ALONE, TELLING_WHOLE = 30, 60, 10  # letters in a window, a line and a whole cell
_UNCLEARED = re.compile(  # in small letters only if it is all of its line, since it may be prose
    r"(?m)(#|===) *(BEGIN +(SOLUTION|HIDDEN TESTS|MARK SCHEME).*"
    r"|(?i:(BEGIN|START) +(SOLUTION|HIDDEN TESTS?|MARK SCHEME))[ #=]*$)"
)
_MARKER = re.compile(r"(?i)\b(BEGIN|END)\s+(SOLUTION|HIDDEN TESTS|MARK SCHEME)")


class Finding(NamedTuple):
    words: str
    refused: bool  # or else it is a warning


class Secret(NamedTuple):
    where: str  # in the source
    text: str
    picture: bytes = b""
    output: bool = False
    short: bool = False  # so it counts only with its punctuation


def _letters(text: str) -> str:
    """Spaces, quote marks, comment signs and Markdown all change when text is copied."""
    return re.sub(r"[\W_]+", "", text)


def _uncommented(text: str) -> str:
    return re.sub(r"(?m)(^|\s)#.*", "", text)


def _forms(text: str) -> str:
    """The letters of a file as it is, then without its line numbers, then its comments."""
    forms = [text]
    if len(text) < 10**6:
        forms += [re.sub(r"(?m)^\s*\d+[:.|\s]", "", text), _uncommented(text)]
    return " ".join(map(_letters, dict.fromkeys(forms)))


def _pieces(lines: list[str]) -> Iterator[str]:
    lines = [line for line in lines if _letters(line) and not _MARKER.search(line)]
    for start in range(max(1, len(lines) - WINDOW + 1)):
        piece = "\n".join(lines[start : start + WINDOW])
        if len(_letters(piece)) >= TELLING:
            yield piece
    for line in lines:
        for sentence in re.split(r"(?<=[a-z][.?!]) ", line):
            if len(_letters(sentence)) >= TELLING_ALONE:
                yield sentence


def _label(notebook: str, number: int, cell: Cell) -> str:
    return f"{by_number(number, cell)} of {notebook}"


def _removed_from(where: str, cell: Cell, released: Cell) -> Iterator[Secret]:
    old, new = cell.source.split("\n"), released.source.split("\n")
    blocks = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    removed = [old[i:j] for change, i, j, _, _ in blocks if change in ("replace", "delete")]
    if cell.is_code:  # a copy may have other comments, or none
        removed += [
            [_uncommented(line) for line in lines if not _MARKER.search(line)] for lines in removed
        ]
    yield from (Secret(where, piece) for lines in removed for piece in _pieces(lines))
    unmarked = "\n".join(line for line in old if not _MARKER.search(line))
    letters = _letters(unmarked)
    if len(letters) >= TELLING_WHOLE and letters not in _letters(released.source):
        short = len(letters) < TELLING
        if not short or re.search(r"[(=]", unmarked):  # one word, or an import, could be anywhere
            yield from (Secret(where, text, short=short) for text in (unmarked, cell.source))
    for name, bundle in cell.attachments.items():
        if name not in released.attachments:
            yield from _of_bundle(f"the attachment {name} of {where}", bundle, False)
    for output in () if released.outputs else cell.outputs:
        bundle = output.get("data") or {"text/plain": output.get("text", "")}
        if not re.search("gk-(report|form)", str(bundle.get("text/html"))):  # the kit drew it
            yield from _of_bundle(f"the output of {where}", bundle, True)


def _of_bundle(where: str, bundle: Json, output: bool) -> Iterator[Secret]:
    for kind, data in bundle.items():
        text = "".join(strings_in(data))
        if kind in ("image/png", "image/jpeg", "image/gif", "application/pdf"):
            with suppress(ValueError):
                yield Secret(where, text, b64decode(text), output)
        elif kind == "image/svg+xml":
            yield Secret(where, text, text.encode(), output)
        elif kind in ("text/plain", "text/markdown", "text/latex", "text/html"):
            lines = text.split("\n")[:200]
            yield from (Secret(where, piece, output=output) for piece in _pieces(lines))


def _secrets(master: Master) -> Iterator[Secret]:
    for name, notebook in master.released.items():
        for n, (cell, released) in enumerate(zip(master.model[name], notebook.cells, strict=True)):
            yield from _removed_from(_label(f"{name}.ipynb", n + 1, released), cell, released)
    for path, data in master.source.items() if master.has_suites else ():
        text = text_of(data) if path.startswith(f"{HIDDEN}/") else ""
        if len(_letters(text)) >= TELLING:
            yield Secret(path, text)


def leaks(master: Master, archive: bytes, allowed: Collection[str] = ()) -> list[Finding]:
    """`archive` is the finished zip. The `allowed` files in it are not searched."""
    files = files_in(master, archive, allowed)
    texts = {name: text_of(data) for name, data in files.items()}
    refusals = [*_copies(master, files), *_markers(master, texts)]
    refusals += meant_to_be_hidden(master, texts)
    refusals += _keys_checked_in_public(master, texts)
    refusals += only_for_hidden_tests(master, texts)
    doubtful = (Finding(words, False) for words in written_by_the_model(master, list(files)))
    return [*secrets_in(master, files), *doubtful, *(Finding(words, True) for words in refusals)]


def files_in(master: Master, archive: bytes, allowed: Collection[str]) -> Files:
    """With whatever is packed in them. The checks' own code is the same for every assignment."""
    inside = f"/{master.name}/"
    packed = ((name.removeprefix(inside), data) for name, data in members("", archive) if name)
    exempt = tuple(f"{name}/" for name in allowed)
    return {
        name: data
        for name, data in packed
        if not (f"{name}/".startswith(exempt) or _is_machinery(master, name, data))
    }


def _is_machinery(master: Master, name: str, data: bytes) -> bool:
    package, _, inside = name.partition("/")
    is_a_game = package == "gamelib" and is_game(inside)
    return name.endswith(".py") and master.kit.get(name) == data and not is_a_game


def secrets_in(master: Master, files: Files) -> list[Finding]:
    cells = {
        _label(f"{name}.ipynb", number, cell): cell.source
        for name, notebook in master.released.items()
        for number, cell in enumerate(notebook.cells, start=1)
    }
    texts = {name: text_of(data) for name, data in files.items()}
    given = {label: _forms(text) for label, text in cells.items()}
    letters = {name: _forms(text) for name, text in texts.items()}
    all_given = " ".join(cells.values())
    found: dict[tuple[str, str], Finding] = {}
    for secret in _secrets(master):
        wanted = _letters(secret.text)
        what = (
            secret.where if secret.picture else f"this from {secret.where}: {_quoted(secret.text)}"
        )
        if twins := [label for label, text in given.items() if wanted in text]:
            if not (secret.output or secret.short) and twins != [secret.where]:
                twin = next(label for label in twins if label != secret.where)
                words = f"Students are given, in {twin}, {what}"
                found.setdefault((twin, secret.where), Finding(words, False))
            continue
        holders = [
            name
            for name, data in files.items()
            if (secret.picture and secret.picture == data)
            or (wanted in letters[name] and _has_its_signs(secret, texts[name]))
        ]
        # A cell may well print or show a file that the students are told to use. A copy of that
        # file tells them no more.
        an_input = secret.output and any(
            name.removesuffix(".ipynb") in master.released or _is_named(name, files, all_given)
            for name in holders
        )
        for name in holders:
            found.setdefault((name, secret.where), Finding(f"{name} holds {what}", not an_input))
    return list(found.values())


def suspects(masters: Collection[Master], files: Files) -> Files:
    """A quick sieve for a site's thousands of files. Short secrets are left out.

    Cut a file into pieces of half a secret's length. Wherever the secret lies, it covers one whole
    piece, so a file that has no piece in common with any secret needs no search.
    """
    half, secrets = TELLING // 2, [s for master in masters for s in _secrets(master)]
    texts = {_letters(s.text)[:TELLING] for s in secrets if not (s.short or s.picture)}
    parts = {text[at : at + half] for text in texts for at in range(half)}
    pictures = {secret.picture for secret in secrets if secret.picture}

    def is_suspect(data: bytes) -> bool:
        found = _letters(text_of(data))
        hit = not parts.isdisjoint(found[at : at + half] for at in range(0, len(found), half))
        return data in pictures or (hit and any(text in found for text in texts))

    return {name: data for name, data in files.items() if is_suspect(data)}


def _has_its_signs(secret: Secret, text: str) -> bool:
    return not secret.short or "".join(secret.text.split()) in "".join(text.split())


def _is_named(file: str, files: Files, text: str) -> bool:
    """The file, or an archive that it is in."""
    name = file.rpartition("/")[2]
    if name in text or re.search(rf"(import|from) {re.escape(name.removesuffix('.py'))}\b", text):
        return True
    return any(str(path) in files and path.name in text for path in PurePosixPath(file).parents)


def _quoted(text: str) -> str:
    words = " ".join(text.split())
    return f"“{words[:80]}…”" if len(words) > 80 else f"“{words}”"


def _copies(master: Master, files: Files) -> Iterator[str]:
    """A copy of a notebook gives away even an answer that is too short to search for."""
    cells = [cell for notebook in master.released.values() for cell in notebook.cells]
    blanks = {cell.grade_id: cell.text for cell in cells if cell.is_answer}
    for name, data in files.items():
        if name.removesuffix(".ipynb") not in master.released and b"nbgrader" in data:
            with suppress(Unreadable):
                for cell in read_notebook(name, data).cells:
                    text = cell.text
                    if cell.grade_id in blanks and text != blanks[cell.grade_id]:
                        yield f"{name} holds an answer to {cell_name(cell, cells)}: {_quoted(text)}"
                        break


def _keys_checked_in_public(master: Master, texts: dict[str, str]) -> Iterator[str]:
    """However such a check hides the key, a student could try each answer on it."""
    books = {f"{name}.ipynb": Notebook(cells, {}) for name, cells in master.model.items()}
    code = {name: text for name, text in texts.items() if name in master.data and ".py" in name}
    for name, notebook in master.released.items():
        for number, cell in enumerate(notebook.cells, start=1):
            if cell.is_test:
                code[_label(f"{name}.ipynb", number, cell)] = cell.source
    for question, form in forms_in(books).items() if master.has_suites else ():
        marked = rf"""question\(\s*["']{question}["']"""
        used = rf"""student(\.|\[["']){form.name}\b|^(assert|if)\b.*\b{form.name}\b"""
        for place, text in code.items():
            if re.search(f"(?m){marked}|{used}", text):
                yield f"{place} checks {form.name} in public, so students could find its key"


def _markers(master: Master, texts: dict[str, str]) -> Iterator[str]:
    for name, text in texts.items():
        marker = _UNCLEARED.search(text)
        if marker and name not in master.kit:
            cells = master.released.get(name.removesuffix(".ipynb"), Notebook([], {})).cells
            holders = (_label(name, n, c) for n, c in enumerate(cells, 1) if marker[0] in c.source)
            yield f"{next(holders, name)} has a marker that was not cleared: {_quoted(marker[0])}"
