"""Weights and gates, programs that talk, and rules on how an answer is written."""

import json

import pytest

from autograder.authoring.supplying import supply_kit
from autograder.checks.report.text import question_text
from autograder.checks.results import CheckResult
from autograder.checks.suites.suite import Suite
from autograder.errors import KitError
from tests.helpers import cell, notebook

from .test_checks import examine, own_suite

IMPORTS = "from autograder.checks import *\n"


def run(folder, checks, *cells):
    suite = own_suite(folder, IMPORTS + checks)
    result = examine(suite, *cells).run("f")
    return result, question_text(result, suite.assignment)


def one(folder, line, *cells):
    result, text = run(folder, f"def test(student):\n    {line}", *cells)
    return result.complete, text


WEIGHTED = """
@pytest.mark.question("f", weight=3)
def test_heavy(student): assert student.f(1) == 1
def test_light(student): assert student.f(2) == 2
@pytest.mark.question("f", weight=0)
def test_free(student): assert student.f(3) == 3
@pytest.mark.question("f", gate=True)
def test_gate(student):
    "Four stays four."
    assert student.f(4) == 4
"""


@pytest.mark.parametrize(("wrong", "score"), [(0, 4), (1, 1), (2, 3), (3, 4), (4, 0)])
def test_four_points_are_shared_by_weight_behind_a_gate(tmp_path, wrong, score):
    result, text = run(tmp_path, WEIGHTED, f"def f(n): return n * (n != {wrong})")
    assert result.score == score
    assert ("earns nothing unless this holds: Four stays four." in text) == (wrong == 4)
    stored = [CheckResult.from_json(json.loads(json.dumps(c.to_json()))) for c in result.checks]
    assert [(c.weight, c.gate) for c in stored] == [(3, False), (1, False), (0, False), (0, True)]


def test_students_are_told_of_a_hidden_gate(tmp_path):
    suite = own_suite(tmp_path, "def test(student): assert student.f()")
    (tmp_path / "hidden").mkdir()
    gate = "import pytest\n@pytest.mark.question('f', gate=True)\ndef test(student): pass"
    (tmp_path / "hidden/test_gate.py").write_text(gate)
    (tmp_path / "a.ipynb").write_bytes(notebook(cell("def f(): return 1")))
    supply_kit(tmp_path)
    text = examine(Suite(suite.assignment), "def f(): return 1").check("f").bundle["text/plain"]
    assert "If it fails, the whole question earns nothing." in text


def test_one_case_may_have_its_own_weight(tmp_path):
    checks = """
@pytest.mark.question("f")
@pytest.mark.parametrize("n", [1, pytest.param(2, marks=pytest.mark.question("f", weight=3))])
def test(student, n): assert student.f() == n
"""
    assert run(tmp_path, checks, "def f(): return 2")[0].score == 3


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("weight='3'", "test_a.py::test: weight is '3', and must be a number"),
        ("weight=-1", "0 or more"),
        ("weight=float('nan')", "0 or more"),
        ("weight=True", "must be a number"),
        ("gate='yes'", "True or False"),
        ("gate=True, weight=2", "a gate pays nothing"),
        ("points=2", "weight= or gate="),
        ("2", "weight= or gate="),
        ("weight=0", "nothing earns its points"),
    ],
)
def test_a_marker_that_is_wrong_is_refused(tmp_path, options, words):
    with pytest.raises(KitError, match=words):
        own_suite(tmp_path, f"@pytest.mark.question('f', {options})\ndef test(student): pass")


GREETING = r"assert conversation(student, student.f, 'Ada') == 'Name: Ada\nHello, Ada\n'"


@pytest.mark.parametrize(
    "body",
    [
        "print('Hello,', input('Name: '))",
        "print('Hello,', input(prompt='Name: '))",
        "print('Hello,', ask('Name: '))\nask = input",
        "g()\ndef g(ask=input): print('Hello,', ask('Name: '))",
        "stdout.write(f\"Hello, {input('Name: ')}\\n\")\nfrom sys import stdout",
        "print('Name: ', end=''); print('Hello,', input())",
        "import sys; print(end='Name: '); print('Hello,', sys.stdin.read().strip()); sys.exit()",
    ],
)
def test_a_right_conversation_passes_however_it_reads(tmp_path, body):
    assert one(tmp_path, GREETING, f"def f():\n    {body}")[0]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("print('Hello, ', input('Name: '))", "After 'Hello, ' yours has a space"),
        ("print('Name: Ada\\nHello, Ada')", "It never read the line 'Ada'."),
        ("print('Hello,', input('Name: ')); input()", "It asked again after the line 'Ada'."),
        ("while True:\n        try: input()\n        except Exception: pass", "asked again"),
        ("int(input('Name: '))", "It printed: 'Name: Ada'"),
    ],
)
def test_a_wrong_conversation_is_told_in_words(tmp_path, body, words):
    passed, text = one(tmp_path, GREETING, f"def f():\n    {body}")
    assert not passed
    assert words in text


def test_a_function_may_be_given_arguments(tmp_path):
    line = "assert conversation(student, student.f, 7, arguments=['?']) == '?7\\n8\\n'"
    assert one(tmp_path, line, "def f(prompt): print(int(input(prompt)) + 1)")[0]


def test_a_file_can_be_talked_to(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    line = GREETING.replace("student.f", "'greet.py'")
    assert "greet.py is not written yet" in one(tmp_path, line, "f = 1")[1]
    (tmp_path / "greet.py").write_text(
        "if __name__ == '__main__': print('Hello,', input('Name: '))"
    )
    assert one(tmp_path, line, "")[0]


@pytest.mark.parametrize(
    ("code", "recurses"),
    [
        ("def f(n): return n and f(n - 1)", True),
        ("def f(n):\n    def go(k): return k and go(k - 1)\n    return go(n)", True),
        ("def f(n): return n and g(n)\ndef g(n): return f(n - 1)", True),
        ("import functools\n@functools.cache\ndef f(n): return n and f(n - 1)", True),
        ("def f(n): return f(n) if False else 0", False),
        ("def g(): pass\ndef f(n): g(); g()", False),
        ("M = {0: 1}\ndef f(n):\n    if n not in M: M[n] = f(n - 1)\n    return M[n]\nf(3)", True),
    ],
)
def test_recursion_must_really_happen(tmp_path, code, recurses):
    assert one(tmp_path, "assert_recurses(student.f, 3)", code)[0] == recurses


@pytest.mark.parametrize(
    ("banned", "code", "line"),
    [
        ("loops", "def f(xs):\n    return [x for x in xs]", "in f, line 2"),
        ("loops", "def g():\n    while 0: pass\ndef f(): g()", "in g, line 2"),
        (
            "loops",
            "class A:\n    def go(s):\n        for _ in '': pass\ndef f(): A().go()",
            "in go",
        ),
        ("loops", "f = lambda xs: [x for x in xs]", "in <lambda>, line 1"),
        ("loops", "def g():\n    while 0: pass\ndef f(): return 'for'  # while", None),
        ("while", "def f(xs):\n    for x in xs: pass", None),
        ("sorted", "def f(xs): return sorted(xs)", "in f, line 1"),
        ("sorted", "s = sorted\ndef f(xs): return s(xs)", "in f, line 2"),
        ("sort", "def f(xs): xs.sort()", "in f, line 1"),
        ("sort", "class B:\n    def sort(s): pass\ndef f(xs): B().sort()", None),
        ("sorted", "class B:\n    def pop(s): sorted(s)\ndef f(xs): xs.pop()", None),
        ("sorted", "class B:\n    def __iter__(s): sorted(s)\ndef f(): list(B())", "in __iter__"),
        ("sorted", "f = sorted", "It is builtins.sorted itself."),
        ("sorted", "import functools as t\nup = t.partial(sorted)\ndef f(x): up(x)", "line 3"),
        ("sort", "srt = list.sort\ndef f(xs): srt(xs)", "in f, line 2"),
        ("loops", "def g():\n    while 0: pass\nT = {1: g}\ndef f(): T[1]()", "in g, line 2"),
        ("max", "def f(xs):\n    max = 0\n    return max", None),
        ("max", "def max(a): return a\ndef f(xs): return max(xs)", None),
        ("math", "from math import factorial as g\ndef f(n): return g(n)", "in f, line 2"),
        ("math", "def f(n):\n    import math as m", "in f, line 2"),
        ("math", "import math\ndef f(n): return n", None),
        ("math.sqrt", "import math as m\ndef f(n): return m.sqrt(n)", "in f, line 2"),
        ("math.sqrt", "import math\ndef f(n): return math.floor(n)", None),
    ],
)
def test_what_is_banned_is_found_under_any_name(tmp_path, banned, code, line):
    passed, text = one(tmp_path, f"assert_avoids(student.f, {banned!r})", code)
    assert passed == (line is None)
    assert passed or line in text


def test_style_names_the_lines_by_the_instructors_rules(tmp_path):
    line = "assert_style(student.f, 'E,F,N')"
    assert one(tmp_path, line, "LIMIT = 3", "def f():\n    return LIMIT")[0]
    passed, text = one(tmp_path, line, "def f():\n    Total = 1  # noqa\n    return Total")
    assert not passed
    assert "(N806), in the cell of f, line 2: Total = 1" in text
    assert "(E201)" in one(tmp_path, line, "def f( n):\n    return n")[1]
    assert "that you have written" in one(tmp_path, line, "from operator import mul as f")[1]
    with pytest.raises(KitError, match="ruff could not run"):
        one(tmp_path, "assert_style(student.f, 'NOSUCH')", "def f(): pass")


def test_another_answer_in_the_same_cell_or_file_does_not_count(tmp_path):
    other = "def count(xs):\n    for x in xs:\n        who=x\n"
    mine = "def f(text):\n    return text.count('a')\n"
    rules = "assert_style(student.f, 'E,N'); assert_avoids(student.f, 'loops')"
    assert one(tmp_path, rules, other + mine)[0]
    assert "line 3: who=x" in one(tmp_path, rules, other + mine.replace("text.", ""))[1]
