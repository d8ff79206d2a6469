"""A form's controls write the answer into its cell."""

import zipfile

import pytest
from playwright.sync_api import expect

from tests.helpers import autograder, exported, hand_in
from tests.lab import command, run_instead

pytestmark = [pytest.mark.xdist_group("browser"), pytest.mark.slow]


def form(page, name):
    return page.locator(f"gk-form[data-name={name}]")


def source(page, name):
    return page.locator(".jp-CodeCell", has=form(page, name)).locator(".cm-content")


def save(page):
    command(page, "docmanager:save")
    page.wait_for_function("!jupyterapp.shell.currentWidget.context.model.dirty")


def test_what_is_clicked_is_saved_shown_again_and_graded(quick_course, lab, page, tmp_path):
    autograder("new", "week", "--template", "first-year")
    autograder("release", "week", "--unproven")
    zipfile.ZipFile("release/week.zip").extractall(lab.root)
    lab.open(page, "week/week.ipynb")
    command(page, "notebook:run-all-cells")
    expect(page.locator(".gk-totals")).to_be_visible()

    form(page, "division").get_by_label("3.5").check()
    expect(source(page, "division")).to_contain_text('division = "a"')
    page.keyboard.press("ArrowDown")
    expect(source(page, "division")).to_contain_text('division = "b"')
    for words in ("a list", "a tuple", "a dict", "a tuple"):
        form(page, "mutable").get_by_label(words).click()
    form(page, "root").get_by_role("textbox").press_sequentially("1.5")
    form(page, "kind").get_by_role("textbox").press_sequentially('dd "a\\')  # dd deletes a cell
    expect(source(page, "kind")).to_contain_text(r'kind = "dd \"a\\"')
    page.keyboard.press("Enter")
    form(page, "kind").get_by_role("textbox").fill("Bool")
    save(page)

    lab.open(page, "week/week.ipynb")
    command(page, "notebook:shutdown-kernel")
    expect(form(page, "division").get_by_role("radio").nth(1)).to_be_checked()
    expect(form(page, "root").get_by_role("textbox")).to_have_value("1.5")
    form(page, "root").get_by_role("textbox").fill("1.3")  # with no kernel
    form(page, "division").scroll_into_view_if_needed()
    form(page, "mutable").scroll_into_view_if_needed()
    page.screenshot(path=tmp_path / "forms.png")
    save(page)

    saved = (lab.root / "week/week.ipynb").read_bytes()
    assert b"root = 1.3" in saved
    hand_in(quick_course, "week", "clicker", {"week.ipynb": saved})
    autograder("grade", "week")
    assert exported("week") == {
        "clicker": ("graded", "30")
    }  # root is wrong, and no code is written


def test_the_controls_follow_the_cell_and_spoil_nothing(lab, page):
    ask = 'from autograder.checks import choose_many\nchoose_many("{}", a="<b>1</b>", b=2)\n'.format
    lab.run(page, "")
    run_instead(
        page,
        ask("typed") + "typed = None",
        ask("key") + '### BEGIN SOLUTION\nkey = ["a"]\n### END SOLUTION',
        ask("long") + 'long = [\n    "a",\n]',
        ask("stock") + "# YOUR CODE HERE\nraise NotImplementedError()",
    )
    form(page, "stock").get_by_label("<b>1</b>").check()
    expect(source(page, "stock").locator(".cm-line").last).to_have_text('stock = ["a"]')
    for name in ("key", "long"):
        expect(form(page, name).get_by_role("checkbox").first).to_be_disabled()
        expect(form(page, name)).to_contain_text("Type your answer in the cell")
    source(page, "typed").get_by_text("None").dblclick()
    page.keyboard.insert_text("['B']  # not 'a'")
    expect(form(page, "typed").get_by_role("checkbox").last).to_be_checked()
    expect(form(page, "typed").get_by_role("checkbox").first).not_to_be_checked()
