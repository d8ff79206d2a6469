import pytest

from autograder.checks.results import CheckResult, CheckStatus, Step
from autograder.pages.anonymity import Anonymiser, Known

PEOPLE = [
    Known("Li Wu", ["20481234", "lw77@example.org"]),
    Known("Will Board", ["105"]),
    Known("Zoë O'Neil-Vantrosk", ["s1"]),
    Known("Ina", ["ina"]),
    Known("Walter White", ["7"]),
    Known("李 伍", ["0012345"]),
    Known("Łukasz Müller", ["s30917755"]),
    Known("Soeren Jaeger", ["u0456789@example.org"]),
]
HIDE = Anonymiser(PEOPLE, "## Board\nMake a `Board`, on which 'white' will have 100 points.")


@pytest.mark.parametrize(
    "text, shown",
    [
        ("Like Li Wu (20481234)", "Like … (…)"),
        ("WU, LI and wu_li.py and LiWu and liwu", "… and ….py and … and …"),
        ("gave 'a\\nwu' or 'by will'", "gave 'a\\n…' or 'by …'"),
        ("Ask lw77@example.org or LW77", "Ask … or …"),
        ("s20481234.ipynb, 2048-1234, 12345", "s….ipynb, …, …"),
        ("will board", "…"),
        ("Copied from Will, 105 and S1", "Copied from … and …"),
        ("Will's idea", "…'s idea"),
        ("Zoe ONEIL, Zoe\u0308 and o'neil", "… …, … and …"),
        ("gave 'xvantroskx'", "gave '…'"),
        ("gave 'id 204812…", "gave 'id ……"),
        ("我是李伍", "我是…"),
        ("White 7", "…"),
        ("By 30917755 and 456789", "By … and …"),
        ("Lukasz, or Mueller, or Muller, or lukasz_mueller", "…, or …, or …, or …"),
        ("Søren and Jäger", "… and …"),
    ],
)
def test_a_name_goes_however_it_is_written(text, shown):
    assert HIDE.scrubbed(text) == shown


@pytest.mark.parametrize(
    "text",
    [
        "Will not stop. Board is full",
        "Board",
        "Fails: A full Board will not grow",
        "The result is 'white'. It should be [1, 0, 5], 7 or 100.",
        "A list of lines in a file, which the board will hold",
    ],
)
def test_ordinary_words_stay(text):
    assert HIDE.scrubbed(text) == text


def test_a_scene_and_a_picture_lose_names_and_keep_their_shape():
    scene = {"state": (("white", 105), ("Will", 20481234)), "trails": {"Wu": "by Li Wu"}}
    check = CheckResult("c", "", False, CheckStatus.FAILED, steps=[Step("f()", "", scene, None)])
    assert HIDE.example(check).steps[0].actual == {
        "state": (("white", 105), ("…", "…")),
        "trails": {"…": "by …"},
    }
    picture = '<svg aria-label="Wu"><text x="105">O&#x27;Neil &lt;</text></svg>'
    assert HIDE.markup(picture) == '<svg aria-label="…"><text x="105">… &lt;</text></svg>'
