"""How the student's code is written. These run in the student's process, at a check's request."""

import ast
import builtins
import inspect
import linecache
import sys
from collections.abc import Callable, Iterator
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any

from autograder.cells import parse
from autograder.checks.calls.origins import is_library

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


def functions_of(subject: Any) -> list[FunctionType]:
    """A function or a class's methods, and every function of the student's that those name."""
    found = list(_functions_in(subject))
    for function in found:  # which grows as we go
        namespace, names = function.__globals__, set(_names_in(function.__code__))
        things = [namespace[name] for name in sorted(names) if name in namespace]
        things += inspect.getclosurevars(function).nonlocals.values()
        classes = (it for it in namespace.values() if isinstance(it, type))
        things += [vars(kind)[name] for kind in classes for name in sorted(names & {*vars(kind)})]
        for other in (it for thing in things for it in _functions_in(thing, "__init__")):
            if other.__globals__ is namespace and other not in found:
                found.append(other)
    return found


def _functions_in(thing: Any, only: str = "") -> Iterator[FunctionType]:
    """Of a class, `only` the method of that name, if one is given."""
    if isinstance(thing, type):
        members = (it for name, it in vars(thing).items() if name == only or not only)
        for member in members:
            yield from _functions_in(member) if not isinstance(member, type) else ()
        return
    if isinstance(thing, property):
        thing = thing.fget
    if inspect.ismethod(thing):
        thing = thing.__func__
    if type(thing) is FunctionType and not is_library(thing.__module__):
        yield thing
    if callable(thing) or isinstance(thing, classmethod):  # it may be a decorator's wrapper
        wrapped = getattr(thing, "__wrapped__", None)
        yield from _functions_in(wrapped) if wrapped else ()


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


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
    uses = []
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
    return any(f".{word}." in f".{name}." for name in _meanings(node, function))


def _meanings(node: ast.AST, function: FunctionType) -> list[str]:
    """The dotted names of what this stands for, whatever the student has called it."""
    match node:
        case ast.Import(names):
            return [alias.name for alias in names]
        case ast.ImportFrom(module, names):
            return [f"{module}.{alias.name}" for alias in names]
        case ast.Attribute(owner, name):
            return [name, *(f"{each}.{name}" for each in _meanings(owner, function))]
        case ast.Name(name, ast.Load()) if not _is_a_variable(name, function.__code__):
            thing = function.__globals__.get(name, vars(builtins).get(name))
            if isinstance(thing, ModuleType):
                return [thing.__name__]
            home = getattr(thing, "__module__", None) if callable(thing) else None
            if home and home != function.__module__:
                return [f"{home.lstrip('_')}.{getattr(thing, '__name__', name)}"]
    return []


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
    return bool(found)


def cells_of(subject: Any) -> tuple[dict[str, str], list[str]]:
    """The text of each cell that defines it or its helpers, by a name there, and all names."""
    functions = functions_of(subject)
    texts = {_text_of(function): function.__name__ for function in reversed(functions)}
    names = sorted({name for function in functions for name in function.__globals__})
    return {name: text for text, name in reversed(texts.items()) if text}, names
