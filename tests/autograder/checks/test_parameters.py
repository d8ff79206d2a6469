import pytest

from autograder.cells import Cell
from autograder.checks import version
from autograder.checks.assignment.parameters import (
    drawer,
    filled_cell,
    filled_code,
    filled_text,
    uses_version_otherwise,
)
from autograder.errors import KitError

VALUES = {"n": -3, "big": 12, "who": 'O\'Neil "{x}" \\', "word": "pear", "row": [1, ("a", 2.5)]}
WRITTEN = {name: repr(value) for name, value in VALUES.items()}


@pytest.mark.parametrize(
    "code",
    [
        "version.n ** 2",
        "2 - version.n",
        "2 ** version.n",
        "version.big.bit_length()",
        "version.row[1][0] + version.who",
        "f'{version.who}!'",
        'f"{version.who}, {{and}} {version.big}"',
        "f'{version.word!r} {version.word:>8} {version.n ** 2:03}'",
        'f"{version.word.upper()} {len(version.row)}"',
        "'#' + str(version.big)  # it's version.who",
        "[version.big, '''it's''', version.n]",
    ],
)
def test_filled_code_gives_what_the_authors_own_does(code):
    filled = filled_code(code, WRITTEN)
    assert "version." not in filled
    assert eval(filled, {}) == eval(code, {"version": type("Example", (), VALUES)})


@pytest.mark.parametrize("quote", ["'", '"', '"""', "f'"])
def test_in_a_string_a_value_reads_as_in_text(quote):
    code = f"{quote}Hello, version.who{quote.lstrip('f')}"
    assert eval(filled_code(code, WRITTEN)) == f"Hello, {VALUES['who']}"


def test_it_is_found_after_an_escape_in_emphasis_and_with_a_capital():
    assert eval(filled_code(r'"a\nversion.big\tVersion.word"', WRITTEN)) == "a\n12\tPear"
    text = "_version.word_ __version.big__ x_version.big 1..version.big conversion.big"
    assert filled_text(text, WRITTEN) == "_pear_ __12__ x_12 1..12 conversion.big"


@pytest.mark.parametrize(("file", "word"), [("a.csv", "pear"), ("a.py", "'pear'")])
def test_a_written_file_is_filled_in_as_what_it_is(file, word):
    cell = Cell("code", f"%%writefile {file}\nversion.word")
    assert filled_cell(cell, WRITTEN).source.endswith(f"\n{word}")


def test_a_use_that_cannot_be_filled_in_is_noticed():
    assert uses_version_otherwise("from autograder.checks import version as v")
    assert uses_version_otherwise("getattr(version, 'n')")
    assert not uses_version_otherwise("from autograder.checks import version\nversion.n")


def test_text_keeps_its_braces_and_other_things_called_version():
    text = r"$x^{version.big}$ version.word. sys.version.big, a version. Next"
    assert filled_text(text, WRITTEN) == r"$x^{12}$ pear. sys.version.big, a version. Next"


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("return 3", "must return a dict"),
        ("return {'a b': 1}", "as you would a variable"),
        ("return {'a': [{1, 2}]}", "Give a plain number"),
        ("return {'a': float('nan')}", "Give a plain number"),
        ("return {'a': len}", "Give a plain number"),
        ("return {'a': __import__('random').random()}", "two results for one seed"),
        ("return {'a': 1 / 0}", "ZeroDivisionError"),
    ],
)
def test_a_bad_draw_is_refused(tmp_path, body, words):
    (tmp_path / "versions.py").write_text(f"def draw(chance):\n    {body}\n")
    with pytest.raises(KitError, match=words):
        drawer(tmp_path / "versions.py")("seed")


def test_a_student_is_told_to_write_the_value():
    with pytest.raises(AttributeError, match="write the value"):
        version.price  # noqa: B018
