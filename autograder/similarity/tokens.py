"""Code and prose as tokens, without what a copier changes most easily."""

import re
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from pygments import token as kinds
from pygments.lexer import Lexer

LONGEST_KEPT_STRING = 3  # a longer one is a message, and easily reworded
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # Thai, Japanese and Chinese, by the letter
_LAYOUT = " \t\r\n\\()"  # a formatter adds and removes round brackets too


class Token(NamedTuple):
    form: str  # what is compared
    start: int
    end: int


def prose_tokens(text: str) -> list[Token]:
    word = rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+"
    words = re.finditer(
        rf"\(data:[^)]*\)|### \w+ SOLUTION|({word})", text
    )  # no pictures or markers
    return [Token(word[1].casefold(), *word.span()) for word in words if word[1]]


def without_values(tokens: list[Token], words: Collection[str]) -> list[Token]:
    """Every number and string is one token, as are these words. A version can change any."""
    return [
        token._replace(form="0") if token.form[0] in '"0123456789' or token.form in words else token
        for token in tokens
    ]


def own_names(code: str) -> set[str]:
    """The functions and attributes that some code makes, and so could rename."""
    return {a or b for a, b in re.findall(r"\bdef\s+(\w+)|\.(\w+)\s*=(?!=)", code)}


def code_tokens(text: str, lexer: Lexer, renamable: Collection[str] = ()) -> list[Token]:
    """Every name is the same token, but for built-in functions and other people's attributes."""
    tokens: list[Token] = []
    for start, end, kind in _lexed(text, lexer):
        form = text[start:end]
        if kind == "string":
            inner = form.lstrip("fFrRbB").strip("\"'")
            form = f'"{inner}"' if len(inner) <= LONGEST_KEPT_STRING else '"…"'
        elif kind != "other":
            attribute = tokens and tokens[-1].form == "."
            called = kind == "builtin" and text[end : end + 1] == "("
            form = form if (attribute or called) and form not in renamable else "name"
        tokens.append(Token(form, start, end))
    return tokens


def _lexed(text: str, lexer: Lexer) -> Iterator[tuple[int, int, str]]:
    """Pygments gives a string in pieces, which are joined here."""
    opened, in_field = None, False
    lexed: Iterator[tuple[int, Any, str]] = lexer.get_tokens_unprocessed(text + "\n")
    for start, kind, piece in lexed:
        if kind is kinds.String.Interpol and piece in "{}":
            in_field = piece == "{"
        in_field = in_field and "\n" not in piece
        if in_field or (kind in kinds.String and kind is not kinds.String.Doc):
            opened = start if opened is None else opened
            continue
        if opened is not None:
            yield opened, start, "string"
            opened = None
        if piece.strip(_LAYOUT) and kind not in kinds.Comment and kind is not kinds.String.Doc:
            name = "builtin" if kind is kinds.Name.Builtin else "name"
            yield start, start + len(piece), name if kind in kinds.Name else "other"
