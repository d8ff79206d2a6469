"""The mutants that `verify` makes, and what it says of them."""

import re
import tomllib

import pytest

from autograder.authoring.mutants import in_library_calls, in_the_language, mutants
from autograder.authoring.proofs import bug_proof, suite_proofs
from autograder.authoring.survivors import bug_entry, candidates, try_mutants
from autograder.cli.mutants import offer_mutants
from autograder.course.answers import Answers, Bug
from autograder.course.master import load_master
from autograder.engine.pools import LocalPool
from autograder.files import write_files
from autograder.model import Progress
from tests.helpers import asserts, autograder, cell, edit, notebook, solution


@pytest.fixture
def course(quick_course):
    return quick_course


def made(source, maker=in_the_language):
    return [mutant.source for mutant in mutants(source, maker) if not mutant.is_idle]


def plain(course, *cells):
    write_files(course.folder("source", "hw"), {"hw.ipynb": notebook(*cells)})
    return load_master(course, "hw")


def test_only_what_a_student_writes_is_changed():
    cell = "a = True\n### BEGIN SOLUTION\nb = {}\n### END SOLUTION\nc = True"
    assert made(cell.format(True)) == [cell.format(False), cell.replace("b = {}", "pass")]
    assert made('def f():\n    """Why."""\n    g()') == ['def f():\n    """Why."""\n    pass']


def test_magics_are_kept_as_they_are():
    magics = "%%time\n%precision 3\nnames = !ls -1\nif names:\n    !echo 1\n"
    assert magics + "b = False" in made(magics + "b = True")
    assert all(m.count("1") == 2 and "%precision 3" in m for m in made(magics + "b = True"))
    assert made("%%bash\nls -l | head -n 1 > x y") == []


def test_numpy_and_pandas_answers_get_mutants_of_their_own():
    line = "é = np.abs(df[(df.a > 0) & ok].dropna().std(ddof=0))"
    changes = [("&", "|"), (".dropna()", ""), ("std", "var"), ("ddof=0", ""), ("np.abs", "")]
    assert {line.replace(*change) for change in changes} <= set(made(line, in_library_calls))


def test_every_entry_gives_back_its_mutant(template):
    master, answers = load_master(template, "bounty"), Answers(template.source("bounty"))
    names = set()
    for candidate in (every := list(candidates(master))):
        (entry,) = tomllib.loads(bug_entry(master, candidate))["bug"]
        expected = answers.cells | {candidate.cell.grade_id: candidate.mutant.source}
        assert answers.with_bug(Bug(**entry)) == expected
        assert f"{entry['question']}-answer" == candidate.cell.grade_id
        names.add(entry["name"])
    assert len(names) == len(every) > 400


@pytest.mark.slow
def test_a_survivor_becomes_a_seeded_bug_and_then_is_caught(course):
    folder = course.source("nim")
    said = autograder("verify", "nim", "--mutants", 1000)
    (entry,) = re.findall(r"\[\[bug\]\]\n.*\n.*\n.*\nnew = .*2, 2, 3.*\n", said)
    with open(folder / "hidden/bugs.toml", "a") as bugs:
        bugs.write(entry)
    assert "No check of take fails on “Slip" in autograder("verify", "nim", status=1)
    edit(folder / "test_nim.py", "take(2, 2) == 0", "take(2, 2) == student.take(1, 1) == 0")
    said = autograder("verify", "nim", "--mutants", 3)
    assert "All 3 seeded bugs are caught" in said
    assert "a fixed sample of 3 of the" in said


def test_a_mutant_is_caught_or_survives_or_has_no_mark(course, capsys):
    master = plain(
        course,
        solution("a", "tested = True\nuntested = True"),
        solution("b", "fair = True"),
        solution("by-hand", "essay = True", grade=True, points=1),
        cell("fair = globals().get('fair', True)"),
        asserts("t", "assert tested\nif not fair:\n    import absent_package2", 1),
    )
    offer_mutants(master, 20)
    said = capsys.readouterr().out
    assert "all 6 mutants of the model answer: 2 caught, 3 not caught, 1 with no mark." in said
    assert "No mark for this mutant in t: fair = False" in said
    assert "# t, line 3 of cell 1 (“tested = True”): untested = False" in said
    assert "[[bug]]" not in said  # it has no suites, and so no seeded bugs


@pytest.mark.slow
def test_a_larger_sample_holds_the_smaller(course):
    master = plain(course, solution("a", "x = 1 + 2 + 3"), asserts("t", "pass", 1))
    few, more = (try_mutants(master, most, Progress()) for most in (2, 4))
    assert (few.tried, len(few.survivors), more.tried) == (2, 2, 4)
    assert all(survivor in more.survivors for survivor in few.survivors)


def test_no_claim_is_made_of_bugs_that_are_absent_or_share_a_name(course):
    folder, master = course.source("nim"), load_master(course, "nim")
    bugs = folder / "hidden/bugs.toml"
    bugs.write_text(re.sub(r"(?m)^name = .*", 'name = "Same"', bugs.read_text()))
    with LocalPool(master, 1) as pool:
        assert "bugs are called “Same”" in bug_proof(master, Answers(folder), pool).problems[0]
        bugs.unlink()
        assert not any("bug" in p.claim for p in suite_proofs(master, Answers(folder), pool))
