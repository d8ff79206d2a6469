"""Parameters, which differ from one student's version of an assignment to the next.

An author writes `version.rate`, in text or in code. A student finds the value in its place.
"""

import ast
import re
import runpy
import sys
from ast import literal_eval
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from random import Random
from typing import Any

from autograder.cells import Cell, Notebook, parse
from autograder.errors import KitError

DRAWING = "hidden/versions.py"

Values = dict[str, str]  # each as Python writes it, by name

_PARAMETER = re.compile(r"(?<![\w.])version\.([^\W\d]\w*)")
# In text it may also follow an escape such as \n, or stand between Markdown's underscores.
_IN_TEXT = re.compile(
    r"(?:(?<=\\[abfnrt])|(?<![^\W_])(?<!\w\.))[Vv]ersion\.([^\W\d_](?:\w*[^\W_])?)"
)
_QUOTED = r"""(?P<quote>'''|\"\"\"|'|")(?:\\.|[^\\])*?(?P=quote)"""
_IN_CODE = re.compile(
    rf"(?P<comment>#[^\n]*)|(?P<prefix>\b[bfruBFRU]{{1,2}})?{_QUOTED}|{_PARAMETER.pattern}",
    re.DOTALL,
)
_WRITES_DATA = re.compile(r"\s*%%(write)?file\b(?![^\n]*\.py\b)")
_A_FIELD = re.compile(r"\{\{|\}\}|\{[^{}]*\}")  # of an f-string


def drawer(path: Path) -> Callable[[str], Values]:
    """From a seed to the values that this file's `draw(chance)` gives for it."""
    try:
        draw = runpy.run_path(str(path)).get("draw")
    except Exception as error:
        raise KitError(f"{path} does not load: {error!r}. Correct it.") from None
    if not callable(draw):
        raise KitError(f"{path} must define draw(chance), which returns a dict of parameters.")

    def drawn(seed: str) -> Values:
        try:
            values, again = draw(Random(seed)), draw(Random(seed))
        except Exception as error:
            raise KitError(f"draw, in {path}, raised {error!r}. Correct it.") from None
        if not (isinstance(values, dict) and values):
            raise KitError(f'draw, in {path}, must return a dict, such as {{"rate": 17}}.')
        written = {name: _written(name, value, path) for name, value in values.items()}
        if values != again:
            raise KitError(f"draw, in {path}, gives two results for one seed. Use only `chance`.")
        return written

    return drawn


def _written(name: object, value: Any, path: Path) -> str:
    if not (isinstance(name, str) and name.isidentifier() and name == name.strip("_")):
        raise KitError(
            f"draw, in {path}, gives {name!r}. "
            "Name it as you would a variable, with no _ at either end."
        )
    with suppress(ValueError, SyntaxError):
        if type(literal_eval(repr(value))) is type(value) and not _has_a_set(value):
            return repr(value)
    raise KitError(
        f"draw, in {path}, gives {value!r} for {name}. "
        "Give a plain number, text, True, False or None, or a list, tuple or dict of those."
    )


def _has_a_set(value: Any) -> bool:
    """Its order differs from one run of Python to the next."""
    parts = value.values() if isinstance(value, dict) else value
    return isinstance(value, set) or (
        isinstance(value, list | tuple | dict) and any(map(_has_a_set, parts))
    )


def example_of(folder: Path) -> Values:
    """The version that an author works with. It is empty if the assignment has no parameters."""
    path = folder / DRAWING
    return _example(path.resolve(), path.read_bytes()) if path.exists() else {}


@lru_cache(maxsize=8)
def _example(path: Path, as_saved: bytes) -> Values:
    return drawer(path)("example")


def named_in(text: str) -> list[str]:
    return _IN_TEXT.findall(text)


def uses_version_otherwise(code: str) -> bool:
    """As in `import version as v`. That works for an author, and would fail for a student."""
    nodes = list(ast.walk(parse(code) or ast.Pass()))
    ours = [
        it for it in nodes if isinstance(it, ast.ImportFrom) and it.module == "autograder.checks"
    ]
    filled = {id(it.value) for it in nodes if isinstance(it, ast.Attribute)}
    names = (it for it in nodes if isinstance(it, ast.Name) and id(it) not in filled)
    return (
        any(alias.name == "version" and alias.asname for it in ours for alias in it.names)
        or any(name.id == "version" for name in names)
        or "checks.version." in code
    )


def filled_text(text: str, values: Values, escape: Callable[[str], str] = str) -> str:
    def plain(found: re.Match[str]) -> str:
        if found[1] not in values:
            return found[0]
        words = str(literal_eval(values[found[1]]))
        return escape(words[:1].upper() + words[1:] if found[0].startswith("V") else words)

    return _IN_TEXT.sub(plain, text)


def filled_code(code: str, values: Values) -> str:
    """In a comment or a string, a value reads as it would in text."""

    def filled(found: re.Match[str]) -> str:
        if found["comment"]:
            return filled_text(found[0], values, lambda text: text.replace("\n", " "))
        if found["quote"]:
            return _filled_string(found[0], (found["prefix"] or "").lower(), found["quote"], values)
        return _literal(found, values)

    return _IN_CODE.sub(filled, code) if values and "ersion." in code else code


def _literal(found: re.Match[str], values: Values) -> str:
    """Without its brackets, -3 ** 2 would be -9, and 5.bit_length() no Python at all."""
    literal = values.get(found[0].removeprefix("version."), found[0])
    binds_tighter = re.match(r"\s*(\*\*|\.)", found.string[found.end() :])
    return f"({literal})" if binds_tighter and literal[0] in "-0123456789" else literal


def _filled_string(string: str, prefix: str, quote: str, values: Values) -> str:
    def escape(text: str) -> str:
        if "r" not in prefix:
            text = text.replace("\\", r"\\").replace("\n", r"\n").replace(quote[0], "\\" + quote[0])
        return text.replace("{", "{{").replace("}", "}}") if "f" in prefix else text

    def field(found: re.Match[str]) -> str:
        if _PARAMETER.fullmatch(inside := found[0][1:-1]):
            return filled_text(inside, values, escape)
        literals = {name: _requoted(literal, quote) for name, literal in values.items()}
        filled = _PARAMETER.sub(partial(_literal, values=literals), inside)
        return f"{found[0][0]}{' ' * filled.startswith('{')}{filled}{found[0][-1]}"

    return filled_text(_A_FIELD.sub(field, string) if "f" in prefix else string, values, escape)


def _requoted(literal: str, quote: str) -> str:
    """Before Python 3.12, a field may not hold its own string's quote."""
    return literal.replace("'", '"') if quote == "'" and '"' not in literal else literal


def filled_cell(cell: Cell, values: Values) -> Cell:
    is_python = cell.is_code and not _WRITES_DATA.match(cell.source)
    return replace(cell, source=(filled_code if is_python else filled_text)(cell.source, values))


def as_the_example(notebook: Notebook, folder: Path) -> Notebook:
    values = example_of(folder)
    return notebook._replace(cells=[filled_cell(cell, values) for cell in notebook.cells])


class _Example:
    """In an author's own notebook and suites, where nothing has been filled in."""

    def __getattr__(self, name: str) -> Any:
        caller = Path(sys._getframe(1).f_globals.get("__file__", "a notebook")).resolve()
        values = next(filter(None, map(example_of, caller.parents[:2])), {})
        if not values:
            raise AttributeError(
                f"version.{name} works only beside an author's {DRAWING}. "
                "Students: write the value that your notebook gives."
            )
        if name not in values:
            raise AttributeError(f"draw, in {DRAWING}, gives no {name!r}.")
        return literal_eval(values[name])


version: Any = _Example()
