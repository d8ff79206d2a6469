"""Rewrite the marker lines in one of otter's cells as nbgrader's."""

import ast
import re
from collections.abc import Iterator
from itertools import groupby

from autograder.checks.assignment.outline import BEGIN, END, statements
from autograder.errors import KitError

_EDGE = re.compile(r"#+ *(BEGIN|END) (SOLUTION|PROMPT)\b.*")
_TAG = re.compile(r"#+ *SOLUTION( NO PROMPT)?")
_SMALL_TAG = re.compile(r"(?i)#+ *solution( no prompt)?\s*$")
_SEED = re.compile(r"\s*# SEED\s*$")
_TARGET = re.compile(r"\s*[\w.]+(\[[^\]=]*\])*(,\s*[\w.]+)*\s*=(?!=)")
_IGNORED = re.compile(
    r"(?ms)^\s*#\s*(?i:BEGIN\s*IGNORE).*?# END IGNORE *$\n?|^[^\n]*# IGNORE *$\n?"
)
_CALLS_OTTER = re.compile(
    r"(import|from) otter\b|(\w+ = )?otter\.(Notebook|plugin)"
    r"|grader\.(check|check_all|export|to_pdf|\w+_plugin\w*)\("
)


def hidden(text: str, indent: str = "") -> str:
    return f"{indent}### {BEGIN}\n{text}\n{indent}### {END}"


def commented(text: str) -> str:
    return re.sub(r"(?m)^([ \t]*)(?=[^\s#])", r"\1# ", text)


def without_markers(text: str) -> str:
    return re.sub(rf"(?m)^.*({BEGIN}|{END})\W*$\n?", "", text)


def without_ignored(source: str, number: int, notes: list[str]) -> str:
    kept = _IGNORED.sub("", source)
    if re.search(r"(?im)^\s*#\s*(BEGIN|END)\s*IGNORE", kept):
        raise KitError(f"Cell {number} has only one of # BEGIN IGNORE and # END IGNORE.")
    if kept != source:
        notes.append(f"The lines of cell {number} that otter ignores are left out.")
    return kept


def converted_code(source: str, number: int, notes: list[str]) -> str:
    if any(map(_SEED.search, source.split("\n"))):
        notes.append(f"Students now get the # SEED line of cell {number}, as grading sets no seed.")
    pieces = []
    lines = _sorted_lines(_without_otter(source, number, notes), number, notes)
    for is_secret, group in groupby(lines, key=lambda pair: pair[0]):
        run = [line for _, line in group]
        text = "\n".join(run)
        if is_secret:
            indent = next((line[: -len(line.lstrip())] for line in run if line.strip()), "")
            text = hidden(text, indent)
        pieces.append(text)
    return "\n".join(pieces)


def _sorted_lines(source: str, number: int, notes: list[str]) -> Iterator[tuple[bool, str]]:
    """Each line, after whether it is kept from students.

    What otter shows in place of a solution becomes a comment, since the model answer runs here too.
    """
    in_solution = in_quoted_prompt = under_a_title = False
    tagged = _lines_of_tagged_statements(source)
    for place, line in enumerate(source.split("\n")):
        edge, tag = _EDGE.search(line), _tag_in(line)
        code = line[: edge.start()].rstrip() if edge else line
        if edge and edge[2] == "PROMPT":
            in_quoted_prompt = edge[1] == "BEGIN" and bool(code)
        elif edge:
            if in_solution == (edge[1] == "BEGIN"):
                raise KitError(f"In cell {number}, “{line.strip()}” has no partner.")
            in_solution = not in_solution
            if code:
                yield True, code
        elif _SEED.search(line) and not tag:
            yield False, _SEED.sub("", line)
        elif tag and not line[: tag.start()].strip():
            if not (in_solution or under_a_title):
                under_a_title = True
                notes.append(f"All below “{line.strip()}” in cell {number} is kept from students.")
            yield True, line.replace(tag[0], "#")
        elif tag:
            target = _TARGET.match(line)
            if target and not (in_solution or under_a_title or "PROMPT" in tag[0].upper()):
                yield False, commented(f"{target[0]} ...")
            yield True, line[: tag.start()].rstrip()
        elif in_quoted_prompt:
            yield in_solution, commented(line)
        else:
            yield in_solution or under_a_title or place in tagged, line
    if in_solution or in_quoted_prompt:
        raise KitError(f"Cell {number} has a # BEGIN with no # END.")


def _lines_of_tagged_statements(source: str) -> set[int]:
    """A statement of several lines may have its tag on only one."""
    lines, tagged = source.split("\n"), set[int]()
    for node in ast.walk(ast.Module(statements(source), [])):
        if isinstance(node, ast.stmt) and not hasattr(node, "body") and not hasattr(node, "cases"):
            places = range(node.lineno - 1, node.end_lineno or node.lineno)
            if any(_tag_in(lines[place]) for place in places):
                tagged.update(places)
    return tagged


def _tag_in(line: str) -> re.Match[str] | None:
    """otter knows it only in capitals. After code, it was surely meant in small letters too."""
    is_comment = line.lstrip().startswith("#")
    return _TAG.search(line) or (None if is_comment else _SMALL_TAG.search(line))


def _without_otter(source: str, number: int, notes: list[str]) -> str:
    lines = source.split("\n")
    calls = [node for node in statements(source) if _CALLS_OTTER.match(ast.unparse(node))]
    for node in reversed(calls):
        del lines[node.lineno - 1 : node.end_lineno]
    if calls:
        notes.append(f"The lines of cell {number} that use otter itself are left out.")
    return "\n".join(lines)
