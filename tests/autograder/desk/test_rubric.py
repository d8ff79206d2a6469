import pytest
from hypothesis import given
from hypothesis import strategies as st

from autograder.cells import Cell, read_notebook
from autograder.errors import KitError
from autograder.gradebook.rubric import Given, Item, number, rubric_in
from autograder.marks import CellMark
from tests.helpers import ROOT

RUBRIC = [Item(1, 6, "Both signs"), Item(2, 4.25, "Zero"), Item(3, -0.1, "Unclear (a bit)")]


@given(
    st.frozensets(st.sampled_from([1, 2, 3]), min_size=1),
    st.sampled_from([None, -10, 0.2, 3]),
    st.sampled_from(["", "See me", "* (+1) mine\n\n    code"]),
    st.sampled_from([None, 0, 7.33]),
)
def test_a_comment_gives_back_what_was_given_and_its_lines_add_up(items, other, comment, automatic):
    chosen, mark = Given(items, other, comment), CellMark(10, automatic)
    score, written = chosen.score(RUBRIC, mark), chosen.written(RUBRIC, mark)
    assert 0 <= score <= 10
    assert Given.read(RUBRIC, mark._replace(manual=score), written) == chosen
    lines = written.split("\n\n")[0].split("\n")
    listed = sum(number(line[3 : line.index(")")]) for line in lines)
    assert listed == pytest.approx(score - (automatic or 0))


@pytest.mark.parametrize(
    ("typed", "value"), [("1,5", 1.5), (" − 2", -2), ("+.25", 0.25), ("3.", 3)]
)
def test_points_are_read_as_people_type_them(typed, value):
    assert number(typed) == value


@pytest.mark.parametrize("typed", ["", "nan", "1,000", "1e3", "two", "1/2", "9" * 400])
def test_other_points_are_refused(typed):
    with pytest.raises(KitError, match="not a number of points"):
        number(typed)


def test_only_a_rubrics_table_is_read():
    text = "|x|y|\n|-|-|\n|1|2|\n\n**rubric** | POINTS\n-|-:\nA `a \\| b`|2\nLate|−1,5\n\nThe end"
    assert rubric_in([Cell("markdown", text)], 5) == [(1, 2, "A `a | b`"), (2, -1.5, "Late")]
    with pytest.raises(KitError, match="more than the question's 1 points"):
        rubric_in([Cell("markdown", text)], 1)


def test_our_own_memo_has_a_rubric_for_its_20_points():
    path = ROOT / "notebooks/tsuro-rules/tsuro-rules.ipynb"
    rubric = rubric_in(read_notebook(path.name, path.read_bytes()).cells, 20)
    assert [item.points for item in rubric] == [5, 5, 4, 4, 2]
