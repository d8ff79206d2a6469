"""A failure's words follow where each value came from, and name only what is so."""

import pytest

from autograder.checks.compare.assert_same import Mismatch

from .test_checks import examine, own_suite


def told(folder, body, code, fixtures="student"):
    suite = own_suite(folder, f"def test({fixtures}):\n    " + body.replace("\n", "\n    "))
    (check,) = examine(suite, code).run("f").checks
    return check


@pytest.mark.parametrize(
    "body",
    [
        "assert student.f() == 2",
        "assert 2 == student.f()",
        "answer = 2\nassert answer == student.f()",
        "a, b = 1 + 1, student.f()\nassert a == b",
        "a = max(1, 2)\nb = [student.f()][0] + 0\nassert a == b",
        "def same(a, b):\n    assert a == b\nsame(2, student.f())",
    ],
)
def test_the_result_is_the_students_on_either_side(tmp_path, body):
    assert told(tmp_path, body, "def f(): return 3").message == "The result is 3. It should be 2."


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("limit = 2\nassert limit > student.f()", "The result is 3. It should be less than 2."),
        ("assert 5 < student.f() < 9", "The result is 3. It should be more than 5."),
        ("assert 0 < student.f() < 2", "The result is 3. It should be less than 2."),
        ("assert student.f() in [1]", "The result is 3. It should be one of [1]."),
        ("n = 1\nassert n in [student.f()]", "`[f()]` is [3]. It should contain 1."),
        ("a, b = 1, 2\nassert a <= student.f() <= b", "The result is 3. It should be at most 2."),
        ("assert student.f() % 2 == 0", "`f() % 2` is 1. It should be 0."),
        ("assert abs(student.f() - 1) < 1", "`abs(f() - 1)` is 2. It should be less than 1."),
        ("assert {1} <= {student.f()}", "`{f()}` is {3}. It should have all of {1}."),
        ("assert student.f() + 1 == student.f() * 2", "The left side is 4, and the right is 6."),
    ],
)
def test_each_operator_is_read_from_the_students_side(tmp_path, body, words):
    assert told(tmp_path, body, "def f(): return 3").message.endswith(words)


def test_printed_text_is_called_that(tmp_path):
    body = "student.f()\nassert 'Average: 2.50' in capsys.readouterr().out"
    check = told(tmp_path, body, "def f(): print('Average: 3.00')", "student, capsys")
    assert check.message == (
        "What it printed is 'Average: 3.00\\n'. It should contain 'Average: 2.50'."
    )


def test_the_keys_of_a_students_own_dict_are_not_read_as_names(tmp_path):
    check = told(tmp_path, "assert student.f() == {'the': 2}", "def f(): return {'the': 1}")
    assert check.message == "The result['the'] is 1. It should be 2."


@pytest.mark.parametrize(
    ("actual", "expected", "words"),
    [
        ("a  b", "a b", "After 'a ' yours has a space, where there should be 'b'."),
        ("x\nb \n", "x\nb\n", "After 'b' yours has a space, where there should be a new line."),
        ("x\n", "x\ny\n", "has 1 line. It should have 2. Line 2 should be 'y'."),
        ("x", "x\n", "After 'x' yours has nothing more, where there should be a new line."),
        ([[0] * 9] * 9, [[1] * 10] * 10, "The result should have 10 items, not 9."),
        ([[0] * 7, [0] * 6], [[1] * 7] * 2, "The result[1] should have 7 items, not 6."),
        ([(172, 31), (9, 40)], [(31, 172), (40, 9)], "wrong way round. One should be (31, 172)."),
        ("legal", True, "The result is 'legal', a string. It should be True."),
    ],
)
def test_what_matters_most_is_said(actual, expected, words):
    assert str(Mismatch(actual, expected)).endswith(words)


def test_a_named_tuple_keeps_its_name_in_the_replay(tmp_path):
    code = "from gamelib.tsuro.board import Spot\ndef f(): return Spot(1, 2, 'A')"
    (step,) = told(tmp_path, "assert student.f() is None", code).steps
    assert step.outcome.startswith("gave Spot(")


SWALLOWS = "def f(g):\n    try:\n        {}\n    except {}:\n        return None"


def test_an_untouched_answer_is_not_taken_for_another_function_misspelt(tmp_path):
    code = "def ff(): return 1\ndef f(): raise NotImplementedError()"
    assert told(tmp_path, "assert student.f() == 1", code).status == "not attempted"


def test_a_librarys_error_that_they_hid_is_shown(tmp_path):
    code = "import statistics\n" + SWALLOWS.format("return statistics.mean([])", "Exception")
    assert "StatisticsError" in told(tmp_path, "assert student.f(1) == 1", code).advice


@pytest.mark.parametrize("kind", ["Exception", "NameError"])
def test_an_error_that_their_own_except_hid_is_shown(tmp_path, kind):
    code = SWALLOWS.format("return abs(gg)", kind)
    advice = told(tmp_path, "assert student.f(-1) == 1", code).advice
    assert "hid an error: NameError: name 'gg' is not defined (in f, line 3: return abs" in advice


@pytest.mark.parametrize(
    ("line", "kind"),
    [("return int('x')", "ValueError"), ("raise KeyError", "Exception"), ("g()", "Exception")],
)
def test_an_error_that_they_expect_is_not(tmp_path, line, kind):
    body = "def fails(): 1 / 0\nassert student.f(fails) == 1"
    assert "hid an error" not in told(tmp_path, body, SWALLOWS.format(line, kind)).advice


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("def g(): return 0\ndef f():\n    return 5 if g else 1", "tests the function g"),
        (
            "class A:\n    def __init__(self): self.size = 3\n    def size(self): return 1\n"
            "def f(): return A().size",
            "sets self.size, which hides the method size.",
        ),
        (
            "class A: pass\ndef size(self): return 1\ndef f(): return A().size()",
            "Put the line @method_of(A) above it.",
        ),
        (
            "class A:\n    @staticmethod\n    def one(): return 1\ndef f(): return one()",
            "so write A.one.",
        ),
        (
            "def put(grid, x, y): grid[x][y] = 1\ndef f(x=0, y=1):\n    grid = [[0, 0], [0, 0]]\n"
            "    put(grid, x, y)\n    return grid[y][x]",
            "indexes grid as [y][x], and your other code has it as [x][y].",
        ),
        ("def f(n=1):\n    n = 0\n    return n", "replaces the parameter n before"),
    ],
)
def test_a_cause_that_the_code_bears_out(tmp_path, code, words):
    assert words in told(tmp_path, "assert student.f() == 1", code).advice
