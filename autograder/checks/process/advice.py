"""What an error in the student's code usually means, where their own code bears that out."""

import ast
import builtins
import linecache
import re
import sys
import traceback
from types import FrameType, FunctionType

from autograder.checks.calls.protocol import Namespace
from gamelib.guard import is_own

from . import own_code
from .own_code import near, nodes


def advice_on(error: BaseException, namespace: Namespace) -> str:
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__) if is_own(frame)]
    frame, text = frames[-1] if frames else None, str(error)
    if isinstance(error, NotImplementedError) and frame:
        function = own_code.tree_of(frame.f_code)
        leftover = function and own_code.leftover_raise(function)
        return delete_the_raise(leftover.lineno) if leftover else ""
    if isinstance(error, NameError) and frame:
        return _on_a_name(error.name or "".join(re.findall(r"'(\w+)'", text)[:1]), frame)
    if isinstance(error, AttributeError) and error.name and error.obj is not None:
        return _on_an_attribute(error.name, error.obj, namespace)
    if isinstance(error, RecursionError):
        return "A function keeps calling itself. Does each call come nearer to a case that stops?"
    if isinstance(error, TypeError) and frame and (advice := _on_a_bare_method(text, frame)):
        return advice
    return _on_a_type(text, namespace) if isinstance(error, TypeError) else ""


def where_it_hung(error: BaseException, namespace: Namespace) -> tuple[list[str], list[str]]:
    """The calls down to the outermost running `while`, and its line. Deeper ones are by chance."""
    steps = [s for s in traceback.walk_tb(error.__traceback__) if s[0].f_globals is namespace]
    names = [frame.f_code.co_name for frame, _ in steps]
    for kind in (ast.While, ast.For):
        for depth, (frame, line) in enumerate(steps):
            function = own_code.tree_of(frame.f_code) or ast.Pass()
            for node in own_code.own_nodes(function, kind):
                if node.lineno <= line <= (node.end_lineno or 0):
                    return names[: depth + 1], [_quoted(frame, node.lineno)]
    return names[:1], [_quoted(*step) for step in steps[:1]]


def _quoted(frame: FrameType, line: int) -> str:
    text = linecache.getline(frame.f_code.co_filename, line).strip()
    return f"in {frame.f_code.co_name}, line {line}: {text}"


def delete_the_raise(line: int) -> str:
    return f"Delete the raise on line {line}. It is left over from the blank answer."


def _on_a_name(name: str, frame: FrameType) -> str:
    subject = frame.f_locals.get("self")
    if name == "self":
        return f"There is no self in {frame.f_code.co_name}. A method's first parameter is self."
    if subject is not None and name in dir(subject):
        return f"{name} belongs to the {type(subject).__name__}, so write self.{name}."
    for kind in own_code.own_classes(frame.f_globals):
        if isinstance(vars(kind).get(name), staticmethod | classmethod):
            return f"{name} belongs to {kind.__name__}, so write {kind.__name__}.{name}."
    if name in frame.f_code.co_varnames:
        return f"{name} is used before this function has given it a value."
    if name in sys.stdlib_module_names:
        return f"Import it first: import {name}"
    for module in ("itertools", "copy", "math", "collections", "dataclasses", "random"):
        if name in vars(__import__(module)):
            return f"Import it first: from {module} import {name}"
    if other := near(name, frame.f_globals | frame.f_locals) or _builtin_like(name):
        return f"Did you mean {other}?"
    other = near(name, dir(subject) if subject is not None else ())
    return f"Did you mean self.{other}?" if other else ""


def _builtin_like(name: str) -> str | None:
    """Python has so many names that only a very near one is likely to be meant."""
    other = near(name, vars(builtins))
    return other if other and name[0].lower() == other[0].lower() else None


def _on_an_attribute(name: str, subject: object, namespace: Namespace) -> str:
    if callable(subject) and not isinstance(subject, type):
        function = getattr(subject, "__name__", "it")
        other = near(function, getattr(getattr(subject, "__self__", None), "__dict__", ()))
        cure = f"Did you mean {other}?" if other else f"Write {function}(...)."
        return f"{function} is a function, and has not been called. {cure}"
    own = type(subject) in own_code.own_classes(namespace)
    for method in own_code.own_functions(namespace) if own else ():
        for node in nodes(method, ast.Name) if method.name == "__init__" else ():
            if node.id == name and isinstance(node.ctx, ast.Store):
                return (
                    f"Line {node.lineno}, in __init__, sets a local variable {name}, which is lost "
                    f"when it returns. Write self.{name}."
                )
    if own and _takes_self(namespace.get(name)):
        attach = f"@method_of({type(subject).__name__})"
        return f"{name} is defined, but not as a method. Put the line {attach} above it."
    if own and (advice := _on_a_constructor(type(subject))):
        return advice
    others = [it for it in dir(subject) if not it.startswith(f"{name}_")]  # save_x is no `save`
    if other := near(name, others):
        return f"It has {other}. Is one of the two misspelt?" if own else f"Did you mean {other}?"
    return ""


def _takes_self(function: object) -> bool:
    return isinstance(function, FunctionType) and function.__code__.co_varnames[:1] == ("self",)


def _on_a_bare_method(text: str, frame: FrameType) -> str:
    """@method_of leaves a method's name defined, so calling it without self is no NameError."""
    name = "".join(re.findall(r"^(\w+)\(\) missing", text))
    line = linecache.getline(frame.f_code.co_filename, frame.f_lineno)
    bare = name in dir(frame.f_locals.get("self")) and re.search(rf"(?<![\w.]){name}\(", line)
    return _on_a_name(name, frame) if bare else ""


def _on_a_constructor(kind: type) -> str:
    misspelt = [
        name for name in vars(kind) if re.fullmatch(r"_+(init|int|innit|inti)_*|init", name)
    ]
    if not misspelt or "__init__" in misspelt:
        return ""
    return f"{misspelt[0]} is never run. Spell it __init__, with two underscores on each side."


def _on_a_type(text: str, namespace: Namespace) -> str:
    for kind in own_code.own_classes(namespace):
        if text == f"{kind.__name__}() takes no arguments":
            fields = " Is the line @dataclass missing?" * bool(kind.__annotations__)
            return _on_a_constructor(kind) or f"{kind.__name__} has no __init__.{fields}"
    if re.search(r"'(method|function|builtin_function_or_method)'", text):
        return "A function is used here as if it were its result. To call it, add brackets: ()."
    called = re.match(r"(?:[\w.<>]+\.)?(\w+)\(\) (takes|got multiple)", text)
    methods = {name for kind in own_code.own_classes(namespace) for name in vars(kind)}
    for function in own_code.own_functions(namespace) if called else ():
        first = [parameter.arg for parameter in function.args.args[:1]]
        static = any("staticmethod" in ast.unparse(each) for each in function.decorator_list)
        method = called and function.name == called[1] and called[1] in methods
        if method and first != ["self"] and not static:
            right = ", ".join(["self", *(parameter.arg for parameter in function.args.args)])
            return f"A method's first parameter is self. Write def {function.name}({right})."
    return ""
