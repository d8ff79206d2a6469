"""Look over the student's code after a check has failed. This runs in the student's process."""

import ast
import linecache
import traceback
from collections.abc import Collection, Iterator, Mapping
from types import FunctionType
from typing import Any, TypeGuard

from autograder.cells import parse
from autograder.checks.calls.protocol import Absence, Findings, Function, Namespace
from gamelib.guard import describe, is_own

from . import cell_log, own_code
from .advice import advice_on, delete_the_raise
from .methods import is_unwritten
from .own_code import near, nodes
from .slips import Reader


def examine(namespace: Namespace, wanted: list[str]) -> Findings:
    """`wanted` are what the assignment asks for, such as `Game.left`."""
    functions = own_code.own_functions(namespace)
    reader = Reader(namespace, functions)
    absences = {name: _absence(name, namespace, wanted) for name in wanted}
    described = [_describe(function, reader, namespace) for function in functions]
    return Findings(described, {name: why for name, why in absences.items() if why})


def _describe(function: ast.FunctionDef, reader: Reader, namespace: Namespace) -> Function:
    idle = {statement.value for statement in nodes(function, ast.Expr)}  # named, with no ( )
    names = {node.id for node in nodes(function, ast.Name) if node not in idle}
    names |= {node.attr for node in nodes(function, ast.Attribute) if node not in idle}
    names |= {node.value for node in nodes(function, ast.Constant) if _is_a_name(node.value)}
    names |= {"__init__" for kind in own_code.own_classes(namespace) if kind.__name__ in names}
    returns = list(own_code.own_nodes(function, ast.Return))
    says_none = any("None" in ast.unparse(each) for each in returns)
    return Function(
        function.name,
        sorted(names),
        list(reader.slips(function))[:3],
        own_code.gives_a_value(function),
        own_code.may_reach_its_end(function.body) and not says_none,
        bool(nodes(function, ast.Try) or own_code.catch_alls(function)),
        own_code.prints(function),
        " ".join(list(reader.returns_of_none(function))[:2]),
    )


def _is_a_name(value: Any) -> TypeGuard[str]:
    """A method may be called by its name, through `getattr`."""
    return type(value) is str and value.isidentifier()


def _absence(name: str, namespace: Namespace, wanted: list[str]) -> Absence | None:
    """Why this is not there to be called, if it is not."""
    owner, _, bare = name.rpartition(".")
    if owner and owner not in namespace:
        return _absence(owner, namespace, wanted)
    home = namespace[owner] if owner else None
    thing = getattr(home, bare, None) if owner else namespace.get(bare)
    inherited = thing is getattr(object, bare, None)
    if not inherited and not is_unwritten(thing):
        return None
    if bare in cell_log.stopped:
        return Absence(
            False, f"The statement that sets {bare} was stopped.", *cell_log.stopped[bare]
        )
    cell = _cell_of(bare)
    code = getattr(namespace.get(bare) if inherited else thing, "__code__", None)
    source = cell.source if cell else "".join(linecache.getlines(code.co_filename if code else ""))
    tree = parse(source) or ast.Module([], [])
    functions = [f for f in nodes(tree, ast.FunctionDef) if f.name == bare]
    is_blank = bool(functions) and all(map(_is_blank, functions))
    if cell and cell.error and not is_blank:
        return cell_failure(cell, namespace, wanted)
    for function in functions:
        if leftover := own_code.leftover_raise(function):
            line = f"in {bare}, line {leftover.lineno}: {ast.unparse(leftover)}"
            message = f"{bare} raises NotImplementedError before its code can run."
            return Absence(False, message, [line], delete_the_raise(leftover.lineno))
        if advice := _misplaced(function, tree, owner):
            return Absence(False, f"{name} is not defined, though you have written it.", [], advice)
    asked = {each.rpartition(".")[2] for each in wanted}
    written = set(_written(vars(home) if isinstance(home, type) else namespace, namespace))
    written |= _in_cells_that_failed()
    other = _misspelling_of(bare, written - asked, asked)
    if other and not any(map(own_code.statements, functions)):  # or its blank is still there
        advice = f"You have defined {other}. Did you mean {bare}?"
        return Absence(False, f"{name} is not defined.", [], advice)
    return Absence(True, f"{bare} is not written yet, or its cell has not been run.", [], "")


def _cell_of(name: str) -> cell_log.RanCell | None:
    """The last to define it, but for a placeholder that was given, and has only a docstring."""
    cells = [cell for cell in cell_log.ran if cell_log.defines(cell.source, name)]
    for cell in reversed(cells):
        tree = parse(cell.source) or ast.Pass()
        functions = [f for f in nodes(tree, ast.FunctionDef) if f.name == name]
        if not functions or any(map(own_code.statements, functions)):
            return cell
    return cells[-1] if cells else None


def _misspelling_of(name: str, written: set[str], asked: set[str]) -> str | None:
    for other in sorted(written):
        if _is_one_letter_out(other, name):
            return other
    closest = near(name, written, 0.8)
    return closest if closest and near(closest, asked) in (name, None) else None


def _is_one_letter_out(first: str, second: str) -> bool:
    """One has a letter more than the other."""
    shorter, longer = sorted([first, second], key=len)
    return any(longer[:n] + longer[n + 1 :] == shorter for n in range(len(longer)))


def _in_cells_that_failed() -> set[str]:
    """The functions of a cell that stopped, and has not been run again."""
    names: set[str] = set()
    for cell in cell_log.ran:
        for function in (
            nodes(parse(cell.source) or ast.Pass(), ast.FunctionDef) if cell.error else ()
        ):
            if cell_log.last_to_define(function.name) is cell and not _is_blank(function):
                names.add(function.name)
    return names


def _is_blank(function: ast.FunctionDef) -> bool:
    return all(isinstance(each, ast.Raise | ast.Pass) for each in own_code.statements(function))


def _written(members: Mapping[str, Any], namespace: Namespace) -> Iterator[str]:
    classes = own_code.own_classes(namespace)
    for name, it in members.items():
        function = getattr(it, "__func__", it) if type(it) is staticmethod else it
        own = type(function) is FunctionType and function.__globals__ is namespace
        if (own and not is_unwritten(function)) or any(it is kind for kind in classes):
            yield name


def _misplaced(function: ast.FunctionDef, tree: ast.Module, owner: str) -> str:
    if _is_blank(function):
        return ""
    if function in tree.body:
        advice = f"Outside its class, a method needs the line @method_of({owner}) above it."
        return advice if owner and not function.decorator_list else ""
    outer = next((f for f in nodes(tree, ast.FunctionDef) if function in f.body), None)
    return f"Its def is indented inside {outer.name}. Move it to the left." if outer else ""


def cell_failure(
    cell: cell_log.RanCell, namespace: Namespace, wanted: Collection[str] = ()
) -> Absence:
    """The error that stopped a cell, with its line."""
    error: BaseException = cell.error or Exception()
    if isinstance(error, SyntaxError):
        line, message = error.lineno or 1, f"{type(error).__name__}: {error.msg}"
        text = "".join(cell.source.lstrip("\n").split("\n")[line - 1 : line])
        text = (error.text or text).strip()
    else:
        steps = [step for step in traceback.walk_tb(error.__traceback__) if is_own(step[0])]
        frame, line = steps[0] if steps else (None, 1)
        text = linecache.getline(frame.f_code.co_filename, line).strip() if frame else ""
        message = describe(error)
        if isinstance(error, NotImplementedError) and len(steps) == 1:
            return Absence(
                False,
                "Its cell stopped at a raise.",
                [f"line {line}: {text}"],
                delete_the_raise(line),
            )
    advice = advice_on(error, namespace)
    if isinstance(error, NameError) and error.name in namespace:
        advice = f"It was run before {error.name} was defined. Run it again."
    elif isinstance(error, NameError) and error.name in wanted:
        advice = f"Run the cell that defines {error.name}, and then this one again."
    return Absence(False, f"Its cell did not run. {message}", [f"line {line}: {text}"], advice)
