"""Make mutants of an answer cell: copies that each have one small mistake."""

import ast
import re
import warnings
from collections.abc import Callable, Iterator
from typing import NamedTuple

from cosmic_ray.ast import ast_nodes, get_ast
from cosmic_ray.mutating import mutate_code
from cosmic_ray.operators.provider import OperatorProvider

# These need arguments, or bring in powers, bits or identity, which are not a student's slips.
_UNUSED = r"Variable|BinaryOperator_\w+_(Pow|.Shift|Bit)|ComparisonOperator_(Not)?(Eq|Lt|Gt)E?_Is"
_OPERATORS = [OperatorProvider()[n]() for n in OperatorProvider() if not re.search(_UNUSED, n)]

_CONFUSED = """mean/median sum/mean min/max argmin/argmax idxmin/idxmax minimum/maximum any/all
    nanmean/mean nansum/sum std/var floor/ceil cumsum/cumprod zeros/ones hstack/vstack head/tail
    first/last nlargest/nsmallest count/size count/nunique isna/notna isnull/notnull ffill/bfill"""
_PAIRS = [pair.split("/") for pair in _CONFUSED.split()]
_MODULES = {"np", "numpy", "pd", "pandas", "math"}

_MAGIC = re.compile(r"(?m)^([ \t]*)((?:[\w, ]+=[ \t]*)?[%!](?![= ]).*|! .*)")
_MASK = "pass  # magic: "

Maker = Callable[[str], Iterator[str]]


class Mutant(NamedTuple):
    source: str  # the whole cell
    line: int  # the first that differs, from 0
    words: str  # what that line has become
    is_idle: bool  # it only lacks a docstring, or is not Python, and so says nothing of the checks


def in_the_language(source: str) -> Iterator[str]:
    """Cosmic Ray's mutants, and then each simple statement left out, which it does not try."""
    nodes = list(ast_nodes(get_ast(source)))
    for operator in _OPERATORS:
        count = sum(1 for node in nodes for _ in operator.mutation_positions(node))
        yield from (mutate_code(source, operator, number) for number in range(count))
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.stmt) and not hasattr(node, "body"):
            yield _replaced(source, node, "pass")


def in_library_calls(source: str) -> Iterator[str]:
    """An answer in numpy or pandas has few operators. Its mistakes are in what it calls."""

    def text(node: ast.AST) -> str:
        return ast.get_source_segment(source, node) or ""

    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitAnd | ast.BitOr):
            other = ast.BitOr() if isinstance(node.op, ast.BitAnd) else ast.BitAnd()
            yield _replaced(source, node, ast.unparse(ast.BinOp(node.left, other, node.right)))
        if not isinstance(node, ast.Call):
            continue
        called = node.func
        name = called.attr if isinstance(called, ast.Attribute) else text(called)
        for twin in (twin for pair in _PAIRS if name in pair for twin in pair if twin != name):
            yield _replaced(source, called, text(called).removesuffix(name) + twin)
        if isinstance(called, ast.Attribute) and text(called.value) not in _MODULES:
            yield _replaced(source, node, re.sub(r"\s*\.\s*\w+$", "", text(called)))  # .dropna()
        elif isinstance(called, ast.Attribute) and node.args:
            yield _replaced(source, node, f"({text(node.args[0])})")  # np.abs(x)
        for keyword in node.keywords:
            arguments = [text(it) for it in [*node.args, *node.keywords] if it is not keyword]
            yield _replaced(source, node, f"{text(called)}({', '.join(arguments)})")


def mutants(source: str, *makers: Maker) -> Iterator[Mutant]:
    """Those in what a student writes. A cell that is not Python has none."""
    masked = source if _is_python(source) else _MAGIC.sub(rf"\1{_MASK}\2", source)
    if not _is_python(masked):
        return
    lines = source.split("\n")
    for variant in dict.fromkeys(variant for make in makers for variant in make(masked)):
        changed = variant.replace(_MASK, "")
        pairs = enumerate(zip(lines, changed.split("\n"), strict=False))
        number, old, new = next(((n, a, b) for n, (a, b) in pairs if a != b), (0, "", ""))
        if old != new and _is_students(source, number):
            words = f"without {old.strip()}" if new.strip() in ("pass", "") else new
            is_idle = words.startswith(('without """', "without '''")) or not _is_python(variant)
            yield Mutant(changed, number, " ".join(words.split()), is_idle)


def _is_students(source: str, line: int) -> bool:
    """nbgrader clears the whole of an answer that has no markers."""
    before = "\n".join(source.split("\n")[:line])
    inside = before.count("BEGIN SOLUTION") > before.count("END SOLUTION")
    return inside or "BEGIN SOLUTION" not in source


def _is_python(source: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(source)
    except SyntaxError:
        return False
    return True


def _replaced(source: str, node: ast.stmt | ast.expr, text: str) -> str:
    lines = source.encode().splitlines(keepends=True)  # a node's columns count bytes
    before = b"".join(lines[: node.lineno - 1]) + lines[node.lineno - 1][: node.col_offset]
    after = b"".join(lines[(node.end_lineno or 0) - 1 :])[node.end_col_offset :]
    return (before + text.encode() + after).decode()
