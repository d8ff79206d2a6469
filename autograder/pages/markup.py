"""People's Markdown and HTML, made safe. A student's keeps no class or style of ours."""

import re
from collections.abc import Callable, Sequence
from functools import cache, lru_cache, partial
from html import escape
from typing import Any

import nh3
from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

from .maths import maths

# Any other tag that a student types, as in List<int>, is text.
_STUDENTS_TAG = re.compile(r"(?i)</?(img|br|sub|sup)[\s/>]")
_MATHML = """math menclose mfrac mi mn mo mover mpadded mphantom mroot mrow mspace msqrt mstyle msub
    msubsup msup mtable mtd mtext mtr munder munderover"""
_MATHML_ATTRIBUTES = """accent columnalign display displaystyle fence form largeop linethickness
    lspace mathvariant maxsize minsize movablelimits notation rspace scriptlevel stretchy width"""


def _attribute(element: str, name: str, value: str) -> str | None:
    if name == "href" and not re.match(r"(?i)https?:|mailto:|#", value):
        return None  # a page travels without the files beside it
    return value.replace("<", "%3C").replace(">", "%3E")  # so that `pictures` can find each tag


@cache
def _cleaner(trusted: bool) -> Callable[[str], str]:
    attributes = {name: set(_MATHML_ATTRIBUTES.split()) for name in _MATHML.split()}
    attributes |= nh3.ALLOWED_ATTRIBUTES
    if trusted:
        attributes |= {"*": {"style", "id", "align"}, "font": {"color"}}
    return partial(
        nh3.clean,
        tags=(nh3.ALLOWED_TAGS | attributes.keys() | {"tfoot"}) - {"*", "map", "area"},
        clean_content_tags={"script", "style", "svg", "iframe", "title"},
        attributes=attributes,
        attribute_filter=_attribute,
        url_schemes={"http", "https", "mailto", "data", "attachment"},
    )


def sanitised(html: str) -> str:
    return _cleaner(False)(html)


def _maths_rule(renderer: Any, tokens: Sequence[Token], at: int, *_: Any) -> str:
    return maths(tokens[at].content.strip(), tokens[at].type != "math_inline")


def _tag_rule(renderer: Any, tokens: Sequence[Token], at: int, *_: Any) -> str:
    typed = tokens[at].content
    return typed if _STUDENTS_TAG.match(typed) else escape(typed)


def _alignment_rule(renderer: Any, tokens: Sequence[Token], at: int, *rest: Any) -> str:
    if style := tokens[at].attrs.pop("style", ""):
        tokens[at].attrs["align"] = str(style).removeprefix("text-align:")
    return str(renderer.renderToken(tokens, at, *rest))


@cache
def _parser(trusted: bool, breaks: bool) -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"breaks": breaks}).enable(["table", "strikethrough"])
    parser.use(dollarmath_plugin, allow_labels=False, allow_digits=False, double_inline=True)
    parser.use(amsmath_plugin)
    for kind in ("math_inline", "math_inline_double", "math_block", "amsmath"):
        parser.add_render_rule(kind, _maths_rule)
    for kind in ("th_open", "td_open"):
        parser.add_render_rule(kind, _alignment_rule)
    if not trusted:
        parser.disable("html_block").add_render_rule("html_inline", _tag_rule)
    return parser


@lru_cache(maxsize=256)
def markdown(source: str, trusted: bool = False, breaks: bool = False) -> str:
    """With `breaks`, each new line is kept. Its pictures are still to be put in."""
    return _cleaner(trusted)(_parser(trusted, breaks).render(source))
