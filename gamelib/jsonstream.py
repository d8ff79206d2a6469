"""Read JSON values that follow one another, with or without white space between them."""

import json
import re
from typing import Any

MOST_BYTES = 50_000_000
MOST_NESTING = 20

_NOT_SPACE = re.compile(r"\S")
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]|\\.)*+"?|[][{}]', re.DOTALL)


class BadStream(ValueError):
    """The input is not a stream of JSON values within the limits."""


def read_values(data: bytes | str) -> list[tuple[str, Any]]:
    """Each value, with the words that say where it starts."""
    if len(data) > MOST_BYTES:
        raise BadStream(f"input: longer than the limit of {MOST_BYTES:,} bytes")
    text = (data if isinstance(data, str) else _decode(data)).removeprefix("\ufeff")
    _refuse_deep_nesting(text)
    decoder = json.JSONDecoder(object_pairs_hook=_object)
    values: list[tuple[str, Any]] = []
    start, end, line = 0, 0, 1
    while following := _NOT_SPACE.search(text, end):
        line += text.count("\n", start, following.start())
        start = following.start()
        place = f"value {len(values) + 1} (line {line})"
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            cause = "it ends too soon" if error.pos >= len(text.rstrip()) else error.msg
            raise BadStream(f"{_where(text, error.pos)}: not JSON: {cause}") from None
        except BadStream as error:
            raise BadStream(f"{place}: {error}") from None
        except ValueError:
            raise BadStream(f"{place}: a number has too many digits") from None
        values.append((place, value))
    return values


def _object(pairs: list[tuple[str, Any]]) -> dict[str, object]:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise BadStream("an object has the same key twice")
    return members


def _decode(data: bytes) -> str:
    encoding = json.detect_encoding(data)
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        raise BadStream(f"byte {error.start + 1}: not {encoding} text; save it as UTF-8") from None


def _where(text: str, position: int) -> str:
    line, column = text.count("\n", 0, position) + 1, position - text.rfind("\n", 0, position)
    return f"line {line}, column {column}"


def _refuse_deep_nesting(text: str) -> None:
    depth = 0
    for token in _STRING_OR_BRACKET.finditer(text):
        if token[0] in ("[", "{"):
            depth += 1
        elif token[0] in ("]", "}"):
            depth -= 1
        if depth > MOST_NESTING:
            where = _where(text, token.start())
            raise BadStream(f"{where}: nested deeper than the limit of {MOST_NESTING}")
