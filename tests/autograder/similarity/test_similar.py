import json
import re
import shutil
import subprocess
import sys
import zipfile
from contextlib import chdir
from pathlib import Path
from random import Random

import pytest

from autograder.authoring.courses import init_course
from autograder.authoring.release import write_release, zip_path
from autograder.course.answers import Answers
from autograder.course.folder import Course
from autograder.course.groups import store_groups
from autograder.course.master import load_master
from autograder.course.own_submissions import submission
from autograder.demo.simulated_class import plant_copy, simulate_class
from autograder.files import write_files
from autograder.similarity.comparison import compare
from autograder.similarity.mistakes import wrong_answers
from autograder.similarity.page import similarity_page
from benchmarks.similar_class import disguised, independent_answers, renamed, reordered
from tests.essays import submit
from tests.helpers import (
    ROOT,
    auto_scores,
    autograder,
    cell,
    edit,
    hand_in,
    named,
    notebook,
    solution,
)

ESSAY = """A negative times a negative flips direction twice, rather like turning round on a bus and
then walking backwards, <script>alert(1)</script> so you end up heading forwards again. Positive
numbers never flip at all, and zero just sits there at the stop, which leaves no way below it."""


@pytest.fixture(scope="module")
def only_bounty(tmp_path_factory):
    root = tmp_path_factory.mktemp("similar") / "course"
    init_course(root, ["bounty"])
    write_release(Course(root), load_master(Course(root), "bounty"))
    return Course(root)


@pytest.fixture(scope="module")
def master(only_bounty):
    return load_master(only_bounty, "bounty")


@pytest.fixture
def course(only_bounty, tmp_path):
    with chdir(shutil.copytree(only_bounty.root, tmp_path / "course")):
        yield Course(tmp_path / "course")


@pytest.fixture
def give(course, master):
    def give(**work):
        for student, cells in work.items():
            hand_in(course, "bounty", student, submission(master, cells))

    return give


def own(number):
    return independent_answers(Random(number))


def innocents(size=12):
    return {f"s{n}": own(n) for n in range(size)}


def copied(cells):
    return disguised(cells, [renamed, reordered], Random(0))


def standing_out(found):
    return [{pair.first.name, pair.second.name} for pair in found.pairs if pair.stands_out]


def test_a_disguised_copy_is_named_before_grading_and_so_is_unreadable_work(course, give):
    give(**innocents(), copier=copied(own(0)), blank={})
    hand_in(course, "bounty", "broken", {"bounty.ipynb": b'{"cells": ['})
    said = autograder("similar", "bounty")
    page = Path("reports/bounty-similar.html").read_text()
    assert "Pairs that stand out: 1." in said and re.search("copier +s0", said)
    assert "1. copier and s0" in page and "in passages that nobody else has" in page
    assert re.search(r'<mark class="rare">[^<]*my_', page)
    for text in said, page:
        assert "Likeness is not proof" in text
        assert re.search("broken.*not whole JSON", text)
        assert re.search("Too short to tell.*blank", text)
        assert "Not graded as they stand: 14 of 14" in text


def test_partners_are_no_pair_but_an_outsider_who_copies_them_is(course, give):
    give(**innocents(), partner=own(0))
    store_groups(course, "bounty", {"s0": "Owls", "partner": "Owls"})
    assert "No pair stands out" in similarity_page(compare(course, "bounty"))
    give(outsider=copied(own(0)))
    assert standing_out(compare(course, "bounty")) == [{"Owls (partner, s0)", "outsider"}]


def test_names_comments_layout_and_given_code_leave_no_trace(course, give, master):
    given = {c.grade_id: c.source + "\n# to do" for c in master.released["bounty"].cells}
    library = {"move-answer": master.kit["gamelib/bounty/levels.py"].decode()}
    give(a=own(0), b=disguised(own(0), [renamed], Random(0)), given=given, library=library)
    a, b, *others = compare(course, "bounty").works
    assert len(a.prints) > 300 and a.prints == b.prints
    assert [work.prints for work in others] == [{}, {}]


def test_a_copy_that_most_of_the_class_has_is_ignored_in_pairs_and_reported(course, give):
    give(**innocents(5), **{f"ring{n}": copied(own(20)) for n in range(8)})
    found = compare(course, "bounty")
    assert standing_out(found) == []
    assert [{work.name for work in c} for c in found.crowds] == [{f"ring{n}" for n in range(8)}]
    assert "8 of 13 submissions are nearly the same throughout" in similarity_page(found)


def test_one_answer_that_went_round_is_reported(course, give):
    passed_round = {"suggest_move-answer": own(0)["suggest_move-answer"]}
    give(**{student: cells | passed_round for student, cells in innocents().items()})
    assert "suggest_move-answer (12 of 12)" in " ".join(compare(course, "bounty").cautions)


def test_the_shipped_model_answer_counts_though_the_course_has_another(course, give):
    public = Answers(course.source("bounty")).cells
    path = course.source("bounty") / "bounty.ipynb"
    book = json.loads(path.read_text())
    long = own(0)["rectangle-answer"] + own(0)["suggest_move-answer"]
    ours = f"### BEGIN SOLUTION\n{long}\n### END SOLUTION"
    named(book, "suggest_move-answer")["source"] = ours
    path.write_text(json.dumps(book))
    edit(path.with_name("assignment.toml"), "rectangle = 9 ", "rectangle = 12 ")
    taken = {"suggest_move-answer": public["suggest_move-answer"]}
    give(a=copied(taken), b=taken, leak={"suggest_move-answer": ours}, honest=own(2))
    found = compare(course, "bounty")
    assert {match.work.name: match.model.name for match in found.like_a_model} == {
        "a": "the public model answer",
        "b": "the public model answer",
        "leak": "this course's model answer",
    }
    assert found.pairs == []


def test_past_years_are_compared_with_this_one_and_not_with_each_other(course, give, master):
    give(**innocents(), heir=copied(own(20)))
    old = Path("../last year/submitted")
    for student, number in ("elder", 20), ("twin1", 21), ("twin2", 21):
        write_files(old / student / "bounty", submission(master, own(number)))
    write_files(old / "elder", {"cut.ipynb": b"{", "other.ipynb": notebook(solution("z", "1"))})
    found = compare(course, "bounty", [old.parent])
    assert standing_out(found) == [{"heir", str(old / "elder/bounty/bounty.ipynb")}]
    assert [whose for whose, _ in found.left_out] == [str(old / "elder/cut.ipynb")]
    assert "other assignments': 1" in found.notes[0]
    assert "this year's work" in autograder("similar", "bounty", "--past", ".", status=1)
    said = autograder("similar", "bounty", "--past", ROOT / "tests/nim", status=1)
    assert "no readable notebook" in said


def test_the_planted_copy_is_first_in_the_simulated_class(course, master):
    simulate_class(course, master)
    planted = plant_copy(course, master)
    assert standing_out(compare(course, "bounty")) == [set(planted)]


@pytest.mark.slow
def test_a_shared_failure_adds_to_the_planted_copy_and_no_mark_changes(course, master):
    simulate_class(course, master)
    planted = plant_copy(course, master)
    before = compare(course, "bounty").pairs[0].points
    autograder("grade", "bounty")
    marks, found = auto_scores(course), compare(course, "bounty")
    assert standing_out(found) == [set(planted)]
    assert [(it.question, others) for it, others in found.pairs[0].wrong_answers] == [("move", 0)]
    assert found.pairs[0].points == pytest.approx(before + 20)
    assert auto_scores(course) == marks


def test_words_are_compared_in_a_plain_assignment_and_stay_text(lab):
    question = "You ask us to say why $x^2$ is never negative. "
    submit(lab, "ada", ESSAY)
    submit(lab, "<b>bo", "", more=[cell(ESSAY.upper(), kind="markdown")])
    submit(lab, "cy", question + "Both signs cancel.")
    submit(lab, "di", question + "It is an area.")
    found = compare(lab, "lab")
    page = similarity_page(found)
    assert [(pair.first.name, pair.second.name) for pair in found.pairs] == [("<b>bo", "ada")]
    assert "Class too small to tell" in page and "too few to tell what is usual" in page
    assert "<script" not in page and "<b>bo" not in page and "&lt;b&gt;bo" in page


def test_only_unusual_wrong_answers_to_the_present_files_count(lab):
    for student in "ab":
        submit(lab, student, ESSAY, a="x = 'five'")
    for student in "cde":
        submit(lab, student, "No idea", a="x = 0")
    autograder("grade", "lab")
    with lab.gradebook() as gradebook:
        for student in "abcde":
            gradebook.find_grade("why", "lab", "lab", student).manual_score = 1
        gradebook.db.commit()
    stored, found = Path("gradebook.db").read_bytes(), compare(lab, "lab")
    (pair,) = found.pairs
    assert [(it.question, it.is_written) for it, _ in pair.wrong_answers] == [
        ("ta", False),
        ("why", True),
    ]
    assert "same error, “TypeError" in similarity_page(found)
    assert Path("gradebook.db").read_bytes() == stored
    assert len(wrong_answers(lab, load_master(lab, "lab"), found.works)[0]) == 5
    submit(lab, "b", ESSAY, a="x = 'five' ")
    (again,) = compare(lab, "lab").pairs
    assert (again.wrong_answers, again.points) == ([], pytest.approx(pair.points - 40))


def test_what_cannot_be_compared_is_said(lab):
    assert "Nobody has handed in lab" in autograder("similar", "lab", status=1)
    hand_in(lab, "lab", "pdf", {"lab.pdf": b"%PDF"})
    assert "pdf: unreadable" in autograder("similar", "lab", status=1)
    submit(lab, "long", "word " * 50_000, a="def f(:\n  'unfinished")
    assert "long: why is past the limit" in autograder("similar", "lab")


def test_without_the_extra_the_message_says_what_to_install():
    code = "import sys; sys.modules['copydetect'] = None; from autograder.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", code, "similar", "x"], capture_output=True)
    assert done.returncode == 1 and re.match(rb"Error: .*pip install", done.stderr)


@pytest.mark.slow
def test_the_benchmarks_answers_are_right_even_in_disguise(course, give):
    work = [cells for cells in map(own, range(24)) if len(cells) == 9]
    give(**{f"s{n}": copied(cells) if n % 2 else cells for n, cells in enumerate(work)})
    autograder("grade", "bounty")
    assert round(sum(auto_scores(course).values())) == 100 * len(work)


def test_the_cell_that_a_release_adds_is_nobodys_work(course):
    blank = zipfile.ZipFile(zip_path(course, "bounty")).read("bounty/bounty.ipynb")
    code = [cell for cell in json.loads(blank)["cells"] if cell["cell_type"] == "code"]
    export = "\n\n# In[ ]:\n\n".join("".join(cell["source"]) for cell in code).encode()
    typed_in = blank.replace(b"def _find_checks(name, needs):", b"def _find_checks(name,  needs):")
    assert typed_in != blank
    ways = {
        "notebook": {"bounty.ipynb": blank},
        "typed": {"bounty.ipynb": typed_in},
        "script": {"bounty.py": export},
        "both": {"bounty.ipynb": blank, "bounty.py": export.replace(b"\n", b"\r\n")},
    }
    for student, files in ways.items():
        hand_in(course, "bounty", student, files)
    found = compare(course, "bounty")
    assert {work.name: work.size for work in found.works} == dict.fromkeys(ways, 0)
    assert found.pairs == []
