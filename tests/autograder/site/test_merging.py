"""What becomes of a student's cells when the site is published again. Node.js runs the script."""

import json
import shutil
import subprocess

import pytest

from tests.helpers import ROOT, asserts, cell

pytestmark = pytest.mark.skipif(not shutil.which("node"), reason="there is no node on PATH")

SCRIPT = """
const [first, edits, own, later, isStamped] = JSON.parse(process.argv[1]);
const mine = isStamped ? merged([], first).cells : first;
for (const [at, source] of Object.entries(edits)) mine[at].source = source;
for (const [at, cell] of own) mine.splice(at, 0, cell);
const once = merged(mine, later);
console.log(JSON.stringify([once.cells, once.changed]));
"""


def after(first, later, edits=(), own=(), is_stamped=True):
    """The cells' text, with each note of ours as its last line, and the headings that changed."""
    script = (ROOT / "autograder/site/web/merging.js").read_text() + SCRIPT
    case = json.dumps([first, dict(edits), own, later, is_stamped])
    said = subprocess.check_output(["node", "--input-type=module", "-e", script, case])
    cells, changed = json.loads(said)
    lines = [each["source"].splitlines()[-1] for each in cells]
    return ["(yours)" if "earlier copy" in line else line for line in lines], changed


def text(words, **more):
    return cell(words, kind="markdown") | more


def answer(start):
    return cell(start, "a", solution=True, checksum=start)


def check(code, name="c"):
    made = asserts(name, code, 1)
    made["metadata"]["nbgrader"]["checksum"] = code
    return made


FIRST = [text("# One"), answer("todo"), check("old check"), text("# Two"), cell("demo")]


def test_the_teachers_cells_are_replaced_added_and_withdrawn_around_the_students():
    later = [text("# Uno"), answer("todo"), check("new check"), text("hint"), text("# Two")]
    own = [(1, text("my note")), (6, cell("my code"))]
    assert after(FIRST, later, {1: "mine"}, own) == (
        ["# Uno", "my note", "mine", "new check", "hint", "# Two", "my code"],
        ["Uno", "Two"],
    )


def test_what_only_the_student_changed_stays():
    edits = {0: "# One, noted", 1: "mine", 4: "my demo"}
    assert after(FIRST, FIRST, edits) == (
        ["# One, noted", "mine", "old check", "# Two", "my demo"],
        [],
    )


def test_what_both_changed_is_shown_both_ways():
    later = [text("# Uno"), answer("new start"), *FIRST[2:]]
    lines, _ = after(FIRST, later, {0: "# One, noted", 1: "mine"})
    assert lines[:5] == ["# Uno", "(yours)", "# One, noted", "    new start", "mine"]
    assert after(FIRST, later)[0][:2] == ["# Uno", "new start"]


def test_the_answer_to_a_withdrawn_question_is_kept():
    assert after(FIRST, FIRST[3:], {1: "mine"})[0] == ["mine", "# Two", "demo"]


def test_a_notebook_saved_without_stamps_loses_nothing():
    first, later = ([text(words, id="t"), *FIRST[1:]] for words in ("# One", "# Uno"))
    later[2] = check("new check")
    lines, _ = after(first, later, {1: "mine"}, [(2, cell("my code"))], is_stamped=False)
    assert lines == ["# Uno", "(yours)", "# One", "mine", "my code", "new check", "# Two", "demo"]
