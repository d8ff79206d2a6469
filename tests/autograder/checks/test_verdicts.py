"""Where a verdict comes from, what is refused, and what stays out of the student's reach."""

from pathlib import Path
from textwrap import dedent, indent

import pytest

from autograder.checks.assignment.settings import Assignment
from autograder.checks.suites.suite import Suite, local_link
from autograder.errors import KitError
from autograder.files import write_files
from tests.helpers import autograder, cell, edit, exported, hand_in, notebook, run, work

SETTINGS = 'seconds=0.2\n[questions.all]\ntitle="All"\npoints=9\nprovides=[]'
HEAD = """import inspect, math, pickle, pytest, random, time, tracemalloc, unittest
from unittest import mock
pytestmark = pytest.mark.question("all")
"""


def checks(folder, suite, answer="def f(*given): pass", names=None):
    (folder / "assignment.toml").write_text(SETTINGS)
    (folder / "test_a.py").write_text(HEAD + dedent(suite))
    assignment, names = Assignment.load(folder), {"__name__": "__main__"} | (names or {})
    exec(dedent(answer), names)
    return Suite(assignment).run("all", local_link(assignment, names), {}).checks


def check(folder, body, answer="def f(*given): pass", fixtures=""):
    suite = f"def test(student, {fixtures}):\n{indent(dedent(body), '    ')}"
    (result,) = checks(folder, suite, answer)
    return result


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("assert student.f() == expcted", "line 5 of test_a.py. NameError: name 'expcted'"),
        ("student.f().value", "f gave None"),
        ("{1: 2}[student.f()]", "KeyError: None"),
        ("open('no-such.csv')", "FileNotFoundError"),
        ("pytest.skip('later')", "skipped, so it has not passed (later)"),
        ("pytest.exit('enough')", "enough"),
    ],
)
def test_a_check_that_does_not_pass_has_failed(tmp_path, body, words):
    result = check(tmp_path, body, "def f(): return [None][0]")
    assert result.status == "failed"
    assert words in result.message


@pytest.mark.parametrize(
    "raised", ["unittest.SkipTest()", "pytest.skip.Exception()", "pytest.xfail.Exception()"]
)
def test_a_student_cannot_skip_a_check(tmp_path, raised):
    assert not check(
        tmp_path, "student.f()", f"import pytest, unittest\ndef f(): raise {raised}"
    ).passed


@pytest.mark.parametrize(
    ("conftest", "before"),
    [
        ("", "@pytest.mark.skip"),
        ("", "@pytest.mark.parametrize('n', [])"),
        ("", "@pytest.fixture\ndef n(): 1 / 0\n@pytest.mark.parametrize('n', [1], indirect=True)"),
        ("", "@pytest.fixture(autouse=True)\ndef tidy(): yield; 1 / 0"),
        ("", "@pytest.fixture\ndef student(student): 1 / 0"),
        ("", "def teardown_module(): 1 / 0"),
        ("def pytest_runtest_setup(): 1 / 0", ""),
        ("def pytest_runtest_teardown(): 1 / 0", ""),
    ],
)
def test_whatever_acts_before_or_after_a_check_can_fail_it(tmp_path, conftest, before):
    (tmp_path / "conftest.py").write_text(conftest)
    (result,) = checks(tmp_path, f"{before}\ndef test(student{', n' * ('[' in before)}): pass")
    assert not result.passed


@pytest.mark.parametrize("hook", ["pytest_runtest_call(item)", "pytest_pyfunc_call(pyfuncitem)"])
def test_a_hook_on_the_call_itself_finds_the_check_set_up(tmp_path, hook):
    item = hook[hook.index("(") :]
    (tmp_path / "conftest.py").write_text(f"def {hook}: {item}.addfinalizer(lambda: None)")
    assert check(tmp_path, "pass").passed


def test_a_changed_suite_is_compiled_again(tmp_path):
    assert [check(tmp_path, f"assert {n} == 1").passed for n in (1, 2, 1)] == [True, False, True]


def test_what_several_checks_share_is_put_back_after_each(tmp_path):
    suite = """
        from collections import namedtuple
        class Pair(namedtuple("Bare", "items")): pass
        BARE, PAIR, NUMBERS = Pair.__base__([]), Pair([]), iter([1, 2, 3])
        def use():
            assert (BARE.items, vars(PAIR), next(NUMBERS)) == ([], {}, 1)
            BARE.items.append(1)
            PAIR.used = True
        def test_a(student): use()
        def test_b(student): use()
        def test_c(student): use()
        def test_d(student): use()
    """
    assert [result.passed for result in checks(tmp_path, suite)] == [True] * 4


def test_a_check_that_does_not_use_an_iterator_leaves_it_whole_for_the_next_student(tmp_path):
    suite = """
        from itertools import count
        IDS = count(1)
        def helper(): pass
        def test_a(student): helper(); assert next(IDS) == 1
        def test_b(student): helper()
        def test_c(student): assert next(IDS) == 1
        def test_d(student): pass
    """
    checks(tmp_path, suite)
    assignment = Assignment.load(tmp_path)
    collected = Suite(assignment)
    for _ in range(4):
        results = collected.run("all", local_link(assignment, {"__name__": "__main__"}), {}).checks
        assert [result.passed for result in results] == [True] * 4


def test_a_typo_that_the_model_meets_is_shown_and_nobody_is_graded(quick_course):
    edit(
        quick_course.source("nim") / "test_nim.py", "best_move(7) == 3\n", "best_move(7) == oops\n"
    )
    hand_in(quick_course, "nim", "s1", work(quick_course, "nim"))
    said = autograder("grade", "nim", status=1)
    assert "of test_nim.py. NameError: name 'oops'" in " ".join(said.split())
    assert not Path("autograded/s1").exists()


def test_a_check_that_only_a_submission_breaks_has_failed(quick_course):
    edit(
        quick_course.source("nim") / "test_nim.py",
        "best_move(7) == 3\n",
        "best_move(7).real == 3\n",
    )
    hand_in(
        quick_course,
        "nim",
        "s1",
        work(quick_course, "nim", best_move="def best_move(pile): return {}"),
    )
    autograder("grade", "nim")
    assert exported("nim") == {"s1": ("graded", "40")}


@pytest.mark.parametrize(
    ("body", "fixtures", "words"),
    [
        ("inspect.getsource(student)", "", "no one source"),
        ("pickle.dumps(student.f)", "", "cannot be pickled"),
        ("student.f(inspect.currentframe())", "", "frame cannot go"),
        ("student.f([0] * 3_000_000)", "", "past the limit"),
        ("student.f()", "caplog", "caplog would not reach"),
        ("with unittest.TestCase().assertNoLogs(): student.f()", "", "would not reach"),
        ("tracemalloc.start()", "", "start would not reach"),
        ("from matplotlib import pyplot; pyplot.gca()", "", "gca would not reach"),
        ("time.process_time()", "", "process_time would not reach"),
        ("try: student.f(inspect.currentframe())\nexcept Exception: pass", "", "frame cannot go"),
    ],
)
def test_what_cannot_be_as_under_pytest_gives_no_verdict(tmp_path, body, fixtures, words):
    with pytest.raises(KitError, match=f"test_a.py::test could not run.*{words}"):
        check(tmp_path, body, fixtures=fixtures)


@pytest.mark.parametrize(
    ("lent", "reach"),
    [
        ("seen.append", "it.__self__"),
        ("lambda: seen", "it.__globals__"),
        ("lambda: seen", "it.__closure__[0]"),
        ("(n for n in seen)", "it.gi_frame"),
        ("mock.Mock()", "it.configure_mock()"),
        ("mock.Mock()", "it._mock_children"),
        ("mock.Mock(wraps=open)", "it('test_a.py').read()"),
        ("mock.Mock(wraps=open)", "it('../outside.txt', 'w')"),
        ("open('assignment.toml')", "type(it)('test_a.py')"),
    ],
)
def test_what_a_check_lends_leads_nowhere_else(tmp_path, monkeypatch, lent, reach):
    (folder := tmp_path / "a").mkdir()
    (shared := tmp_path / "temporary").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(shared))
    body = f"seen = [1]\nwith pytest.raises((AttributeError, PermissionError)): student.f({lent})"
    assert check(folder, body, f"def f(it): {reach}").passed


def test_a_students_class_is_never_one_that_acts_for_the_check(tmp_path):
    body = "assert student.File is not __import__('io').FileIO"
    assert check(tmp_path, body, "from io import FileIO as File").passed


def test_checks_leave_the_notebook_as_it_was(tmp_path):
    names = {"items": (items := [1]), "rate": 2}
    suite = """
        def test(student):
            student.items.append(2)
            student.rate = 3
            student.save()
            assert open("made.txt").read() == "[1, 2] 3"
    """
    answer = "def save():\n    with open('made.txt', 'w') as file: file.write(f'{items} {rate}')"
    (work := tmp_path / "work").mkdir()
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(work)
        assert checks(tmp_path, suite, answer, names)[0].passed
    assert (items, list(tmp_path.rglob("made.txt"))) == ([1], [])


@pytest.mark.parametrize(
    "loop",
    [
        "while True: input()",
        "while input() != 'q': pass",
        "while True:\n        try: input()\n        except BaseException: pass",
    ],
)
def test_an_endless_conversation_fails_only_its_own_check(tmp_path, loop):
    suite = """
        def test_endless(student, monkeypatch):
            monkeypatch.setattr("builtins.input", mock.Mock(return_value="a"))
            student.endless()

        def test_next(student, capsys):
            with mock.patch("builtins.input", side_effect=["a"]):
                assert student.echo() == "a"
            assert capsys.readouterr().out == "a\\n"
    """
    answer = f"def endless():\n    {loop}\ndef echo():\n    print(line := input())\n    return line"
    before = input
    assert [each.passed for each in checks(tmp_path, suite, answer)] == [False, True]
    assert input is before


def test_an_endless_generator_fails_its_check(tmp_path, monkeypatch):
    monkeypatch.setattr("autograder.checks.fixture.trial.MOST_ITEMS", 100)
    result = check(tmp_path, "assert list(student.f())", "def f():\n    while True: yield 1")
    assert "It gave over 100 items" in result.message


def test_the_assignments_own_name_is_the_students_in_the_zip_too(nim_course):
    book = notebook(
        cell("## Start (1 point)", kind="markdown"),
        cell("from autograder.checks import check\nrun = 3  # given"),
        cell("### BEGIN SOLUTION\nstart = 5\n### END SOLUTION"),
        cell("check('start')"),
    )
    suite = """import pytest
@pytest.mark.question("start")
def test(student):
    student.show({})
    assert (student.start, student.run) == (5, 3)
"""
    write_files(Path("source/a"), {"a.ipynb": book, "test_a.py": suite.encode()})
    autograder("release", "a")
    Path("release/a/mine.py").write_text("run, start, show = 3, 5, 'theirs alone'")
    assert "1 passed" in run("python", "-m", "autograder.checks", "mine.py", cwd="release/a")
