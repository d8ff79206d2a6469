"""Feedback and the class report of an ordinary assignment: on a phone, in the dark, and printed."""

from contextlib import chdir
from io import BytesIO

import pytest
from axe_playwright_python.sync_playwright import Axe
from PIL import Image
from playwright.sync_api import expect
from pypdf import PdfReader

from autograder.course.folder import Course
from autograder.files import write_files
from tests.helpers import asserts, autograder, cell, configure, hand_in, notebook, solution

pytestmark = pytest.mark.xdist_group("browser")

SHOWING = """from IPython.display import HTML, Markdown, Math, display
display(HTML("<table><tr>" + "<td>wide</td>" * 40), Markdown("**Close**"), Math(r"\\sqrt{x}"))
assert x >= 2"""
PROSE = "It is **never** negative, " + "and so on " * 7
WHY = r"""As $\sin^2 x \ge 0$:
$$\begin{aligned}(-a)^2 &= a^2 \\ \frac{1}{n}\sum_i x_i &= m\end{aligned}$$
![Mine](mine.png) ![Saved](saved.png) ![Theirs](secret.png)"""


def cells(a, why, memo):
    return [
        cell("## Two (20 points)", kind="markdown"),
        a,
        asserts("ta", SHOWING, 20),
        cell("## Why (10 points)", kind="markdown"),
        why,
        cell("## The memo (5 points)", kind="markdown"),
        memo,
    ]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    Image.new("RGB", (600, 40), "teal").save(picture := BytesIO(), "png")
    with chdir(root := tmp_path_factory.mktemp("pages")):
        autograder("init", root, "--empty")
        configure("c.CourseDirectory.include = ['*.ipynb']")
        source = cells(
            solution("a", "x = 5"),
            solution("why", "Signs.", kind="markdown", grade=True, points=10),
            solution("memo", "def memo(): return 'Words.'", grade=True, points=5),
        )
        files = {"lab.ipynb": notebook(*source), "secret.png": picture.getvalue()}
        write_files(root / "source/lab", files)
        autograder("release", "lab", "--unproven")
        assert not (root / "release/lab/secret.png").exists()
        theirs = cells(
            cell("import shutil\nshutil.copy('mine.png', 'saved.png')\nx = 3", "a", solution=True),
            cell(WHY, "why", "markdown", solution=True, grade=True, points=10),
            cell(f"def memo():\n    return {PROSE!r}", "memo", solution=True, grade=True, points=5),
        )
        files = {"lab.ipynb": notebook(*theirs), "mine.png": picture.getvalue()}
        hand_in(course := Course(root), "lab", "<i>s1", files)
        autograder("grade", "lab")
        with course.gradebook() as book:
            book.find_grade("ta", "lab", "lab", "<i>s1").manual_score = 12
            why = book.find_grade("why", "lab", "lab", "<i>s1")
            why.manual_score, why.extra_credit = 10, 2
            comment = "- (+11) Clear writing\n- (−1) No $x=0$\n\nFirst line\nSecond line"
            book.find_comment("why", "lab", "lab", "<i>s1").manual_comment = comment
            book.db.commit()
        autograder("grade", "lab")
        autograder("report", "lab")
    return root


def assert_readable_on_a_phone_in_the_dark(page):
    page.set_viewport_size({"width": 360, "height": 740})
    page.emulate_media(color_scheme="dark")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    expect(page.locator("body")).to_have_css("background-color", "rgb(20, 23, 28)")
    found = Axe().run(page, options={"runOnly": ["color-contrast"]})
    assert found.violations_count == 0, found.generate_report()
    assert page.refused == []


def test_feedback(root, page):
    page.goto((root / "feedback/<i>s1/lab/lab.html").as_uri())
    expect(page.get_by_role("link")).to_have_text(["Two", "Why", "The memo"])
    test, why = page.locator("#ta"), page.locator("#why")
    expect(test).to_contain_text(
        "Mark: 12 / 20 A marker changed this mark to 12. The tests gave 20"
    )
    expect(test.locator(".output :is(table, strong, msqrt)")).to_have_count(3)
    expect(why).to_contain_text("Mark: 12 / 10 This is 10, plus 2 of extra credit")
    above, below = (part.bounding_box() for part in why.locator("mfrac > *").all())
    assert above["y"] + above["height"] <= below["y"]
    assert why.locator("img").evaluate_all("all => all.map(i => i.naturalWidth)") == [600, 600]
    expect(why).to_contain_text("secret.png is not with the notebook")
    expect(why.locator(".rubric b")).to_have_text(["+11", "−1"])
    assert why.locator(".comment > p").inner_text() == "First line\nSecond line"
    expect(page.locator("#memo strong")).to_have_text("never")
    assert_readable_on_a_phone_in_the_dark(page)
    page.emulate_media(media="print")
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    assert "Second line" in "".join(p.extract_text() for p in PdfReader(BytesIO(page.pdf())).pages)


def test_a_figure_of_the_report_leads_to_its_students(root, page):
    page.goto((root / "reports/lab.html").as_uri())
    assert_readable_on_a_phone_in_the_dark(page)
    page.locator(".bars button").click()
    so_far = 12 + 10 + 2  # the two marks that the marker gave, and the extra credit
    expect(page.locator("dialog td")).to_have_text(
        ["<i>s1", "", str(so_far), "needs manual grading; to mark: memo"]
    )
