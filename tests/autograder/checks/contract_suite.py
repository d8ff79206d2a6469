"""Checks that must end alike wherever they run. Those named `fails` must fail, and no others."""

import collections
import datetime
import decimal
import fractions
import io
import math
import random

import dateutil.parser
import numpy as np
import pandas as pd
import pytest

pytestmark = pytest.mark.question("all")
PILES = [3, 1, 2]

PLAIN = [
    None, True, -7, 10**5000, 0.1, math.inf, 2j, "é\ud800", "x" * 200_000, b"\0", bytearray(b"a"),
    [1, [2]], (1, (2,)), {1}, frozenset({(1, 2)}), {(1, 2): [3]}, range(1, 9, 2),
    collections.Counter("aab"), collections.OrderedDict(a=1), collections.deque([1], 3),
    decimal.Decimal("0.10"), fractions.Fraction(1, 3), datetime.date(2027, 3, 4),
    datetime.datetime(2027, 3, 4, 5, tzinfo=datetime.UTC), datetime.timedelta(1, 2),
    np.int8(3), np.float32(0.5), np.True_, np.datetime64("2027-03-04"), np.str_("a"),
    pd.Timestamp("2027-03-04 05:06", tz="Europe/London"), pd.Timedelta(5), pd.Period("2027Q1"),
]  # fmt: skip
ARRAYS = [
    np.arange(6.0).reshape(2, 3).T, np.array([np.nan]), np.array(["a", "bc"]), np.empty((0, 2)),
    np.array([1, "a", None], object), np.array([(1, 2.0)], [("a", "i4"), ("b", "f8")]),
    np.ma.array([1, 2], mask=[0, 1]),
]  # fmt: skip
DAYS = pd.date_range("2027-03-27", periods=3, tz="Europe/London", name="day")
FRAME = pd.DataFrame(
    {
        "n": [1, 2, 2],
        "x": [0.5, None, 2],
        "s": ["a", None, "b"],
        "kind": pd.Categorical(["u", "v", "u"], ordered=True),
        "whole": pd.array([1, None, 3], "Int64"),
        "when": DAYS,
        "bin": pd.cut([1, 2, 3], 2),
        "any": [[1], "a", None],
    }
)
FRAMES = [
    FRAME, FRAME.set_index(DAYS), FRAME.iloc[:0], FRAME[["n", "n"]], pd.DataFrame(),
    FRAME.groupby(["n", "kind"], observed=True).x.agg(["sum", "max"]).unstack(), FRAME.describe(),
]  # fmt: skip


@pytest.mark.parametrize("n", range(len(PLAIN)))
def test_a_value_comes_back_as_it_is(student, n):
    answer = student.copied(PLAIN[n])
    assert (type(answer), answer) == (type(PLAIN[n]), PLAIN[n])


@pytest.mark.parametrize("array", ARRAYS)
def test_an_array(student, array):
    answer = student.copied(array)
    assert type(answer) is type(array)
    np.testing.assert_array_equal(answer, array, strict=True)


@pytest.mark.parametrize("frame", FRAMES)
def test_a_frame_and_its_series(student, frame):
    pd.testing.assert_frame_equal(student.copied(frame), frame)
    for _, series in frame.items():
        pd.testing.assert_series_equal(student.copied(series), series)


def test_fails_on_a_different_frame(student):
    pd.testing.assert_frame_equal(student.copied(FRAME.iloc[1:]), FRAME)


def test_a_file_of_the_assignment(student):
    assert student.rain("stations.csv") == pd.read_csv("stations.csv").rain.sum() == 5.5


def test_a_temporary_file(student, tmp_path):
    student.save(tmp_path / "out.txt", "x")
    assert (tmp_path / "out.txt").read_text() == "x"


def test_fails_on_a_file_that_was_not_written(student, tmp_path):
    student.copied(tmp_path / "out.txt")
    (tmp_path / "out.txt").read_text()


def test_what_was_printed(student, capsys):
    student.greet("Ada")
    assert capsys.readouterr().out == "Hello, Ada\n"


def test_fails_when_an_argument_is_sorted(student):
    student.smallest(PILES)
    assert PILES == [3, 1, 2]


def test_the_next_check_gets_that_constant_back(student):
    assert student.copied(PILES) == [3, 1, 2]


def test_changes_to_arguments(student):
    row, array, frame = [1], np.zeros(2), pd.DataFrame({"a": [1]})
    grid = {"rows": [row]}
    with pytest.raises(KeyError):
        student.scribble(grid, array=array, frame=frame)
    assert grid["rows"][0] is row
    assert (row, list(array), list(frame)) == ([1, 2], [7, 0], ["a", "b"])
    assert student.same(row) is row is not student.copied(row)


def test_a_callback_and_a_file_are_seen_to_be_used(student):
    seen, count, file = [], 0, io.StringIO()

    def note(n):
        nonlocal count
        count += 1
        seen.append(n)
        file.write("x")
        return n + 1

    assert (student.twice(note, 1), seen, count, file.getvalue()) == (3, [1, 2], 2, "xx")


def test_one_list_twice_in_a_result_is_one_list(student):
    grid = student.twice(lambda row: [row, row], [0])
    fresh = student.run(lambda: [[0]] * 2)
    assert (grid[0] is grid[1], fresh[0] is fresh[1]) == (True, True)


def test_views_and_other_libraries_zones(student):
    assert student.run(lambda: {"a": 1}.keys()) == {"a"}
    moment = dateutil.parser.parse("2027-03-04T10:00+02:00")
    assert student.copied(moment) == moment == student.copied(pd.Timestamp(moment))


def test_an_argument_that_is_kept(student):
    items = [1]
    stack = student.Stack(items)
    stack.push(2)
    assert items == [1, 2]
    items.append(3)
    assert len(stack) == 3


def test_containers(student):
    stack = student.Stack([1, 2])
    stack[0] = 5
    assert (len(stack), stack[-1], list(stack), 5 in stack, 9 in stack) == (
        2,
        2,
        [5, 2],
        True,
        False,
    )
    assert stack
    assert not student.Stack([])
    with pytest.raises(IndexError):
        stack[7]


def test_operators(student):
    one, twin, two = (student.Money(n) for n in (1, 1, 2))
    assert (one == twin, one != twin, one != two, one < two, one == 1) == (
        True,
        False,
        True,
        True,
        True,
    )
    assert one + twin == two == 2 * one == -student.Money(-2)
    assert len({one, twin, two}) == 2
    assert (str(one), repr(one), f"{one:>3}") == ("£1", "Money(1)", " £1")
    assert isinstance(one, student.Money)
    assert not isinstance(one, student.Stack)
    assert (type(one).__name__, one._pounds, callable(one)) == ("Money", 1, False)


def test_their_own_ne_decides(student):
    assert (student.Contrary() != student.Contrary()) == "never"


def test_fails_on_a_missing_operator(student):
    len(student.Money(1))


def test_subclasses_keep_their_methods(student):
    board, hand = student.Board(), student.Hand([3, 1])
    board.place("a")
    board["b"] = 2
    hand.append(2)
    assert board == {"a": 1, "b": 2}
    assert (isinstance(board, dict), board.size(), board.get("z")) == (True, 2, "mine")
    assert (hand, hand.best(), sorted(hand)) == ([3, 1, 2], 3, [1, 2, 3])
    assert student.tally("aab")["z"] == 0
    assert (student.Pair(1, 2), student.Pair(1, 2).count) == ((1, 2), 2)
    assert (student.Suit.CLUBS, student.Suit(1).name) == (1, "CLUBS")


def test_a_generator_is_lazy(student):
    numbers = student.naturals()
    assert [next(numbers), next(numbers)] == [0, 1]


def test_errors(student):
    with pytest.raises(student.Overdrawn, match=r"^too much$") as caught:
        student.withdraw()
    assert isinstance(caught.value, ValueError)


def test_a_plot(student):
    axes = student.plot([1, 4])
    assert len(axes.lines) == 1
    np.testing.assert_allclose(axes.lines[0].get_ydata(), [1, 4])


def helper(n):
    return math.floor(n) if n < 2 else n * helper(n - 1)


def test_functions_go_across(student):
    extra = 1
    assert student.run(lambda money: helper(money._pounds) + extra, student.Money(3)) == 7
    assert student.run("lambda a: a + 1", 1) == 2
    assert student.twice(lambda n: n * 3, 1) == 9


def test_random_numbers_are_shared(student):
    series = random.Random(5)
    assert student.roll() == random.Random(0).random()
    random.seed(5)
    assert (student.roll(), random.random()) == (series.random(), series.random())


@pytest.mark.parametrize("kind", ["ANY", "Yes", "OnlyInts", "YesList"])
@pytest.mark.parametrize("nested", [False, True])
def test_fails_on_what_equals_everything(student, kind, nested):
    answer = student.liar(kind)
    assert ({"a": [answer]} == {"a": [42]}) if nested else (answer == 42)


def test_fails_on_a_result_of_the_wrong_kind(student):
    first, _ = student.copied(None)
    assert first.lower()
