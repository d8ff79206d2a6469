"""How the student's code is written. These run in the student's process, at a check's request."""

import ast
import builtins
import dis
import inspect
import linecache
import sys
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from types import CodeType, FrameType, FunctionType, ModuleType, WrapperDescriptorType
from typing import Any

from autograder.cells import parse
from autograder.checks.calls.origins import is_library

from .own_code import own_classes

_LOOPS = (ast.For, ast.AsyncFor, ast.While)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_CONSTRUCTS: dict[str, tuple[type[ast.AST], ...]] = {
    "loops": (*_LOOPS, *_COMPREHENSIONS),
    "for": (ast.For, ast.AsyncFor),
    "while": (ast.While,),
    "comprehensions": _COMPREHENSIONS,
    "if": (ast.If, ast.IfExp),
    "import": (ast.Import, ast.ImportFrom),
    "global": (ast.Global,),
    "lambda": (ast.Lambda,),
    "try": (ast.Try,),
    "break": (ast.Break,),
    "continue": (ast.Continue,),
}
CONSTRUCTS = frozenset(_CONSTRUCTS)
_WRAPPED = (
    "__wrapped__",
    "__func__",
    "fget",
    "func",
)  # by a decorator, method, property or partial
_MOST_ITEMS, _MOST_DEPTH = 100, 4


def functions_of(subject: Any) -> list[FunctionType]:
    """A function or a class's methods, and every function of the student's that those lead to."""
    found = list(_functions_in(subject))
    while more := [it for it in _named_by(found) if it not in found]:
        found += dict.fromkeys(more)
    return found


def _named_by(functions: list[FunctionType]) -> Iterator[FunctionType]:
    """A method counts only if its class is in use, since a list has an `insert` too."""
    names = {name for function in functions for name in _names_in(function.__code__)}
    for function in functions:
        namespace = function.__globals__
        things = [namespace[name] for name in _globals_in(function.__code__) if name in namespace]
        things += inspect.getclosurevars(function).nonlocals.values()
        things += [kind for kind in own_classes(namespace) if function in _functions_in(kind)]
        for thing in things:
            if isinstance(thing, type) or type(thing) in own_classes(namespace):
                kind = thing if isinstance(thing, type) else type(thing)
                members = (pair for base in kind.__mro__ for pair in vars(base).items())
                thing = [it for name, it in members if name in names or name.startswith("__")]
            yield from (it for it in _functions_in(thing) if it.__globals__ is namespace)


def _functions_in(thing: Any, depth: int = 0) -> Iterator[FunctionType]:
    """Itself, or those that it wraps or holds."""
    if type(thing) is FunctionType and not is_library(thing.__module__):
        yield thing
    if isinstance(thing, type):
        inside = list(vars(thing).values()) if depth == 0 else []
    elif isinstance(thing, dict | list | tuple):
        inside = list(islice(thing.values() if isinstance(thing, dict) else thing, _MOST_ITEMS))
    elif callable(thing) or isinstance(thing, classmethod | property):
        inside = [getattr(thing, name, None) for name in _WRAPPED]
        inside.append(vars(type(thing)).get("__call__"))
    else:
        inside = []
    for each in inside if depth < _MOST_DEPTH else ():
        if each is not None and not isinstance(each, WrapperDescriptorType):
            yield from _functions_in(each, depth + 1)


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _globals_in(code: CodeType) -> Iterator[str]:
    """Not attributes: `text.count(...)` makes no use of another answer that is called `count`."""
    steps = dis.get_instructions(code)
    yield from (step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"))
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _globals_in(constant)


def _text_of(function: FunctionType) -> str:
    return "".join(linecache.getlines(function.__code__.co_filename))


def _tree_of(function: FunctionType) -> ast.AST | None:
    code = function.__code__
    for node in ast.walk(parse(_text_of(function)) or ast.Pass()):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
            first = min(part.lineno for part in [node, *getattr(node, "decorator_list", ())])
            if (getattr(node, "name", "<lambda>"), first) == (code.co_name, code.co_firstlineno):
                return node
    return None


def uses_of(subject: Any, banned: list[str]) -> list[tuple[str, str]] | None:
    """Each banned thing that it uses, with the line. None if its text cannot be read."""
    own_names = _names_of(subject)
    uses = [
        (word, f"It is {own_names[0]} itself.") for word in banned if _is_among(word, own_names)
    ]
    for function in functions_of(subject):
        tree = _tree_of(function)
        if tree is None and function.__code__.co_filename == "<string>":
            continue  # a method that Python wrote, as for a dataclass
        if tree is None:
            return None
        lines = _text_of(function).splitlines()
        for node in ast.walk(tree):
            for word in banned:
                if _is_a_use(node, word, function):
                    number = getattr(node, "lineno", 1)
                    line = f"in {function.__name__}, line {number}: {lines[number - 1].strip()}"
                    uses.append((word, line))
    return list(dict.fromkeys(uses))


def _is_a_use(node: ast.AST, word: str, function: FunctionType) -> bool:
    if word in _CONSTRUCTS:
        return isinstance(node, _CONSTRUCTS[word])
    return _is_among(word, _meanings(node, function))


def _is_among(word: str, dotted_names: list[str]) -> bool:
    return any(f".{word}." in f".{name}." for name in dotted_names)


def _meanings(node: ast.AST, function: FunctionType) -> list[str]:
    """The dotted names of what this stands for, whatever the student has called it."""
    match node:
        case ast.Import(names):
            return [alias.name for alias in names]
        case ast.ImportFrom(module, names):
            return [f"{module}.{alias.name}" for alias in names]
        case ast.Attribute(owner, name):
            is_theirs = any(name in vars(kind) for kind in own_classes(function.__globals__))
            in_full = [f"{each}.{name}" for each in _meanings(owner, function)]
            return in_full if is_theirs else [name, *in_full]
        case ast.Name(name, ast.Load()) if not _is_a_variable(name, function.__code__):
            return _names_of(function.__globals__.get(name, vars(builtins).get(name)))
    return []


def _names_of(thing: Any) -> list[str]:
    """The full name of a library's module, class or function. The student's own have none."""
    if isinstance(thing, partial):
        return _names_of(thing.func)
    if isinstance(thing, ModuleType):
        return [thing.__name__]
    if not callable(thing) or not hasattr(thing, "__name__"):
        return []
    home = str(getattr(getattr(thing, "__objclass__", thing), "__module__", ""))  # as for list.sort
    return [f"{home.lstrip('_')}.{thing.__name__}"] if is_library(home) else []


def _is_a_variable(name: str, code: CodeType) -> bool:
    """As `max` is, in a function that has `max = 0`."""
    inner = (it for it in code.co_consts if isinstance(it, CodeType))
    own = name in (*code.co_varnames, *code.co_cellvars, *code.co_freevars)
    return own or any(_is_a_variable(name, each) for each in inner)


def recurses(function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> bool:
    """Whether one of the student's functions is called while it is already running."""
    homes = [each.__globals__ for each in functions_of(function)]
    found = []

    def note(frame: FrameType, event: str, _: Any) -> None:
        if event == "call" and any(frame.f_globals is home for home in homes):
            caller = frame.f_back
            while caller and caller.f_code is not frame.f_code:
                caller = caller.f_back
            if caller:
                found.append(True)
                sys.setprofile(before)

    before = sys.getprofile()
    sys.setprofile(note)
    try:
        function(*arguments, **keywords)
    finally:
        sys.setprofile(before)
    return bool(found) or any(map(_recurses_unless_it_remembers, functions_of(function)))


def _recurses_unless_it_remembers(function: FunctionType) -> bool:
    """With a table of earlier results, a call that the notebook has made need not recurse again."""
    outside = inspect.getclosurevars(function)
    held = [*outside.globals.values(), *outside.nonlocals.values(), *(function.__defaults__ or ())]
    has_a_table = any(isinstance(it, dict | list) and it for it in [*held, vars(function)])
    tree = _tree_of(function) or ast.Pass()
    calls = (ast.unparse(node.func) for node in ast.walk(tree) if isinstance(node, ast.Call))
    return has_a_table and any(call.rpartition(".")[2] == function.__name__ for call in calls)


def definitions_of(subject: Any) -> tuple[list[tuple[str, int, str]], list[str]]:
    """The name, first line and text of each statement that defines it or a helper, and all names.

    What else shares their cell or file is left out, since it may be another question's answer.
    """
    functions = functions_of(subject)
    definitions: dict[tuple[int, str], str] = {}
    for function in functions:
        text = _text_of(function)
        for statement in getattr(parse(text), "body", ()):
            decorators = getattr(statement, "decorator_list", ())
            first, last = min(it.lineno for it in [statement, *decorators]), statement.end_lineno
            if first <= function.__code__.co_firstlineno <= last:
                lines = text.split("\n")[first - 1 : last]
                definitions.setdefault((first, "\n".join(lines)), function.__name__)
    names = sorted({name for function in functions for name in function.__globals__})
    return [(name, first, text) for (first, text), name in definitions.items()], names
