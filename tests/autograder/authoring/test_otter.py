"""Converting otter-grader's master notebooks."""

import ast
import json
from pathlib import Path

import pytest

from autograder.authoring.otter.converting import converted
from autograder.authoring.otter.marker_lines import converted_code
from autograder.authoring.otter.suites import _claim
from autograder.authoring.release import released_files
from autograder.cells import read_notebook
from autograder.checks.assignment.outline import sections
from autograder.course.master import load_master
from autograder.course.own_submissions import submission
from autograder.engine.pools import LocalPool
from autograder.errors import KitError
from autograder.files import write_files
from autograder.kit import PACKAGES
from autograder.model import Job
from tests.helpers import autograder, notebook


def raw(source):
    return {"cell_type": "raw", "source": source, "metadata": {}}


def text(source):
    return raw(source) | {"cell_type": "markdown"}


def code(source, shown=None, printed=None):
    outputs = [{"output_type": "stream", "name": "stdout", "text": [printed]}] if printed else []
    if shown:
        outputs.append({"output_type": "execute_result", "data": {"text/plain": [shown]}})
    return raw(source) | {"cell_type": "code", "execution_count": 1, "outputs": outputs}


def config(settings):
    return f'""" # BEGIN TEST CONFIG\n{settings}\n"""; # END TEST CONFIG\n'


def block(name, *cells):
    return [raw(f"# BEGIN {name}"), *cells, raw(f"# END {name}")]


def question(settings, solution, *tests, prompt=()):
    inside = [*prompt, *block("SOLUTION", *solution), *block("TESTS", *tests)]
    return [raw(f"# BEGIN QUESTION\n{settings}"), *inside, raw("# END QUESTION")]


SIMPLE = question("name: q", [code("x = 1 # SOLUTION")], code("x", "1"))


def saved(folder, cells, files=None):
    write_files(folder, {"master.ipynb": notebook(*cells), **(files or {})})
    return folder / "master.ipynb"


def convert(folder, cells, files=None):
    """The files, the notebook, and all that is said."""
    made, notes = converted(saved(folder, cells, files), "lab", "test_lab")
    return made, read_notebook("lab.ipynb", made["lab.ipynb"]), "\n".join(notes)


def marks(course, *edits):
    """Of the blank, and then of the model answer with each of these edits."""
    master = load_master(course, "lab")
    jobs = [Job("blank", submission(master, {}))]
    for old, new in edits:
        work = submission(master, lambda model, _, o=old, n=new: model.source.replace(o, n))
        jobs.append(Job(f"s{len(jobs)}", work))
    with LocalPool(master) as pool:
        results = {result.student: result.scores for result in pool.grade(jobs)}
    return [[results[job.student][name] for name in master.questions] for job in jobs]


@pytest.fixture
def lab(quick_course, tmp_path):
    half = """def half(n):
    # BEGIN SOLUTION NO PROMPT
    return n // 2  # SECRET
    # END SOLUTION
    ''' # BEGIN PROMPT
    return ...
    ''' # END PROMPT
SECRET = 1 # IGNORE"""
    greet = 'def greet(name):\n    print("Hi", name)  #SOLUTION\nstudent = [3, 1] # solution'
    cells = [
        raw("# ASSIGNMENT CONFIG\nfiles: [data]"),
        text("# Lab (99 points)"),
        code("# IGNORE\nSECRET = 2"),
        *question(
            "name: half\npoints: 8",
            [code(half, shown="SECRET"), text("It is SECRET.")],
            code(config("points: 0\nfailure_message: Round down.") + "half(2) == 1", "True"),
            code(config("points: 2\nhidden: true") + "half(777)", "388"),
            code("# hidden test\nfor n in (2, 4):\n    assert half(n) * 2 == n"),
            code("# HIDDEN\nhalf(-1) == -1\n'half' in globals()", "True"),
        ),
        *question(
            "name: greet\npoints: 2\nall_or_nothing: true",
            [code(greet)],
            code("greet('Bo')", printed="Hi Bo\n"),
            code("student = sorted(student)\n[x for x in student]", "[1, 3]"),
        ),
        *question("name: why\nmanual: true\npoints: 3", [text("SECRET"), text("# SECRET too")]),
        *question("name: plot\nmanual: true", [code("# SOLUTION\nname = 'SECRET'")]),
    ]
    master = saved(tmp_path, cells, {"data/a.csv": b"1", "key.pdf": b"SECRET"})
    said = autograder("new", "lab", "--from", master)
    assert "Cell 3 is left out" in said
    return quick_course


@pytest.mark.slow
def test_a_converted_assignment_is_verified_and_released(lab):
    autograder("verify", "lab", "--mutants", 0)
    autograder("release", "lab")


def test_doctests_keep_their_marks_and_nothing_leaks(lab):
    given = released_files(load_master(lab, "lab"))
    assert given["data/a.csv"] == b"1"
    ours = b"".join(data for name, data in given.items() if name.partition("/")[0] not in PACKAGES)
    for secret in (b"SECRET", b"// 2", b"[3, 1]", b"777", b"print("):
        assert secret not in ours
    for prompt in (b"# return ...", b"# student = ...", b"Round down."):
        assert prompt in ours

    # half's tests pay 0, 2, 3 and 3. 388.0 is not shown as 388.
    edits = [("", ""), ("n // 2", "n // 2.0"), ("n // 2", "int(n / 2)"), ("Hi", "Ho"), ("3,", "2,")]
    assert marks(lab, *edits) == [[0, 0], [8, 2], [6, 2], [5, 2], [8, 0], [8, 0]]


def test_functions_are_given_the_names_that_they_ask_for(quick_course, tmp_path):
    cells = [
        text("```otter\n# ASSIGNMENT CONFIG\ntests:\n  ok_format: false\n```\nWelcome."),
        code("import otter\nimport math\ngrader = otter.Notebook()"),
        *question(
            "name: q1.1\npoints: [1, 2, 4]",
            [code("def abs(n):\n    return n * n # SOLUTION\nroot = 2 ** 0.5 # SOLUTION")],
            code("def test_a(abs):\n    assert abs(-3) == 9\n\ntest_a(abs)"),
            code("def test_b(root, math):\n    root *= root\n    assert math.isclose(root, 2)"),
            code("# HIDDEN\ndef test_c(env):\n    assert env['abs'](2) == 4"),
        ),
    ]
    said = autograder("new", "lab", "--from", saved(tmp_path, cells))
    assert "q1.1 is now called q1_1" in said
    assert marks(quick_course, ("", ""), ("n * n", "n + n"), ("0.5", "1")) == [[0], [7], [6], [5]]


@pytest.mark.parametrize(
    ("total", "of_tests", "points", "weights"),
    [
        (None, [None, None], 1, []),
        (None, [0, None], 1, [0, 1]),
        (None, [2, None], 2, [2, 0]),
        (5, [1, None, None], 5, [1, 2, 2]),
        (5, [1, 2], 3, [1, 2]),
        ("{each: 2}", [None, None], 4, []),
        (0.3, [0.1, 0.2], 0.3, [0.1, 0.2]),
    ],
)
def test_points_are_shared_as_otter_shares_them(tmp_path, total, of_tests, points, weights):
    tests = [code(config(f"points: {json.dumps(each)}") + "x", "1") for each in of_tests]
    cells = question(f"name: q\npoints: {total or ''}", [code("x = 1 # SOLUTION")], *tests)
    files, book, _ = convert(tmp_path, cells)
    assert [section.points for section in sections("lab", book)] == [points]
    written = files["test_lab.py"].decode().split("weight=")[1:]
    assert [float(each.partition(")")[0]) for each in written] == weights


def test_a_manual_question_keeps_its_prompt_and_its_points(tmp_path):
    prompt = block("PROMPT", text("## Because:"))
    solution = [code("plot()"), text("It rises.")]
    manual = question("name: m\nmanual: true\npoints: 3", solution, code("1"), prompt=prompt)
    _, book, said = convert(tmp_path, SIMPLE + manual)
    _, plot, words = sections("lab", book)
    assert (plot.points, words.points) == (1.5, 1.5)
    assert book.cells[plot.answers[0]].source == "### BEGIN SOLUTION\nplot()\n### END SOLUTION"
    assert book.cells[words.answers[0]].source.startswith("**Because:**\n\n### BEGIN SOLUTION\nIt")
    for change in ("its tests are left out", "2 answer cells", "all of it is kept from students"):
        assert change in said


def test_only_files_that_are_listed_or_plainly_read_are_copied(tmp_path):
    cells = [
        raw("# ASSIGNMENT CONFIG\nfiles: [gone.csv, ., master.ipynb]\nautograder_files: [key.txt]"),
        text("![](map.png) Save `out.csv`. See [the answers](all.pdf)."),
        code("rain = open('rain.csv').read()\nopen('out.csv', 'w')\nopen('out.csv')"),
    ]
    beside = dict.fromkeys(["key.txt", "map.png", "out.csv", "all.pdf", "rain.csv"], b"1")
    files, _, said = convert(tmp_path, cells + SIMPLE, beside)
    assert {name for name in files if files[name] == b"1"} == {
        "hidden/key.txt",
        "map.png",
        "rain.csv",
    }
    for name in ("gone.csv", "master.ipynb", "out.csv", "all.pdf"):
        assert f"{name} is left out" in said


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        ([code("x = 1")], "no raw cell that says # BEGIN QUESTION"),
        ([text("```\nBEGIN QUESTION\nname: q\n```")], "otter 3"),
        (SIMPLE[:-1], "QUESTION has no # END"),
        (SIMPLE[:3] + SIMPLE[4:], "Cell 4 has # BEGIN TESTS inside a solution"),
        (SIMPLE + SIMPLE, "second question called q"),
        (question("name: [", []), "Cell 1 is not YAML"),
        (question("name: q\npoints: many", [], code("x")), "'many', and must be a number"),
        (question("name: q\npoints: 1", [], code(config("points: 2") + "x")), "it has only 1"),
        (question("name: q", [code("# BEGIN SOLUTION\nx = 1")], code("x")), "Cell 3 has a # BEGIN"),
        (question("name: q", [], code("%time x")), "Cell 5 is a test, and is not Python"),
    ],
)
def test_a_notebook_that_is_not_sound_is_refused(tmp_path, cells, words):
    with pytest.raises(KitError, match=words):
        convert(tmp_path, cells)


def test_a_master_in_the_source_folder_is_told_by_name(quick_course):
    master = saved(Path("source", "lab"), SIMPLE)
    said = " ".join(autograder("release", "lab", status=1).split())
    assert "master.ipynb is an otter-grader master notebook" in said
    assert "autograder new NAME --from" in said
    assert "exists already" in autograder("new", "lab", "--from", master, status=1)
    assert "either" in autograder("new", "b", "--from", master, "--template", "data", status=1)


def test_a_statement_with_a_tag_on_one_line_is_hidden_whole():
    code = converted_code("y = (7701 +\n     7702 +  # SOLUTION\n     7703)", 1, [])
    assert code.startswith("### BEGIN SOLUTION\n") and code.endswith("7703)\n### END SOLUTION")


def test_a_saved_set_or_dict_is_compared_by_value():
    claim = _claim(ast.Name("result"), "{'a': {1, 2}, 'b': 3}\n")
    assert eval(ast.unparse(claim.test), {"result": {"b": 3, "a": {2, 1}}})
