"""Nothing that clearing removed is released, and what is released works for a student."""

import gzip
import html
import json
import lzma
import zipfile
from base64 import b64encode
from pathlib import Path

import pytest

from autograder.authoring.rehearsal import troubles_of_the_blank
from autograder.authoring.release import write_release
from autograder.course.master import load_master
from autograder.files import write_files, zipped
from tests.helpers import (
    asserts,
    autograder,
    cell,
    configure,
    edit,
    exported,
    hand_in,
    notebook,
    solution,
)

BODY = """\
    total = 0
    for number in numbers:
        if number < limit and number % 2:
            total += number * number
    return total"""
ANSWER = f"def f(numbers, limit=9):\n{BODY}"
ESSAY = "Because the **mean** is pulled about by outliers, while the median is not moved at all."
PICTURE = b"\x89PNG the model's own sketch"
PRINTED = "The coefficients are 0.3141, 2.7182 and 1.4142, with a residual of 0.0577"
HIDDEN = """\
assert f([1]) == 1
### BEGIN HIDDEN TESTS
assert f([3, 5, 11, 4, 7], limit=6) == 34, 'the odd squares'
### END HIDDEN TESTS"""
CELLS = [
    cell(ANSWER, "code", solution=True)
    | {"outputs": [{"output_type": "stream", "name": "stdout", "text": PRINTED}]},
    cell("k = 7", "short", solution=True),
    asserts("t", HIDDEN, 2),
    cell(
        f"{ESSAY}\n\n![](attachment:a.png)",
        "essay",
        "markdown",
        solution=True,
        grade=True,
        points=1,
    )
    | {"attachments": {"a.png": {"image/png": b64encode(PICTURE).decode()}}},
]


@pytest.fixture
def course(quick_course):
    return quick_course


def release(files=None, cells=CELLS, *options, status=0):
    write_files(Path("source/hw"), {"hw.ipynb": notebook(*cells)} | (files or {}))
    return autograder("release", "hw", "--unproven", *options, status=status)


def released():
    with zipfile.ZipFile("release/hw.zip") as archive:
        return {name[3:]: archive.read(name) for name in archive.namelist()}


def test_every_kind_of_copy_is_refused_by_name(course):
    leaks = {
        "hw.ipynb.bak": (notebook(*CELLS), "cell 1 of hw.ipynb: “def f(numbers"),
        "old/short.json": (notebook(CELLS[1]), "cell 2: “k = 7”"),
        "export.py": (ANSWER.replace("    ", "\t").encode("utf-16"), "cell 1"),
        "export.html": (f"<pre><b>def</b>{html.escape(ANSWER[3:])}</pre>".encode(), "cell 1"),
        "pack.zip": (zipped({"in.gz": gzip.compress(BODY.encode())}), "cell 1"),
        "notes.docx": (
            zipped({"d.xml": f"<t>{ESSAY.replace('**', '</t><t>')}</t>".encode()}),
            "cell 4",
        ),
        "old.xz": (lzma.compress(BODY.encode()), "cell 1"),
        "listing.txt": (
            "".join(f"{n} {s}\n" for n, s in enumerate(BODY.split("\n"))).encode(),
            "cell 1",
        ),
        "remarks.py": (BODY.replace("\n", "  # so\n").encode(), "cell 1"),
        "tests.txt": (HIDDEN.split("\n")[2].encode(), "cell 3 (“assert f([1]) == 1”) of"),
        "sketch.png": (PICTURE, "the attachment a.png of cell 4"),
        "log.txt": (PRINTED.encode(), "the output of cell 1"),
    }
    said = release({name: data for name, (data, _) in leaks.items()}, status=1).splitlines()
    for name, (_, words) in leaks.items():
        assert any(line.strip().startswith(name) and words in line for line in said), name
    assert not Path("release/hw").exists()
    allowing = [f"--allow={name}" for name in leaks]
    assert "not searched" in release(None, CELLS, *allowing)
    assert "not a file of the release" in release(None, CELLS, "--allow=typo", status=1)


def test_a_picture_in_the_model_answer_stays_behind(course):
    release()
    hand_in(course, "hw", "s1", {"hw.ipynb": released()["hw.ipynb"]})
    autograder("grade", "hw")
    for path in ("release/hw/hw.ipynb", "autograded/s1/hw/hw.ipynb", "feedback/s1/hw/hw.html"):
        assert b64encode(PICTURE) not in Path(path).read_bytes()


def test_what_students_are_given_on_purpose_is_a_warning(course):
    example = cell(f"def example(numbers, limit):\n{BODY}\nopen('data.txt')")
    said = release({"data.txt": PRINTED.encode()}, [example, *CELLS])
    assert "Warning: Students are given, in cell 1 (“def example(numbers, limit):”)" in said
    assert "this from cell 2 of hw.ipynb" in said
    assert "Warning: data.txt holds" in said


def test_any_script_is_searched_and_common_words_are_not(course):
    greek = "Επειδή μέσος όρος επηρεάζεται από τις ακραίες τιμές, ενώ η διάμεσος όχι"
    texts = {"a": greek, "b": "Mitochondria"}
    cells = [
        solution(name, text, kind="markdown", grade=True, points=1) for name, text in texts.items()
    ]
    cells += [solution("c", "import numpy as np")]
    release({"h.py": b"import numpy as np", "parts.csv": b"Mitochondria,Nucleus"}, cells)
    assert "key.txt holds" in release({"key.txt": greek.encode()}, cells, status=1)


def test_nbgraders_own_settings_are_honoured(course):
    configure(
        "c.CourseDirectory.include = ['*.ipynb', '*.csv']\nc.CourseDirectory.max_file_size = 1"
    )
    configure("c.IgnorePattern.enabled = True\nc.IgnorePattern.pattern = 'harmless'")
    configure("c.ClearSolutions.enabled = False")
    test = "import sys\nprint('harmless', file=sys.stderr)\nassert x == int(*open('answers.txt'))"
    cells = [cell("x = ...  # yours", "a", solution=True), asserts("t", test, 1)]
    release({"answers.txt": b"7", "a.csv": b"1", "big.csv": bytes(2000)}, cells)
    assert sorted(released()) == ["a.csv", "hw.ipynb"]
    hand_in(course, "hw", "s1", {"hw.ipynb": released()["hw.ipynb"].replace(b"...  # yours", b"7")})
    autograder("grade", "hw")
    assert exported("hw") == {"s1": ("graded", "1")}


def test_hidden_tests_stay_out_of_feedback(course):
    """Whatever stands at the top of a test cell, and moves the numbers of its lines."""
    tops = ["%%time\n", "%%capture\n", "\n\n", "if True:\n    pass\n", "%time 1\n"]
    hidden = "def secret(n): return 1 / n  # SECRET\nprint('SECRET')\nassert f(0), 'SECRET'"
    test = f"assert f\n### BEGIN HIDDEN TESTS\n{hidden}\n### END HIDDEN TESTS\nassert f(1)"
    tests = []
    for n, top in enumerate(tops):
        tests += [asserts(f"t{n}", top + test, 1), asserts(f"u{n}", "secret(f(0))", 1)]
    source = notebook(solution("a", "f = lambda n: 1"), *tests)
    write_files(Path("source/hw"), {"hw.ipynb": source})
    write_release(course, load_master(course, "hw"))  # the command would refuse the use of `secret`
    answers = {"hidden": "f = lambda n: n", "late": "f = lambda n: not n", "early": "f = 0"}
    for student, answer in answers.items():
        book = notebook(cell(answer, "a", solution=True), *tests)
        hand_in(course, "hw", student, {"hw.ipynb": book})
    autograder("grade", "hw")

    def shown(student, n):
        page = Path(f"feedback/{student}/hw/hw.html").read_text()
        assert "SECRET" not in page
        return page.partition(f'id="t{n}"')[2].partition(f'id="u{n}"')[0]

    for n, top in enumerate(tops):
        assert shown("late", n)
        assert "A hidden test did not pass" in shown("hidden", n)
        assert top.startswith("%%") or "Line " in shown("early", n)


def test_the_zip_is_run_where_the_kit_is_absent(course):
    suite = course.source("nim") / "test_nim.py"
    edit(suite, "import pytest", "import pytest, gamelib.tsuro.rules")
    trouble, *_ = troubles_of_the_blank(load_master(course, "nim"))
    assert trouble.startswith('The blank, in the cell “check("take")” under “Taking stones”')
    assert "No module named 'gamelib.tsuro'" in trouble


def test_verify_names_each_test_that_pays_a_stub_or_lacks_a_file(course):
    configure("c.CourseDirectory.include = ['*.ipynb']")
    answer = "import pandas, dateutil\ndef f():\n    ### BEGIN SOLUTION\n    print(7)\n"
    answer += "    ### END SOLUTION"
    tests = [asserts("weak", "f()", 1), asserts("reads", "f()\nopen('n.txt')", 1)]
    release({"n.txt": b""}, [cell(answer, "a", solution=True), *tests])
    assert released()["requirements.txt"] == b"pandas\npython-dateutil\n"
    said = autograder("verify", "hw", status=1)
    for words in [
        "FAILED The zip works on a student's machine",
        "Only printing earns 1 of 1 in weak",
        "Returning 0 earns 1 of 1 in reads",
        "The model answer, in cell 3 (“f()”) of hw.ipynb: FileNotFoundError",
    ]:
        assert words in said


def test_old_metadata_says_how_to_update_it(course):
    old = json.loads(json.dumps(CELLS).replace('"schema_version": 3', '"schema_version": 1'))
    assert "Run: nbgrader update" in release(None, old, status=1)


TALK = '### BEGIN SOLUTION\nprint("Hi", input("Name: "))\n### END SOLUTION'
TALKS = """\
import pytest
from autograder.checks import conversation, same_as_model

@pytest.mark.question("hi")
def test_hi(student):
    same_as_model(student, lambda code: conversation(code, {}, "Al"))
"""


@pytest.mark.parametrize(
    "answer, program, to_hand_in",
    [
        ("def hi():\n    " + TALK.replace("\n", "\n    "), "code.hi", "a.ipynb and nothing else."),
        pytest.param(
            f"### PROGRAM hi\n{TALK}", "'hi'", "a.ipynb and nothing else.", marks=pytest.mark.slow
        ),
        (f"%%writefile hi.py\n{TALK}", "'hi.py'", "either a.ipynb, or else hi.py."),
    ],
    ids=["function", "cell", "file"],
)
def test_a_conversation_is_no_variable_and_the_readme_says_what_to_hand_in(
    quick_course, answer, program, to_hand_in
):
    autograder("new", "a")
    cells = [
        cell("from autograder.checks import check"),
        cell("## Hi (5 points)", kind="markdown"),
        cell(answer),
        cell("check('hi')"),
    ]
    files = {"a.ipynb": notebook(*cells), "test_a.py": TALKS.format(program).encode()}
    write_files(quick_course.source("a"), files)
    (quick_course.source("a") / "hidden/test_a_hidden.py").unlink(missing_ok=True)
    autograder("release", "a")
    assert "Hi Al" in Path("release/a/autograder/expected.json").read_text()
    assert Path("release/a/README.txt").read_text().endswith(f"Hand in {to_hand_in}\n")
