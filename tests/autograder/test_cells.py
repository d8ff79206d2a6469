"""Magics are left out of a cell's tree, and nothing else is."""

import ast

import pytest

from autograder.cells import parse

PYTHON = [
    'text = """\n% of all\n  !important\nwhy?\nx = !y\n"""',
    "rest = (7\n        % 4)",
    "same = [1\n!= 2]",
    "rest = 7 \\\n    % 4",
]


def tree(source):
    return ast.dump(ast.parse(source), include_attributes=True)


@pytest.mark.parametrize("python", PYTHON)
@pytest.mark.parametrize(
    ("magic", "left"),
    [
        ("", ""),
        ("%matplotlib inline", "pass"),
        ("%%time", "pass"),
        ("!echo it's (", "pass"),
        ('!echo """', "pass"),
        ("!pip install \\\n    numpy", "pass\n"),
        ("files = !ls", "pass"),
        ("took = %timeit -o f()", "pass"),
        ("len?", "pass"),
        ("if x:\n    !ls", "if x:\n    pass"),
        ("%time x = f(1,\n    2)", "x = f(1,\n    2)"),
        ("x = %time f()", "x = f()"),
    ],
)
def test_only_magics_are_left_out_and_lines_keep_their_numbers(python, magic, left):
    found = parse(f"{magic}\n{python}\n{magic}")
    assert ast.dump(found, include_attributes=True) == tree(f"{left}\n{python}\n{left}")


@pytest.mark.parametrize("source", ["x = (1 %", "%ls\ndef :", "%ls\n  x\n y", "%ls\n\0", "'''\n%"])
def test_what_is_not_python_has_no_tree(source):
    assert parse(source) is None
