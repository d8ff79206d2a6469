"""Write otter's test cases as ordinary checks."""

import ast
import builtins
import re
from collections.abc import Iterator
from copy import deepcopy

from autograder.cells import Cell
from autograder.checks.assignment.outline import names_defined, statements

from .cases import Case

# Their values cross to a check as copies, and a student cannot tamper with the check's own import.
_OWN_IMPORTS = ("math", "numpy", "pandas", "pytest")
_NAMESPACES = {"globals()": "vars", "locals()": "vars", "vars()": "vars", "dir()": "dir"}
_NUMPY_SCALAR = r"np\.(True|False)_|np\.(?:u?int|float|str_)\d*\((.*?)\)"
_SHOWN = f'''def shown_as_text(value):
    """Its repr, with numpy's scalars written as Python's own."""
    return re.sub(r"{_NUMPY_SCALAR}", r"\\1\\2", repr(value))'''


class Suites:
    """The public and the hidden suite of a notebook that has these cells."""

    def __init__(self, cells: list[Cell]) -> None:
        self._defined = {name for cell in cells for name in names_defined(cell)}
        self._imports = {
            alias.asname or alias.name: f"import {ast.unparse(alias)}"
            for cell in cells
            for node in (statements(cell.source) if cell.is_code else ())
            if isinstance(node, ast.Import)
            for alias in node.names
            if alias.name in _OWN_IMPORTS
        }
        self._checks: dict[bool, list[str]] = {False: [], True: []}

    def add(self, question: str, cases: list[Case], shares: list[float], is_whole: bool) -> None:
        """A question that `is_whole` earns all of its points or none."""
        payer = max(range(len(cases)), key=lambda place: (cases[place].hidden, place))
        for place, case in enumerate(cases):
            worth = f", weight={shares[place]:.12g}" if len(set(shares)) > 1 else ""
            if is_whole:
                worth = "" if place == payer else ", gate=True"
            checks = self._checks[case.hidden]
            name = f"test_{len(checks) + 1}_{question.replace('-', '_')}"
            fixtures = "student, capsys" if case.printed else "student"
            marker = f"@pytest.mark.question({question!r}{worth})"
            check = ast.parse(f"{marker}\ndef {name}({fixtures}): pass").body[0]
            assert isinstance(check, ast.FunctionDef)
            title = f"Test {place + 1} of {question} passes.\n\n    {case.hint}".strip()
            check.body = [ast.Expr(ast.Constant(title)), *self._body(case)]
            checks.append(ast.unparse(check))

    def text(self, hidden: bool) -> str:
        """Nothing, if it has no checks."""
        checks = self._checks[hidden]
        used = _names(ast.parse("\n".join(checks)))
        imports = {"import pytest", *(line for name, line in self._imports.items() if name in used)}
        if "shown_as_text" in used:
            imports, checks = {*imports, "import re"}, [_SHOWN, *checks]
        return "\n\n\n".join(["\n".join(sorted(imports)), *checks]) + "\n" if checks else ""

    def _body(self, case: Case) -> list[ast.stmt]:
        tree = ast.Module(deepcopy(case.body), [])
        bound, defined = set(_bound_in(tree)), {*self._defined, *case.parameters}
        ours = {*bound, *self._imports, *(set(dir(builtins)) - defined)}
        # A test may read one of the notebook's names before it gives that name a value of its own.
        first = [f"{_local(it)} = vars(student).get({it!r})" for it in sorted(bound & defined)]
        if "env" in case.parameters:
            first, ours = [*first, "env = vars(student)"], {*ours, "env"}
        *before, last = _ThroughStudent(ours).visit(tree).body
        if case.shown is not None:
            last = _claim(last.value, case.shown)
        body = [*_parsed(*first), *before, last]
        if case.printed:
            printed = case.printed.rstrip("\n")
            body += _parsed(f"assert capsys.readouterr().out.rstrip('\\n') == {printed!r}")
        return body


class _ThroughStudent(ast.NodeTransformer):
    """`square(2)` becomes `student.square(2)`, unless the name is one of `ours`."""

    def __init__(self, ours: set[str]) -> None:
        self._ours = ours

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node.id in self._ours:
            return ast.Name(_local(node.id), node.ctx)
        return ast.Attribute(ast.Name("student"), node.id)

    def visit_arg(self, node: ast.arg) -> ast.arg:
        return ast.arg(_local(node.arg))

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if function := _NAMESPACES.get(ast.unparse(node)):
            return ast.Call(ast.Name(function), [ast.Name("student")], [])
        return self.generic_visit(node)


def _claim(value: ast.expr, shown: str) -> ast.stmt:
    """That Python shows this value so."""
    code, shown = ast.unparse(value), re.sub(_NUMPY_SCALAR, r"\1\2", shown).rstrip("\n")
    if shown == "None":
        claim = f"({code}) is None"
    elif shown == "True" and isinstance(value, ast.Compare):
        claim = code
    elif shown in ("True", "False") or _has_no_order(shown):  # doctest takes 1 and 0 for these too
        claim = f"({code}) == {shown}"
    else:
        claim = f"shown_as_text(({code})) == {shown!r}"
    return _parsed(f"assert ({claim})")[0]


def _has_no_order(shown: str) -> bool:
    """Whether it is a value with a set or a dict in it, whose text depends on more than that."""
    try:
        ast.literal_eval(shown)
    except (ValueError, SyntaxError, TypeError):
        return False
    return any(isinstance(node, ast.Set | ast.Dict) for node in ast.walk(ast.parse(shown.strip())))


def _parsed(*lines: str) -> list[ast.stmt]:
    return ast.parse("\n".join(lines)).body


def _local(name: str) -> str:
    return "a_student" if name == "student" else name


def _names(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


def _bound_in(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        match node:
            case ast.Name(id=name, ctx=ast.Store() | ast.Del()) | ast.arg(arg=name):
                yield name
            case ast.alias():
                yield node.asname or node.name.partition(".")[0]
            case _ if isinstance(defined := getattr(node, "name", None), str):
                yield defined  # by a def, a class, an except or a pattern
