"""A cell that has the line `### PROGRAM name` is a script, which a check can talk to.

The name is in the cell's text since nothing else reaches every kernel, or an exported script.
"""

import ast
import re

from autograder.cells import parse

LABEL = re.compile(r"(?m)^### PROGRAM ([\w-]+)[ \t]*$")
_CELL_BREAK = re.compile(r"(?m)^(?=# In\[[\d ]*\]:|# ?%%(?:\s|$))")  # as editors export them
_PROGRAM_BREAK = re.compile(r"(?m)^(?=### PROGRAM |from autograder\.checks import check$)")
_SHARED = ast.FunctionDef | ast.ClassDef | ast.Import | ast.ImportFrom


def label(name: str) -> str:
    return f"### PROGRAM {name}"


def program_in(source: str) -> str | None:
    """A line among the model answer's does not count, since students would not get it."""
    found = LABEL.search(source.partition("BEGIN SOLUTION")[0])
    return found[1] if found else None


def file_written_by(source: str) -> str | None:
    found = re.match(r"\s*%%writefile +(\S+\.py)[ \t]*\n", source)
    return found[1] if found else None


def only_definitions(tree: ast.Module) -> ast.Module:
    """What a program shares with the cells below it. The rest runs only for whoever types."""
    return ast.Module([each for each in tree.body if isinstance(each, _SHARED)], [])


def names_shared(source: str) -> set[str]:
    names = set()
    for each in only_definitions(parse(source) or ast.Module([], [])).body:
        if isinstance(each, ast.Import | ast.ImportFrom):
            names |= {(alias.asname or alias.name).partition(".")[0] for alias in each.names}
        elif isinstance(each, ast.FunctionDef | ast.ClassDef):
            names.add(each.name)
    return names


def cut_into_cells(script: str) -> list[str]:
    """Where its editor marked them or, if none did, at each program. Mere comments are left out."""
    pieces = (_CELL_BREAK if _CELL_BREAK.search(script) else _PROGRAM_BREAK).split(script)
    return [it for it in pieces if LABEL.search(it) or re.search(r"(?m)^\s*[^#\s]", it)]
