"""LaTeX as MathML, which browsers draw with no script and no network."""

import re
from functools import lru_cache
from html import escape, unescape
from xml.etree.ElementTree import Element, tostring

from gamelib.svg import tag

MOST_LETTERS = 5_000

_MACRO = re.compile(r"\\(?:(?:re)?new(?:command|environment)|def|Declare)")  # it can grow unbounded
_ENVIRONMENT = re.compile(r"\\(begin|end)\{(\w+)\*?\}")
# Those that the library would run together on one line, or number where Jupyter does not.
_DRAWN_AS = dict.fromkeys(["align", "aligned", "eqnarray"], "align*")
_DRAWN_AS |= dict.fromkeys(["gather", "gathered", "multline"], "matrix")
_PARTS = dict.fromkeys(["mfrac", "mroot", "msub", "msup"], 2) | {"msubsup": 3}


@lru_cache(maxsize=1024)
def maths(latex: str, block: bool) -> str:
    """The formula as MathML, or as its source where it cannot be drawn faithfully."""
    formula = _converted(latex, block)
    if formula is None or any(map(_is_misread, formula.iter())):
        return tag("code", escape(_as_typed(latex, block)))
    for part in formula.iter():
        part.text = unescape(part.text or "")  # the library writes its symbols as entities
        if part.tag == "mi" and len(part.text) > 1:  # or sin x would run together
            part.tag, part.attrib = "mo", part.attrib | {"lspace": "0.1em", "rspace": "0.1em"}
    return tostring(formula, encoding="unicode", short_empty_elements=False)


def _as_typed(latex: str, block: bool) -> str:
    if latex.startswith(r"\begin"):
        return latex
    return f"$${latex}$$" if block else f"${latex}$"


def _converted(latex: str, block: bool) -> Element | None:
    from latex2mathml.converter import convert_to_element  # it reads a large table

    if len(latex) > MOST_LETTERS or _MACRO.search(latex):
        return None
    latex = _ENVIRONMENT.sub(
        lambda m: rf"\{m[1]}{{{_DRAWN_AS[m[2]]}}}" if m[2] in _DRAWN_AS else m[0], latex
    )
    try:
        return convert_to_element(latex, display="block" if block else "inline")
    except Exception:  # its errors share no class
        return None


def _is_misread(part: Element) -> bool:
    """The library passes on a command that it does not know, and one that lacks an argument."""
    unknown = part.tag == "mi" and re.fullmatch(r"\\.+|&", part.text or "")
    return bool(unknown) or len(part) != _PARTS.get(part.tag, len(part))
