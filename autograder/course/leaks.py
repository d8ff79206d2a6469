"""What a release holds, and a search of it for anything that students must not see."""

import ast
import json
import re
from collections.abc import Iterator

import nbformat

from autograder.checks.assignment import HIDDEN, SETTINGS, parse_toml
from autograder.engine.job import Files, Master
from autograder.submissions.cells import parse

_REGIONS = re.compile(
    r"BEGIN (SOLUTION|HIDDEN TESTS|MARK SCHEME)[^\n]*\n(.*?)[^\n]*END \1", re.DOTALL
)
TELLING = 40  # characters; a shorter piece may well turn up by chance


def released_files(master: Master) -> Files:
    notebooks = {
        f"{name}.ipynb": (nbformat.writes(nbformat.from_dict(notebook)) + "\n").encode()
        for name, notebook in master.released.items()
    }
    return master.data | notebooks | (master.kit if master.private else {})


def _squeezed(text: str) -> str:
    return "".join(text.split())


def _secrets(master: Master, source: Files) -> Iterator[tuple[str, str]]:
    """Pieces of text that must stay behind, each with what it is."""
    for name in master.notebooks:
        for cell in json.loads(source[f"{name}.ipynb"])["cells"]:
            for kind, region in _REGIONS.findall("".join(cell["source"])):
                lines = region.splitlines()
                for start in range(max(1, len(lines) - 3)):
                    yield f"part of a {kind.lower()} region", "".join(lines[start : start + 4])
    for path, data in master.private.items():
        if path.startswith(f"{HIDDEN}/") and path.endswith((".py", ".toml")):
            yield path, data.decode(errors="replace")


def leaks(master: Master, source: Files) -> Iterator[str]:
    texts = {name: data.decode(errors="replace") for name, data in released_files(master).items()}
    for name, notebook in master.released.items():
        texts[f"{name}.ipynb"] = "\n".join(cell["source"] for cell in notebook["cells"])
    squeezed = {name: _squeezed(text) for name, text in texts.items()}
    found = {
        f"{name} holds {what}. Remove it, or move it into {HIDDEN}/."
        for what, secret in _secrets(master, source)
        if len(piece := _squeezed(secret)) >= TELLING
        for name, text in squeezed.items()
        if piece in text
    }
    yield from sorted(found)
    for name in master.data.keys() | {f"{name}.ipynb" for name in master.released}:
        if re.search(r"(?i)#\s*BEGIN\s+(SOLUTION|HIDDEN)", texts[name]):
            yield f"{name} has a solution or hidden-test marker that was not cleared. Correct it."
    if master.private:
        yield from _answers_given(master, texts)


def _answers_given(master: Master, texts: dict[str, str]) -> Iterator[str]:
    settings = parse_toml(master.private[SETTINGS])
    for path, text in texts.items():
        defined = (
            _definitions(text) if path.endswith(".py") and "autograder/" not in path else set()
        )
        for name, question in settings["questions"].items():
            if question["provides"] and set(question["provides"]) <= defined:
                yield f"{path} defines the answer to {name}. Take it out of the release."


def _definitions(source: str) -> set[str]:
    names = set()
    for node in getattr(parse(source), "body", ()):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            names.add(node.name)
            names |= {f"{node.name}.{m.name}" for m in node.body if isinstance(m, ast.FunctionDef)}
    return names
