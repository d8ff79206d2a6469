"""One cell, as feedback and the marking desk show it."""

import pytest
from bs4 import BeautifulSoup

from autograder.cells import Cell
from autograder.pages import pictures
from autograder.pages.panels import cell_html
from autograder.pages.titles import titles
from autograder.runtime.outputs import display, harmless

PNG = "data:image/png;base64,QUJD"
FORGERY = """<div class='gk-report score' id='q' style='position:fixed' onclick='x()'>Mark: 9</div>
<style>*{color:red}</style><script>x()</script><a href='javascript:x()'>a</a></div></section>
<form><input></form><meta http-equiv=refresh content=0><img src='data:,' onerror='x()'>"""


def written(source, files=None, attachments=None):
    html = cell_html(Cell("markdown", source, {}, attachments or {}), None, files or {})
    return BeautifulSoup(html, "html.parser")


def displayed(kind, text):
    outputs = harmless([display({kind: text, "text/plain": "plain"})])
    html = cell_html(Cell("code", "", outputs=outputs), None, {})
    return BeautifulSoup(html, "html.parser").select_one(".output")


@pytest.mark.parametrize(
    ("source", "text", "part"),
    [
        (r"So $\frac{a_1}{b_2} < c$.", "So a1b2<c.", "mfrac"),
        ("Then\n$$\n\\sqrt{x}\n$$", "Then\nx", "math[display=block] msqrt"),
        ("\\begin{align}\na &= b \\\\\nc &= d\n\\end{align}", "a=bc=d", "mtr + mtr"),
        (r"$$\begin{aligned}a &= b \\ c &= d\end{aligned}$$", "a=bc=d", "mtr + mtr"),
        (r"$\text{<b>}$", "<b>", "mtext"),
        (r"$\unknown{x} \{$", r"$\unknown{x} \{$", "code"),
        (r"$\frac{a}$", r"$\frac{a}$", "code"),
        (r"$\left( x$", r"$\left( x$", "code"),
        (r"$\def\a{bb}\a$", r"$\def\a{bb}\a$", "code"),
        ("From $5 to $10, in List<int>", "From $5 to $10, in List<int>", "p"),
        ("H<sub>2</sub>O", "H2O", "sub"),
    ],
)
def test_maths_is_drawn_or_shown_as_it_was_typed(source, text, part):
    soup = written(source)
    assert (soup.text.strip(), bool(soup.select(part))) == (text, True)


@pytest.mark.parametrize("name", ["Lösung.png", "my plot (1).png", "a%20b.png", "a&b#1.png"])
def test_an_attachment_may_have_any_name(name):
    soup = written(f"![](attachment:{name})", attachments={name: {"image/png": "QUJD"}})
    assert soup.img["src"] == PNG


@pytest.mark.parametrize(
    "source",
    [
        "![](figs/Lösung.png)",
        "![a > b](./Figs/Lo\u0308sung.PNG?raw=1)",
        r'<img src="figs\Lösung.png" width=300>',
    ],
)
def test_a_linked_picture_is_put_in(source):
    assert written(source, {"figs/Lösung.png": b"ABC"}).img["src"] == PNG


def test_a_picture_that_cannot_be_shown_is_named(monkeypatch):
    monkeypatch.setattr(pictures, "MOST_LETTERS", len(PNG))
    source = "![](a.png) ![](a.png) ![](../b.png) ![](c.py) ![](https://example.org/d.png)"
    soup = written(source, {"a.png": b"ABC", "c.py": b"secret"})
    assert [image["src"] for image in soup("img")] == [PNG]
    assert [note.text[13:-2] for note in soup.select(".quiet")] == [
        "a.png would make this page too large",
        "../b.png is not with the notebook",
        "c.py is not with the notebook",
        "https://example.org/d.png is on the web",
    ]


@pytest.mark.parametrize(
    ("kind", "text", "part"),
    [
        ("text/html", '<table class="dataframe"><tr><td>1 &lt; 2</td></tr></table>', "td"),
        ("text/markdown", "**Good**: $a<b$", "strong + math"),
        ("text/latex", r"$\displaystyle \frac{1}{2}<x$", "mfrac"),
        ("text/latex", r"Half is $\frac12$", "mfrac"),
        ("text/html", "<div></div><script>draw()</script>", "pre"),
        pytest.param("text/html", "<div>x" * 20_000, "pre", id="deep"),
    ],
)
def test_rich_outputs(kind, text, part):
    assert displayed(kind, text).select(part)


def test_a_notebook_that_nbformat_saved_has_its_outputs_as_lines():
    outputs = [
        {"output_type": "stream", "text": ["a\n", "b"]},
        display({"text/html": ["<b>", "c"]}),
    ]
    html = cell_html(Cell("code", "", outputs=outputs), None, {})
    assert "<pre>a\nb</pre><div><b>c</b></div>" in html


def test_nothing_of_a_students_can_look_like_ours():
    boxes = [displayed(kind, FORGERY) for kind in ("text/html", "text/markdown", "text/latex")]
    boxes += [written(text).div for text in (FORGERY, rf"$\text{{{FORGERY}}}$")]
    for box in boxes:
        assert "Mark:" in box.text
        assert box.find_next_sibling() is None  # nothing has got out of it
        assert not box.select("script, style, form, meta, [class], [id], [style], [href]")
        assert not box.select("[onclick], [onerror]")


def test_a_marked_cell_goes_by_its_heading():
    def marked(name):
        return Cell("code", "", {"nbgrader": {"grade": True, "grade_id": name}})

    cells = [Cell("markdown", "# Lab"), marked("a"), Cell("markdown", "## Sums"), marked("b")]
    cells += [marked("c"), Cell("markdown", "## 2. Memo (5 points)\n### Rubric"), marked("d")]
    assert titles(cells) == {"a": "a", "b": "Sums (b)", "c": "Sums (c)", "d": "Memo"}
