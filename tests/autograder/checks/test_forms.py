"""Choices, numbers and short answers."""

import json
import zipfile
from decimal import Decimal
from fractions import Fraction
from unittest.mock import ANY

import numpy as np
import pytest
from bs4 import BeautifulSoup

from autograder.authoring.leaks import leaks
from autograder.authoring.release import release_zip
from autograder.authoring.supplying import with_release_notes
from autograder.cells import read_notebook
from autograder.checks import choose_many
from autograder.checks.assignment.settings import Assignment
from autograder.checks.assignment.written_forms import forms_in
from autograder.checks.suites.checker import Checker
from autograder.checks.suites.suite import Suite, local_link
from autograder.course.master import load_master
from autograder.engine.grader import grade
from autograder.errors import KitError
from autograder.model import Job
from tests.helpers import (
    auto_scores,
    autograder,
    cell,
    edit,
    exported,
    hand_in,
    notebook,
    run,
    work,
)

ONE = 'choose_one("x", a="yes", b="no", c=3)'
MANY = ONE.replace("one", "many")
NEAR, EXACT, TEXT = 'give_number("x", tolerance=0.1)', 'give_number("x")', 'give_text("x")'


def answer_cell(form, key):
    return f"{form}\n### BEGIN SOLUTION\n{key}\n### END SOLUTION"


def read(*sources, first="from autograder.checks import *"):
    cells = [cell(first), cell("## Q (1 point)", kind="markdown"), *map(cell, sources)]
    return forms_in({"q.ipynb": read_notebook("q.ipynb", notebook(*cells, cell('check("q")')))})


class Agreeable(str):
    def __eq__(self, other):
        return True

    def __hash__(self):
        return hash("b")


@pytest.mark.parametrize(
    ("form", "key", "right", "wrong", "malformed"),
    [
        (ONE, '"b"', ["b", " B ", ["b"]], ["a"], ["no", "a, b", ["a", "b"], "", 3, Agreeable("a")]),
        (ONE, '"a" or "c"', ["a", "c"], ["b"], ["d", None, ANY]),
        (MANY, '["a", "c"]', [("C", "a"), {"a", "c"}, "a, c"], ["a", list("abc")], [[], [ANY]]),
        (NEAR, "0.3", [0.2, 0.4, "0.25", Fraction(1, 3), Decimal("0.4")], [0.41, -0.3], [(0, 3)]),
        (EXACT, "0.3", [0.1 + 0.2, np.float64(0.3)], [0.30001], ["0,3", "nan", 1e999, ANY]),
        (EXACT, "0 or 1", [0, 1.0, np.int64(1)], [2], [True, np.True_, np.array([0, 1]), None]),
        (EXACT, str(10**20), [10**20, 1e20], [10**20 + 1, str(10**20 + 1)], ["1e999999999"]),
        (TEXT, '"hash map" or "Dict"', ["HashMap", " dict\n"], ["map", "dict."], [" ", ["dict"]]),
        (TEXT, '"[1, 2]" or "3 4" or "É"', ["[1,2]", "3  4", "e\u0301"], ["34", 34, "e"], [ANY]),
    ],
)
def test_what_is_right_wrong_and_no_answer(form, key, right, wrong, malformed):
    form = read(answer_cell(form, f"x = {key}"))["q"]

    def verdict(value):
        answer = form.understood(value)
        return "malformed" if answer is None else "right" if form.accepts(answer) else "wrong"

    for expected, values in {"right": right, "wrong": wrong, "malformed": malformed}.items():
        assert list(map(verdict, values)) == [expected] * len(values)


@pytest.mark.parametrize(
    ("form", "key", "words"),
    [
        (ONE, 'x = "d"', "the key 'd' is not one of the choices a, b, c"),
        (ONE, 'x = "a" or "no"', "the key 'no' is not one of"),
        (ONE, 'x = ["a", "b"]', "is not one of"),
        (MANY, 'x = ["a", "e"]', "is not a list of one or more"),
        (MANY, 'x = "a" and "b"', "must be a plain value"),
        (NEAR, 'x = "three"', "is not a number"),
        (NEAR, "x = n / 3", "n / 3 must be a plain value"),
        (TEXT, 'x = ["a", "b"]', "is not text"),
        (ONE, 'y = "a"', "must hold just the key"),
        (ONE, 'x = "a"\nx = "b"', "must hold just the key"),
        (f'{ONE}\nx = "a"', 'x = "a"', "the only code outside"),
        (f"{ONE}\n{TEXT}", 'x = "a"', "the only code outside"),
        ("", f'{ONE}\nx = "a"', "the only code outside"),
        ('choose_one("x", "yes", "no")', 'x = "a"', "the rest by keyword"),
        ('choose_one("x", a="yes")', 'x = "a"', "two or more choices"),
        ('choose_one("x", a="yes", b="yes")', 'x = "a"', "the same text"),
        ('choose_one("x", a="yes", A="no")', 'x = "a"', "the same label"),
        ('give_number("x", tolerance="1%")', "x = 1", "tolerance is '1%'"),
        ('give_number("x", tolerance=-1)', "x = 1", "tolerance is -1"),
        ('give_text("x", answer="a")', 'x = "a"', "does not take answer"),
    ],
)
def test_a_faulty_form_is_refused_at_its_place(form, key, words):
    with pytest.raises(KitError, match=f"In cell 3 of q.ipynb, .*{words}"):
        read(answer_cell(form, key))


def test_a_form_is_a_question_of_its_own():
    whole = answer_cell(ONE, 'x = "a"')
    for sources in [ONE, answer_cell("", 'x = "a"')], [whole, answer_cell("", "y = 1")]:
        with pytest.raises(KitError, match="must be in its answer cell"):
            read(*sources)
    assert read(whole, first="from mine import choose_one") == {}


def test_a_form_with_no_script_shows_its_choices_as_text_and_what_to_type(monkeypatch):
    shown = {}
    monkeypatch.setattr("IPython.get_ipython", object)
    monkeypatch.setattr("IPython.display.display", lambda bundle, raw: shown.update(bundle))
    choose_many("x", a="<b>", b="1 < 2")
    page = BeautifulSoup(shown["text/html"], "html.parser")
    assert [label.text for label in page("label")] == [" (a) <b>", " (b) 1 < 2"]
    assert all(box.has_attr("disabled") for box in page("input"))
    assert page.p.text.endswith('x = ["a", "b"]')


@pytest.fixture
def week(quick_course):
    autograder("new", "week", "--template", "first-year")
    return quick_course


def zip_of(course):
    return release_zip(with_release_notes(load_master(course, "week"), course.source("week")))


def test_the_zip_is_the_same_whatever_the_keys_and_tells_only_what_is_well_formed(week, tmp_path):
    before = zip_of(week)
    for old, new in [(r"= \"b\"", r"= \"c\""), (r"[\"a\", ", "["), ("1.414", "2"), ("bool", "x")]:
        edit(week.source("week") / "week.ipynb", old, new)
    assert zip_of(week) == before

    (tmp_path / "week.zip").write_bytes(before)
    zipfile.ZipFile(tmp_path / "week.zip").extractall(tmp_path)
    assert "division = None  # YOUR" in (tmp_path / "week/week.ipynb").read_text()
    (tmp_path / "week/week.ipynb").unlink()  # a student may rename it, or edit the form
    assignment = Assignment.load(tmp_path / "week")
    suite = Suite(assignment)

    def told(answer):
        report = Checker(suite, local_link(assignment, {"division": answer})).check("division")
        assert report.score == 0
        return report.bundle["text/plain"]

    assert {told(it) for it in "abcd"} == {
        "Division: checked at marking (1 passed); worth 10 points"
    }
    assert "It should be one of the choices a, b, c, d" in told("e")
    assert "✗ The answer must be well formed. This check does not say whether" in told("e")
    assert "not attempted" in told(None)


def test_a_public_check_of_a_key_is_a_leak(week):
    edit(week.source("week") / "test_week.py", "student.mean([0]) == 0", 'student.kind == "bool"')
    master = load_master(week, "week")
    assert [it.words for it in leaks(master, release_zip(master)) if it.refused] == [
        "test_week.py checks kind in public, so students could find its key"
    ]


@pytest.mark.parametrize("suite", ["test_week.py", "hidden/test_week_hidden.py"])
def test_an_author_is_told_of_a_missing_line(week, suite):
    edit(week.source("week") / suite, "test_forms = form_checks(__file__)", "")
    assert "test_forms = form_checks(__file__)" in autograder("verify", "week", status=1)


TYPED = {"division": '"B"', "mutable": '"d", "a"', "root": "2 ** 0.5", "kind": '" Boolean"'}
WRONG = {"division": '"a"', "mutable": '["a"]', "root": "1.4", "kind": '"int"'}


def typed(course, answers):
    return work(course, "week", **{name: f"{name} = {it}" for name, it in answers.items()})


def test_a_wrong_answer_earns_nothing_and_is_not_told_the_key(week):
    autograder("release", "week", "--unproven")
    hand_in(week, "week", "right", typed(week, TYPED))
    hand_in(week, "week", "wrong", typed(week, WRONG))
    autograder("grade", "week")
    assert exported("week") == {"right": ("graded", "100"), "wrong": ("graded", "60")}
    feedback = (week.root / "feedback/wrong/week/week.html").read_text()
    assert "✗ The answer must be the right one." in feedback
    assert "1.414" not in feedback and "boolean" not in feedback


@pytest.mark.slow
def test_a_repair_gives_no_second_guess(week):
    autograder("release", "week", "--unproven")
    for student, guesses in {"misplaced": "b", "guesser": "abcd"}.items():
        book = json.loads(typed(week, {"division": "None"})["week.ipynb"])
        book["cells"] += [cell(f'division = division or "{guess}"') for guess in guesses]
        hand_in(week, "week", student, {"week.ipynb": json.dumps(book).encode()})
    hand_in(week, "week", "stopped", typed(week, {"division": '"a"\ninput()\ndivision = "b"'}))
    autograder("grade", "week")
    scores = {who: it for (who, _, name), it in auto_scores(week).items() if name == "division"}
    assert scores == {"misplaced": 10, "guesser": 0, "stopped": 0}


@pytest.mark.slow
def test_the_template_passes_verify_and_stock_nbgrader_marks_it(nim_course):
    autograder("new", "week", "--template", "first-year")
    bug = 'name = "Adds"\nquestion = "factorial"\nold = "n * f"\nnew = "n + f"'
    (nim_course.source("week") / "hidden/bugs.toml").write_text(f"[[bug]]\n{bug}")
    assert "Warning" not in autograder("verify", "week", "--mutants", 0)
    assert "Warning" not in autograder("release", "week")
    hand_in(nim_course, "week", "half", typed(nim_course, TYPED | {"root": "1.4", "kind": "None"}))
    run("nbgrader", "autograde", "week")
    with nim_course.gradebook() as gradebook:
        assert gradebook.find_submission("week", "half").score == 80


def test_a_choice_above_the_blank_counts_or_is_held_back(week):
    master = load_master(week, "week")

    def outcome(above):
        book = master.released["week"].to_bytes()
        book = book.replace(b"division = None", f"{above}\\ndivision = None".encode())
        result = grade(master, Job("ada", {"week.ipynb": book}))
        return "held" if result.doubts else result.scores["division"]

    assert outcome("division = 'b'") == 10
    assert outcome("division = 'b'; division = 'a'") == 0
    assert outcome("'b'") == "held"
