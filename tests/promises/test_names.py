"""A program written against a release keeps working. Names may be added, and none may go."""

import json
import tomllib
from inspect import Parameter, signature
from pathlib import Path
from pkgutil import resolve_name

import pytest

from .surface import commands, describe

HERE = Path(__file__).parent
GATHERING = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


@pytest.fixture(params=sorted(HERE.glob("releases/*")), ids=lambda folder: folder.name)
def promised(request):
    return json.loads((request.param / "names.json").read_bytes())


def accepts(now, then):
    """Whether every call that fitted the parameters `then` means the same to those of `now`."""
    if now == then or not (now and then):
        return bool(now) or not then
    old, new = (signature(eval(f"lambda {text[1:-1]}: 0")).parameters for text in (then, now))
    added = dict(new)
    for place, was in enumerate(old.values()):
        by_place = was.kind <= Parameter.VAR_POSITIONAL
        for p in list(new.values())[place : place + 1] if by_place else new.values():
            if was.kind in GATHERING:
                fits = p.kind == was.kind
            else:
                fits = p.kind in (was.kind, Parameter.POSITIONAL_OR_KEYWORD)
                fits &= p.name == was.name or was.kind == Parameter.POSITIONAL_ONLY
            if fits and was.default in (p.default, Parameter.empty) and added.pop(p.name, None):
                break
        else:
            return False
    return all(p.default is ... or p.kind in GATHERING for p in added.values())


@pytest.mark.parametrize(
    ("then", "now", "expected"),
    [
        ("(a, b)", "(a, b=..., c=..., *, d=...)", True),
        ("(a, /, *, b, c)", "(z, c, b)", True),
        ("(*a, **k)", "(*b, c=..., **j)", True),
        ("(a, b)", "(a)", False),
        ("(a, b)", "(b, a)", False),
        ("(a, b)", "(a, c)", False),
        ("(a, b)", "(a, *, b)", False),
        ("(a, b)", "(a, b, /)", False),
        ("(a=...)", "(a)", False),
        ("(a)", "(a, *, b)", False),
        ("(*a)", "(b=..., *a)", False),
        ("(**k)", "()", False),
        ("()", "", False),
    ],
)
def test_which_changes_of_parameters_are_allowed(then, now, expected):
    assert accepts(now, then) == expected


def test_every_name_takes_what_it_took(promised):
    broken = []
    for name, then in promised["names"].items():
        try:
            if not accepts(now := describe(name), then):
                broken.append(f"{name} took {then}, and takes {now}")
        except (ImportError, AttributeError) as error:
            broken.append(f"{name} is gone: {error}")
    assert not broken, "\n".join(broken)


def test_public_names_stay_public(promised):
    for module, names in promised["__all__"].items():
        if names:
            assert set(names.split()) <= set(resolve_name(module).__all__), module


def test_every_command_takes_what_it_took(promised):
    today = commands()
    for command, inputs in promised["commands"].items():
        assert command in today
        for name, then in inputs.items():
            assert name in today[command], command
            assert set(then.split()) <= set(today[command][name].split()), (command, name)
        for name in today[command].keys() - inputs.keys():
            assert "optional" in today[command][name].split(), (command, name)


def test_every_script_is_installed(promised):
    scripts = tomllib.loads((HERE.parents[1] / "pyproject.toml").read_text())["project"]["scripts"]
    for name in promised["scripts"]:
        assert callable(resolve_name(scripts[name]))
