"""Describe the public names and commands of whichever kit is importable."""

import ast
import inspect
from enum import Enum
from pkgutil import resolve_name

import click

PACKAGES = ("gamelib", "autograder")


def own_bases(cls):
    return [base for base in cls.__mro__ if base.__module__.partition(".")[0] in PACKAGES]


def members(cls):
    """The public methods, fields and enum members that the kit gives a class."""
    names = set(getattr(cls, "__members__", ()))
    for base in own_bases(cls):
        names |= {*vars(base), *inspect.get_annotations(base)}
        names |= {
            node.attr
            for node in ast.walk(ast.parse(inspect.getsource(base)))
            if isinstance(node, ast.Attribute)
            and isinstance(node.ctx, ast.Store)
            and ast.unparse(node.value) == "self"
        }
    return {name for name in names if not name.startswith("_")}


def parameters(thing):
    """Such as "(board, seed=..., *, variant=...)", or "" for what is not ours to call."""
    if inspect.isclass(thing):
        made_by_us = any({"__init__", "__new__"} & set(vars(base)) for base in own_bases(thing))
        if issubclass(thing, Enum) or not made_by_us:
            return ""
    elif not inspect.isroutine(thing):
        return ""
    bare = [
        p.replace(annotation=p.empty, default=p.empty if p.default is p.empty else ...)
        for p in inspect.signature(thing).parameters.values()
    ]
    return str(inspect.Signature(bare)).replace("=Ellipsis", "=...")


def describe(name):
    """The parameters of "module:Name" or "module:Class.member". Raises if there is none such."""
    try:
        return parameters(resolve_name(name))
    except AttributeError:
        owner, _, field = name.rpartition(".")
        if ":" in owner and field in members(resolve_name(owner)):
            return ""  # only instances have it
        raise


def commands():
    """For "autograder" and each of its commands, what each argument and flag accepts."""
    from autograder.cli import group

    root = click.Context(group, **group.context_settings)
    found = {"autograder": group}
    found |= {f"autograder {n}": group.get_command(root, n) for n in group.list_commands(root)}
    return {name: _inputs(command, root) for name, command in found.items()}


def _inputs(command, root):
    inputs, position = {}, 0
    for p in command.get_params(click.Context(command, root)):
        words = ["optional"] * (not p.required) + ["repeats"] * (p.multiple or p.nargs == -1)
        words += [f"choice:{choice}" for choice in getattr(p.type, "choices", ())]
        if isinstance(p, click.Argument):
            position += 1
            inputs[f"argument {position}"] = " ".join([p.name, *words])
        else:
            kind = "flag" if p.is_flag else "value"
            inputs |= dict.fromkeys(sorted(p.opts + p.secondary_opts), " ".join([kind, *words]))
    return inputs
