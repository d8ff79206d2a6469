"""The states that a notebook goes through on its way to the answer, and what is true of each."""

import ast
import linecache
import re
from dataclasses import dataclass, field, replace
from itertools import combinations, count

from autograder.cells import read_notebook
from autograder.checks.process import cell_log, methods

REGION = re.compile(r"(?ms)^( *)### BEGIN SOLUTION\n.*?### END SOLUTION")
_files = count()


@dataclass
class State:
    name: str
    cells: list[tuple[str, str]]  # each question and its answer, in the order in which they are run
    at: str  # the question that is being worked on
    untouched: set[str]
    unwritten: set[str]  # the functions and classes that are blank, or whose cells were not run
    slip: str = ""
    finished: set[str] = field(default_factory=set)


def defined_in(source):
    kinds = ast.FunctionDef | ast.ClassDef
    return {node.name for node in ast.walk(ast.parse(source)) if isinstance(node, kinds)}


def with_only(source, written):
    """The cell with its other solutions blank, and the names that are then unwritten."""
    regions, unwritten = list(REGION.finditer(source)), set()
    for number, region in reversed(list(enumerate(regions))):
        if number not in written:
            above = source[: region.start()]
            if region[1]:
                unwritten |= {*re.findall(r"def (\w+)", above)[-1:]}
            else:
                unwritten |= defined_in(region[0])
            source = f"{above}{region[1]}raise NotImplementedError(){source[region.end() :]}"
    return source, unwritten


def honest_states(answers):
    """Nothing in these is wrong. It is only not there yet."""
    model = {name: answers.cells[f"{name}-answer"] for name in answers.assignment.questions}
    blank = {name: with_only(source, ()) for name, source in model.items()}
    names = list(model)
    for place, at in enumerate(names):
        earlier, later = names[:place], names[place + 1 :]
        done, rest = [(q, model[q]) for q in earlier], [(q, blank[q][0]) for q in later]
        ahead = set().union(*(blank[q][1] for q in later))
        regions = range(len(REGION.findall(model[at])))
        for size in range(len(regions) + 1):
            for written in combinations(regions, size):
                source, unwritten = with_only(model[at], written)
                yield State(
                    f"{at} with parts {written}",
                    [*done, (at, source), *rest],
                    at,
                    {*later} if written else {at, *later},
                    ahead | unwritten,
                    finished={*earlier, at} if size == len(regions) else {*earlier},
                )
        unrun = ahead | defined_in(model[at])
        yield State(f"{at} not run", done + rest, at, {at, *later}, unrun, finished={*earlier})
        if earlier:
            first = [(at, model[at]), *done, *rest]
            yield State(f"{at} run first", first, at, {*later}, ahead, finished={*earlier})
            missing = ahead | defined_in(model[earlier[-1]]) | defined_in(model[at])
            skipping = [*done[:-1], (at, model[at]), *rest]
            yield State(f"{at} without {earlier[-1]}", skipping, at, {earlier[-1], *later}, missing)


def slips(source):
    """Each common slip that can be made in this cell, by name."""
    written = list(re.finditer(r'(?m)^( *)def (\w+)\(.*\n(?: *""".*\n)? *### BEGIN.*\n', source))
    for found in written[-1:]:
        name, start, end = found[2], found.start(), found.end()
        if name != "__init__":
            yield "misspelt", source[:start] + source[start:].replace(name, name + name[-1], 1)
        yield (
            "leftover raise",
            f"{source[:end]}{found[1]}    raise NotImplementedError()\n{source[end:]}",
        )
        if source[:start].endswith(")\n") and "@method_of" in source[:start][-25:]:
            yield "not attached", source[: source.rindex("@method_of", 0, start)] + source[start:]
        last = list(re.finditer(r"return (?=\S)", source[end:]))[-1:]
        for each in last:
            yield "no return", source[: end + each.start()] + source[end + each.end() :]


def states(answers):
    for state in honest_states(answers):
        yield state
        source = dict(state.cells).get(state.at, "")
        bugs = [b for b in answers.bugs if b.question == state.at and source.count(b.old) == 1]
        for slip, changed in [
            *slips(source),
            *((b.name, source.replace(b.old, b.new)) for b in bugs),
        ]:
            yield replace(
                state,
                name=f"{state.name}, and {slip}",
                cells=[(q, changed if q == state.at else text) for q, text in state.cells],
                slip=slip,
                finished=state.finished - {state.at},
            )


def run_cells(assignment, state):
    """As a kernel does: an error ends its cell, and the student goes on to the next."""
    book = read_notebook("", (assignment.folder / f"{assignment.name}.ipynb").read_bytes())
    (setup,) = (cell.source for cell in book.cells if cell.id == "setup")
    names = {"__name__": "__main__"}
    methods._added.clear()
    cell_log.ran.clear()
    for source in [setup, *(source for _, source in state.cells)]:
        file, error = f"<cell {next(_files)}>", None
        linecache.cache[file] = 0, None, source.splitlines(True), ""
        try:
            exec(compile(source, file, "exec"), names)
        except Exception as raised:
            error = raised
        cell_log.ran.append(cell_log.RanCell(source, error, 0))
    return names
