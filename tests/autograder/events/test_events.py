"""The two class events."""

import json
import re
from pathlib import Path

from autograder.authoring.courses import init_course
from tests.helpers import autograder, cell, hand_in, limit_calls, work


def tournament():
    autograder("tournament", "--rounds=1")
    return Path("reports/tournament.html").read_text()


def test_one_seed_gives_one_tournament(quick_course):
    init_course(quick_course.root, ["tsuro-referee"])
    hand_in(quick_course, "tsuro-referee", "model", work(quick_course, "tsuro-referee"))
    assert tournament() == tournament()


def test_a_tournament_is_confined_and_leaves_marks_alone(quick_course):
    name, secret = "tsuro-referee", quick_course.root / "gradebook.db"
    init_course(quick_course.root, [name])
    limit_calls(quick_course, name, 0.15)
    start = "my_start = first_start\ndef my_turn(board, colour, hand):\n"
    turn = "\n    return second_s(board, colour, hand)"
    entrants = {
        "hangs": f"{start}    while len(board.tiles) > 1: pass{turn}",
        "crashes": f"import os\n{start}    len(board.tiles) > 1 and os.abort(){turn}",
        "peeks": f"{start}    open({str(secret)!r}){turn}",
    }
    for student, strategy in entrants.items():
        hand_in(quick_course, name, student, work(quick_course, name, strategy=strategy))
    for student in ("model", "twin"):
        hand_in(quick_course, name, student, work(quick_course, name))
    before = secret.read_bytes()
    page = tournament()
    ranking = re.findall(r'<td class="figure">\d</td><td>(\w+)</td>', page)
    assert set(ranking[:2]) == {"model", "twin"}
    assert re.search("peeks</td>.*PermissionError", page)
    assert "is expelled: " in page
    assert secret.read_bytes() == before


def test_a_testfest_shows_which_tests_find_which_faults(quick_course):
    name = "tsuro-board"
    init_course(quick_course.root, [name])
    hand_in(quick_course, name, "right", work(quick_course, name))
    hand_in(quick_course, name, "faulty", work(quick_course, name, bug="Only the first action"))
    hand_in(
        quick_course,
        name,
        "careless",
        work(quick_course, name, bug="A test expects the wrong port"),
    )
    autograder("testfest")
    page = Path("reports/testfest.html").read_text()
    assert "5 different valid tests ran on 3 harnesses, of which 2 passed them all" in page
    assert re.findall(r'class="fault" data-open="(.*?)" title="(\w+)', page) == [
        ("case-1", "faulty")
    ]
    assert "passed every test</summary>careless, right<" in page
    assert "and 2 more</span></summary>faulty, right<" in page
    assert "tests: 1 invalid or wrong" in page
    before, after = re.findall(r'viewBox="(\S+ \S+ \S+)', page.partition("<pre>")[0])
    assert before == after


def test_an_anonymous_testfest_quotes_no_name(quick_course):
    name = "tsuro-board"
    init_course(quick_course.root, [name])
    book = json.loads(work(quick_course, name)[f"{name}.ipynb"])
    book["cells"].append(cell("def xboard(state, actions): return 'WU, li (20481234)'"))
    hand_in(quick_course, name, "1", {f"{name}.ipynb": json.dumps(book).encode()})
    with quick_course.gradebook() as gradebook:
        gradebook.add_student("20481234", first_name="Li", last_name="Wu")
    autograder("testfest", "--anonymous")
    page = Path("reports/testfest-anonymous.html").read_text()
    assert "Student 2 gave: &#39;… (…)&#39;" in page  # a number that is nobody's id
