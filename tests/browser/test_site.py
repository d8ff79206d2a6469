"""A student's way through the site, in Chromium: make test-site. It needs npm."""

import json
import re
import shutil
from contextlib import chdir
from pathlib import Path

import pytest
from playwright.sync_api import expect

from autograder.authoring.courses import init_course
from autograder.course.answers import Answers
from autograder.course.folder import Course
from autograder.files import write_files
from tests.helpers import asserts, autograder, cell, edit, exported, notebook, run, solution
from tests.lite import NOTEBOOK, PATIENCE, TABLET, Visitor, npm_pyodide, served, text_of

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("site")]

NAMES = ["bounty", "tsuro-board", "tsuro-rules", "tsuro-referee"]
# JupyterLite would by itself parse, recode or leave out each of these.
DATA = {"a.json": b'{"2": 1.0, "1": 0}\n[]', "b.csv": b"caf\xe9\r\n", "lib/c.txt": b"c"}
READS = f"[open(name, 'rb').read() for name in {list(DATA)}]"


def plain(*more, text="## Doubling\n\nDouble a number."):
    answer = solution("double", "def double(n):\n    return n + n")
    why = solution("why", "Because.", kind="markdown", grade=True, points=1)
    cells = answer, cell(text, kind="markdown"), *more, why, cell(READS, "reads", locked=True)
    return {"plain.ipynb": notebook(*cells)} | DATA


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    root = tmp_path_factory.mktemp("site")
    init_course(root)
    write_files(root / "source/plain", plain(asserts("doubles", "assert double(2) == 4", 1)))
    with chdir(root):
        for name in [*NAMES, "plain"]:
            autograder("release", name, "--unproven")
        said = autograder("site", *NAMES, "plain", "--explore", "--pyodide", npm_pyodide(root))
        assert "not precompiled" not in said
        yield Course(root)


@pytest.fixture
def visit(course, browser, tmp_path):
    """Each test has its own copy of the site, which it may publish again."""
    visitors = []
    expect.set_options(timeout=PATIENCE)

    def visit(path, **device):
        visitors.append(student := Visitor(browser, server.url, **device))
        student.open(path)
        return student

    with served(shutil.copytree("site", tmp_path / "site")) as server:
        yield visit
        for number, student in enumerate(visitors):
            student.page.screenshot(path=tmp_path / f"last-seen-{number}.png")
            student.context.close()
            assert student.elsewhere() == []
            assert any(url.endswith(".whl") for url in student.requests)  # the kernel's are seen


def points(report):
    return re.findall(r"(?m)^(?!So far)(.*): ([\d.]+) / [\d.]+ points", report)


def saved(student):
    student.page.wait_for_function(f"!{NOTEBOOK}.model.dirty")


def sources(student):
    return [cell["source"] for cell in student.cells()]


def message(student):
    return student.page.locator(".gk-work").get_by_role("alert")


def menu(student, *names):
    for name in names:
        student.page.locator(".lm-MenuBar, .lm-Menu").get_by_text(name, exact=True).tap()


def rename(student, name):
    student.page.locator("#jp-title").click()
    student.page.locator(".jp-Dialog input").fill(name)
    student.page.locator(".jp-Dialog").get_by_role("button", name="Rename").click()


@pytest.mark.parametrize("name", NAMES)
def test_points_are_those_of_the_installed_kit(course, visit, tmp_path, name):
    student, answers = visit(f"{name}/{name}.ipynb"), Answers(course.source(name))
    for cells, status in (answers.cells, 0), (answers.with_bug(answers.bugs[0]), 1):
        student.fill(cells)
        student.command("notebook:run-all-cells")
        there = points(text_of(student.cells()[student.place_of("summary")]))
        here = run(
            "autograder", "check", student.download(tmp_path), "--assignment", f"release/{name}",
            status=status,
        )  # fmt: skip
        assert len(there) == len(answers.assignment.questions)
        assert there == points(here)
        outputs = [output for cell in student.cells() for output in cell.get("outputs", [])]
        assert [output for output in outputs if output["output_type"] == "error"] == []
    expect(student.page.locator(".gk-panel").first).to_be_attached()


def test_a_students_whole_way(course, visit, tmp_path):
    student, answers = visit("bounty/bounty.ipynb"), Answers(course.source("bounty"))
    page, right = student.page, answers.cells["moving-answer"]
    expect(page.get_by_text("Your work is kept only in this browser")).to_be_in_viewport()

    student.fill(answers.with_bug(next(bug for bug in answers.bugs if "off the grid" in bug.name)))
    assert "failed" in student.run("setup", "start-answer", "moving-answer", "moving")
    replay = student.go_to("moving").locator(".gk-replay").first
    expect(replay.get_by_text("Expected").last).to_be_visible()
    replay.get_by_role("radio").first.check()
    expect(replay.get_by_text("Expected").last).to_be_hidden()

    student.type("moving-answer", right)
    assert "failed" not in student.run("moving-answer", "moving")

    student.type("moving-answer", f"{right}\n@method_of(Game)\ndef up(self):\n    while True: pass")
    assert "ran out of time" in student.run("moving-answer", "moving")
    student.run("first-board")
    board = student.go_to("first-board")
    board.get_by_role("application").press("ArrowUp")
    expect(board.get_by_role("alert")).to_contain_text("while True: pass")
    board.get_by_role("application").press("ArrowRight")
    expect(board.get_by_role("status")).to_contain_text("Player at (1, 0)")

    student.type("moving-answer", "while True: pass")  # outside any check
    page.keyboard.press("Control+Enter")
    page.get_by_role("button", name="Stop Python").click()
    expect(message(student)).to_contain_text("Python was stopped")
    student.type("moving-answer", right)
    assert student.evaluate("1 + 1") == "2"

    written = sources(student)
    saved(student)
    page.reload()
    student.wait()
    assert sources(student) == written

    (tmp_path / "inbox/ada").mkdir(parents=True)
    assert student.download(tmp_path / "inbox/ada").name == "bounty.ipynb"
    autograder("import", "bounty", tmp_path / "inbox")
    autograder("grade", "bounty")
    assert exported("bounty") == {"ada": ("graded", "100")}


FLOODS = [
    "n = 0\nwhile True:\n    n += 1\n    print(n)",
    "from IPython.display import clear_output\nwhile True:\n    clear_output(True)\n    print(1)",
    "from ipywidgets import Button\nwhile True:\n    display(Button())",
]


def test_output_is_cut_and_a_loop_that_prints_is_stopped_from_the_toolbar(visit):
    student = visit("plain/plain.ipynb")
    page = student.page
    stop = page.locator('.jp-Toolbar [data-command="notebook:interrupt-kernel"]')
    lines = student.evaluate("kept = 1\nfor n in range(20_000): print(n)").splitlines()
    assert lines[:5000] == list(map(str, range(5000))) and "5000" not in lines
    expect(message(student)).to_contain_text("A cell may print 5,000 lines")
    for source in "print('x' * 10**7)", "'x' * 10**7":
        assert student.evaluate(source).startswith(
            ("x" * 200_000 + "\n", "'" + "x" * 199_999 + "\n")
        )
    assert "ZeroDivisionError" in student.evaluate("print('\\n' * 9999); 1 / 0")
    stop.click()
    expect(message(student)).to_have_text("Nothing is running.")
    assert student.evaluate("kept") == "1"

    for number, flood in enumerate(FLOODS):
        student.type("double", flood)
        student.go_to("double")
        page.keyboard.press("Control+Enter")
        page.wait_for_function(f"{NOTEBOOK}.model.sharedModel.cells[0].outputs.length")
        student.type("double", f"typed_meanwhile = {number}")
        stop.click()
        expect(message(student)).to_contain_text("Python was stopped")
        page.get_by_role("button", name="Dismiss").click()
        expect(message(student)).to_be_hidden()
        assert student.run("double") == ""
    saved(student)
    page.reload()
    student.wait()
    assert sources(student)[0] == "typed_meanwhile = 2"


def test_publishing_again_updates_the_text_and_checks_and_keeps_the_answers(
    course, visit, tmp_path
):
    student, other = visit("bounty/bounty.ipynb"), visit("plain/plain.ipynb")
    student.fill(Answers(course.source("bounty")).cells)
    assert "(8 passed)" in student.run("setup", "start-answer", "start")
    other.type("double", mine := "def double(n):\n    return n * n  # mine")
    assert other.run("double", "doubles") == ""
    assert other.run("reads") == repr(list(DATA.values()))
    rename(other, "mine.ipynb")
    other.add("my own cell", "markdown")
    written, why = sources(student), sources(other)[other.place_of("why")]
    saved(student), saved(other)

    old, new = "Write the constructor.", "Write a constructor that always works."
    with chdir(shutil.copytree(".", tmp_path / "later", ignore=shutil.ignore_patterns("site"))):
        with open("source/bounty/test_bounty.py", "a") as suite:
            suite.write('\n@pytest.mark.question("start")\ndef test_new(student):\n')
            suite.write('    """A game can be made."""\n    student.Game()\n')
        edit(Path("source/bounty/bounty.ipynb"), old, new)
        checks = asserts("doubles", "assert double(3) == 6", 1), asserts("new", "double(0)", 1)
        write_files(Path("source/plain"), plain(*checks, text="## Twice"))
        edit(Path("source/plain/plain.ipynb"), "[open(", "[ open(")
        for name in "bounty", "plain":
            autograder("release", name, "--unproven")
        runtime = next(Path().glob("pyodide-*.tgz"))
        autograder("site", "bounty", "plain", "--pyodide", runtime, "-o", tmp_path / "site")

    student.go_to("start")  # in the page that was open all along
    student.page.keyboard.press("Control+Enter")
    expect(message(student)).to_contain_text("updated this notebook. Read again: “1. A new game")
    student.wait()
    assert sources(student) == [source.replace(old, new) for source in written] != written
    assert "(9 passed)" in student.run("setup", "start-answer", "start")

    other.page.reload()
    expect(message(other)).to_contain_text("Read again: “Twice”")
    reads = READS.replace("[open(", "[ open(")
    checks = "assert double(3) == 6", "double(0)"
    assert sources(other) == [mine, "## Twice", *checks, why, reads, "my own cell"]
    saved(other)
    other.page.reload()
    other.wait()
    expect(message(other)).to_be_hidden()


def test_a_renamed_notebook_is_found_again(visit):
    student = visit("plain/plain.ipynb")
    page, name = student.page, "Zoë's work #2 & more"
    student.type("double", "mine = 1")
    bookmark = page.url
    rename(student, name)
    expect(page).to_have_url(re.compile("more.ipynb$"))
    saved(student)
    page.reload()
    student.wait()
    assert sources(student)[0] == "mine = 1"

    page.get_by_role("link", name="All notebooks").click()
    expect(page.get_by_role("link", name="Open plain.ipynb")).to_be_hidden()
    page.get_by_role("link", name=f"Open {name}.ipynb").click()
    student.wait()
    assert sources(student)[0] == "mine = 1"

    page.goto(bookmark)
    expect(message(student)).to_contain_text(f"Your work is in {name}.ipynb")
    rename(student, f"{name}.ipynb")
    expect(page.locator(".jp-Dialog")).to_contain_text("There is already a file")
    page.keyboard.press("Escape")
    message(student).get_by_role("link").click()
    expect(page).to_have_url(re.compile("more.ipynb$"))
    student.wait()
    assert student.evaluate("1 + 1") == "2" and sources(student)[0] == "mine = 1"


def test_menus_and_written_answers_are_reached_by_touch(visit):
    student = visit("plain/plain.ipynb", **TABLET)
    page = student.page
    student.go_to("why").locator(".jp-MarkdownOutput").tap()
    page.keyboard.press("Control+a")
    page.keyboard.insert_text("It is so.")
    assert sources(student)[student.place_of("why")] == "It is so."

    student.fill({"double": "def double(n):\n    print('ran')\n    return 2 * n"})
    menu(student, "Run", "Run All Cells")
    expect(student.go_to("doubles").locator(".jp-OutputArea")).to_have_text("ran")
    menu(student, "Settings", "Theme", "JupyterLab Dark")  # in a submenu
    expect(page.locator("body")).to_have_attribute("data-jp-theme-name", "JupyterLab Dark")
    menu(student, "Kernel", "Restart Kernel and Clear Outputs of All Cells…")
    page.locator(".jp-Dialog .jp-mod-accept").tap()
    expect(student.go_to("doubles").locator(".jp-OutputArea")).to_have_text("")


def test_a_second_tab_waits_for_the_first(visit):
    student = visit("plain/plain.ipynb")
    first, second = student.page, student.context.new_page()
    second.goto(first.url)
    expect(second.locator(".gk-work")).to_contain_text("open in another tab")
    student.type("double", "mine = 1")
    saved(student)
    first.close()
    student.page = second
    expect(second.get_by_role("button", name="Download to hand in")).to_be_visible()
    assert sources(student)[0] == "mine = 1"


def test_a_saved_notebook_is_brought_back_and_nothing_is_lost(course, visit, tmp_path):
    student = visit("tsuro-rules/tsuro-rules.ipynb")
    student.type("actions-answer", "monday = 'é'")
    monday = student.download(tmp_path)
    student.type("actions-answer", "tuesday = 2")
    tuesday = sources(student)

    (cut := tmp_path / "cut.ipynb").write_bytes(monday.read_bytes()[:-99])
    for file, why in (cut, "not a whole"), ("release/bounty/bounty.ipynb", "another assignment"):
        student.bring_back(file)
        expect(message(student)).to_contain_text(why)
        assert sources(student) == tuesday

    edit(monday, "monday", "on_monday")
    student.bring_back(monday)
    expect(message(student)).to_contain_text("Brought back")
    kept = re.search(r"kept as (\S+),", message(student).inner_text())[1]
    student.page.reload()
    student.wait()
    assert sources(student) == [s.replace("tuesday = 2", "on_monday = 'é'") for s in tuesday]
    read = "async (path) => (await jupyterapp.serviceManager.contents.get(path, {content: true}))"
    assert "tuesday = 2" in json.dumps(student.page.evaluate(read, f"tsuro-rules/{kept}"))
    assert student.page.evaluate(read, "tsuro-rules/test_tsuro_rules.py")["writable"] is False
    assert student.evaluate("1 + 1") == "2"


STATE = '[[[33, 90], "red", "G", 2, 0], [[33, 0], "blue", "C", 0, 0]]'
BY_TOUCH = [  # a board, what is tapped, and what its status then says
    ("BountyBoard()", ["Save", "right", "down", "down"], "Player at (1, 2). Score 1. Saved"),
    ("BountyBoard()", ["square 1 2"], "suggest_move(1, 2)"),
    ("LevelEditor()", ["Wall", "square 5 6", "square 5 7"], "Walls: 2."),
    ("TileGallery()", ["Turn right"], "turned 90 degrees"),
    (f"TsuroBoard({STATE}, hand=[32, 6])", ["[6, 90]", "Place"], "3 tiles; red at (1, 0) E."),
    ("CaseBuilder()", ["Rotate", "square 4 0"], "1 tile"),
    ("PlayTheBots()", ["square 9 5", "Place"], "white at (9, 5)"),
    ("GameViewer(play_game(players, seed=4))", ["Forward", "End"], "Result: 1."),
]


def test_a_tablet_plays_every_board_and_the_tournament(visit, tmp_path):
    student = visit("explore/tournament.ipynb", **TABLET)
    student.command("notebook:run-all-cells")
    assert all(cell.get("execution_count", 1) for cell in student.cells())
    assert "look-ahead" in text_of(student.cells()[student.place_of("code-9")])
    student.scratch("from gamelib.views import *")
    for number, (code, taps, outcome) in enumerate(BY_TOUCH):
        panel = student.scratch(code).locator(".gk-panel")
        for name in taps:
            if name.startswith("square"):
                target, least = panel.locator(f'[data-action="{name}"]'), 24
            else:
                target, least = panel.get_by_role("button", name=name), 44
            target.scroll_into_view_if_needed()
            box = target.bounding_box()
            assert min(box["width"], box["height"]) >= least, (code, name)
            drawn = panel.locator(".gk-picture > *").element_handle()
            target.tap()
            student.page.wait_for_function("(picture) => !picture.isConnected", arg=drawn)
        expect(panel.get_by_role("status")).to_contain_text(outcome, timeout=20_000)
        assert panel.evaluate("(panel) => panel.scrollWidth <= panel.clientWidth"), code
        student.page.screenshot(path=tmp_path / f"board-{number}.png")
