"""When points were lost and the cause may be ours, say why, so that the mark is held back."""

import ast
import builtins
import math
import re
import sys
from collections.abc import Iterator
from difflib import get_close_matches
from itertools import takewhile
from pathlib import Path

from autograder.cells import Cell, defined_names, parse, stated_rules
from autograder.checks.assignment.programs import file_written_by, program_in
from autograder.checks.calls.protocol import Cause, Ending, Obstacle
from autograder.checks.report.cell_names import cell_name
from autograder.kit import answers_in_the_kit
from autograder.model import Master, Result
from autograder.submissions.finding import Found
from autograder.submissions.mistaken import meant_for
from autograder.submissions.rebuilding import Sources
from autograder.submissions.repairs import is_blank_answer
from autograder.submissions.statements import below_a_blank, is_hollow

from .runs import SKIPPABLE, Ran, Run

UNSOUND_VERSION = "the model answer too loses points on their version"
KILLED = "its process was killed, perhaps because the machine ran out of memory"
_ONLY_IN_COLAB = "google"
_WELL_KNOWN = ("numpy", "pandas", "matplotlib", "scipy", "sympy", "simpy", "sklearn", "seaborn")
_NO_MODULES = {"np", "pd", "plt", "pyplot", "sns", *dir(math), *dir(builtins)}
_IMPORT = re.compile(r"(?m)^(?:import|from) .*")
_MAY_BE_MAGIC = re.compile(r"(?m)(?:^|=)\s*[%!].*")


def in_words(obstacle: Obstacle) -> str:
    return {
        Cause.PATH: "confinement denied it {}",
        Cause.NETWORK: "confinement denied it the network, for {}",
        Cause.REFUSED: "confinement refused it something: {}",
        Cause.PACKAGE: "it imports {}, which the grader does not have",
        Cause.DISK: "it could not write: {}",
        Cause.TIME: "{}, and no endless loop was seen: it may be right, but slow",
    }[obstacle.cause].format(obstacle.detail)


class Doubter:
    def __init__(self, master: Master, own_folder: Path, sources: Sources) -> None:
        self._master, self._sources, self._saved = master, sources, sources.submitted.cells
        self._secrets = [own_folder, *answers_in_the_kit(), *map(Path, master.settings.secrets)]

    def is_ours(self, obstacle: Obstacle) -> bool:
        """A look at the solutions, or a misspelt import, fails by the student's own doing."""
        if obstacle.cause is Cause.PATH:
            path = Path(obstacle.detail.replace("\0", "")).resolve()
            course = path == Path(self._master.settings.course)
            return not (course or any(path.is_relative_to(secret) for secret in self._secrets))
        return obstacle.cause is not Cause.PACKAGE or self._may_be_a_package(obstacle.detail)

    def _may_be_a_package(self, name: str) -> bool:
        if name in (_ONLY_IN_COLAB, "gamelib", "autograder"):
            return False
        ran = (
            c for c in self._saved if c.execution_count and not any("ename" in o for o in c.outputs)
        )
        worked = (line for cell in ran for line in _IMPORT.findall(cell.source))
        if any(name in re.findall(r"\w+", line) for line in worked):
            return True
        given = {module.partition(".")[0] for module in self._master.imported_modules()}
        known = {*sys.stdlib_module_names, *_WELL_KNOWN, *given}
        if name in known or name[-1:].isdigit():
            return True
        alike = [module for module in known if abs(len(module) - len(name)) <= 1]
        return name not in _NO_MODULES and not get_close_matches(name.lower(), alike, 1, 0.8)

    def about(self, run: Run) -> Iterator[str]:
        suspects = run.suspects
        for ran in suspects:
            passed = ran.cell.is_test and not ran.lost_points
            for obstacle in () if passed else filter(self.is_ours, ran.obstacles):
                if obstacle.cause is not Cause.PACKAGE or _was_needed(obstacle.detail, ran, run):
                    yield in_words(obstacle)
            if ran.excess is not None:
                name = self._sources.name_of(ran.cell)
                yield f"{name} gave {ran.excess:g}, but has {ran.cell.points:g} points"


def other_rules(given: list[Cell], saved: list[Cell]) -> Iterator[str]:
    """`[rules]` may have changed since this student got their notebook."""
    ours, theirs = stated_rules(given), stated_rules(saved)
    if ours is not None and re.findall(r"\w+", ours) != re.findall(r"\w+", theirs or ""):
        rules = [text or "the default rules" for text in (theirs, ours)]
        yield "it may be written for other rules: {}, where yours are {}".format(*rules)


def programs_elsewhere(run: Run, sources: Sources) -> Iterator[str]:
    """A program lost points, and what its checks ran may not be all that the student wrote."""
    originals = sources.released.cells
    added = [cell for cell in run.given if cell.origin is None and _does_something(cell)]
    asking = [cell for cell in added if "input(" in cell.source and not program_in(cell.source)]
    for place, cell in enumerate(run.given):
        if not cell.is_answer or cell.origin is None:
            continue
        below = list(takewhile(lambda other: not other.is_test, run.given[place + 1 :]))
        tests = run.given[place + 1 + len(below) :][:1]
        if all(run.scores.get(test.grade_id, 0) >= test.points for test in tests):
            continue
        file, program = file_written_by(originals[cell.origin].source), program_in(cell.source)
        is_blank = is_hollow(cell.source) or is_blank_answer(cell, originals)
        others = [other for other in below if other in added] + (asking if is_blank else [])
        if file and file_written_by(cell.source) != file:
            yield f"the cell for {file} does not begin with the line %%writefile {file}"
        elif (file or program) and others:
            yield f"the program {file or program} may be, or go on, in {sources.name_of(others[0])}"


def _does_something(cell: Cell) -> bool:
    """More than to try a program with %run, or to make a remark."""
    tree = parse(cell.source) if cell.is_code else ast.Module([], [])
    is_idle = tree is not None and all(isinstance(each, ast.Pass) for each in tree.body)
    return not is_idle or "%%writefile" in cell.source


def errors_of_a_script(path: str, run: Run) -> Iterator[str]:
    """In a notebook an error ends one cell. In a file it may take every answer with it."""
    for cell in (ran.cell for ran in run.suspects if not _went_on(ran, run)):
        is_theirs = cell.is_answer or cell.origin is None
        errors = [output["ename"] for output in cell.outputs if is_theirs and "ename" in output]
        for kind in errors[-1:]:
            is_a_blank = kind == "NotImplementedError" and not below_a_blank(cell.source)
            if not (is_a_blank or program_in(cell.source)):
                yield f"{path} did not run to its end: it stopped with {kind}"


def _went_on(ran: Ran, run: Run) -> bool:
    """Whether its last failure was skipped, or only came of one that was."""
    if not (run.forgiving and ran.mishaps):
        return False
    last, lost = ran.mishaps[-1], {n for it in run.ran for m in it.mishaps for n in m.names}
    follows = last.message.startswith("NameError") and last.missing in lost
    return last.ending in SKIPPABLE or follows


def of_other_assignments(
    master: Master, found: dict[str, Found], runs: dict[str, Run]
) -> list[str]:
    """Such a notebook gets no mark. But one that earns half of the points is only doubted."""
    reasons = []
    for name, run in runs.items():
        if 2 * sum(run.scores.values()) >= sum(cell.points for cell in run.given if cell.is_test):
            continue
        if other := meant_for(found[name].notebook, master, name):
            reasons.append(f"{found[name].path} is the notebook of {other}, not of {master.name}")
    return reasons


def lacked_a_file(run: Run) -> bool:
    outputs = (output for ran in run.suspects for output in ran.cell.outputs)
    return any(output.get("ename") == FileNotFoundError.__name__ for output in outputs)


def _was_needed(package: str, ran: Ran, run: Run) -> bool:
    """Whether a failed import can have cost points. One that was never used cannot."""
    failed = [mishap for mishap in ran.mishaps if mishap.ending is Ending.IMPORT]
    lines, lost = ran.cell.source.split("\n"), _guarded_names(package, ran.cell.source)
    plain = all(re.match(r"(import|from) |%", "".join(lines[m.line - 1 : m.line])) for m in failed)
    if ran.cell.is_test or not (run.forgiving and plain if failed else lost):
        return True
    lost |= {name for other in run.suspects for m in other.mishaps for name in m.names}
    mattering = (
        other.cell.source
        for other in run.suspects
        if other.cell.is_code
        and (other.cell.origin is not None or defined_names(other.cell.source))
    )
    provided = run.checker.assignment.questions.values() if run.checker else ()
    used = {name for question in provided for name in question.provides}
    return "*" in lost or bool(lost & used.union(*map(_names_used, mattering)))


def _guarded_names(package: str, source: str) -> set[str]:
    """What would have been defined by a `try` that only imports, and failed on this package."""
    for node in getattr(parse(source), "body", ()):
        if isinstance(node, ast.Try) and package in re.findall(r"\w+", ast.unparse(node)):
            parts = [part for statement in node.body + node.orelse for part in ast.walk(statement)]
            names = {
                (p.asname or p.name).partition(".")[0] for p in parts if isinstance(p, ast.alias)
            }
            return names | {p.id for p in parts if isinstance(p, ast.Name)}
    return set()


def _names_used(source: str) -> set[str]:
    tree = parse(source)
    magics = "\n".join(_MAY_BE_MAGIC.findall(source)) if tree else _IMPORT.sub("", source)
    nodes = ast.walk(tree) if tree else ()
    loaded = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)}
    return loaded | set(re.findall(r"\w+", magics))


def beside_the_model(master: Master, result: Result, model: Result) -> list[str]:
    """The doubts that come of comparing a result with the model answer's."""
    if not result.status.has_marks:
        return []
    reasons = []
    for name, notebook in master.notebooks.items():
        for cell in notebook.tests if result.notebooks[name].notebook else ():
            test, points = cell.grade_id, cell.points
            if (result.notebooks[name].scores[test] or 0) >= points:
                continue
            if not model.status.has_marks:
                return ["it lost points, and the model answer could not be graded"]
            if (model.notebooks[name].scores[test] or 0) < points:
                where = cell_name(cell, master.released[name].cells)
                reasons.append(f"it lost points in {where}, as the model answer does")
    usual = {c.id for checks in model.checks.values() for c in checks if c.on_its_word}
    return reasons + [
        f"it passed a check of {question} only on the word of its own object's comparison, "
        "where the model answer gives plain data"
        for question, checks in result.checks.items()
        if any(check.on_its_word and check.id not in usual for check in checks)
    ]
