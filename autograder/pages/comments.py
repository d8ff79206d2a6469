"""A marker's comment: the rubric's items, which the desk writes as its lines, and free text."""

import re
from typing import NamedTuple

_ITEM = re.compile(r"(?m)^- \(([+−]\d+(?:\.\d+)?)\) (.+?)\r?$\n?")


class Remarks(NamedTuple):
    lines: list[tuple[str, str]]  # each item's signed points, and its words
    text: str

    @staticmethod
    def of(comment: str) -> "Remarks":
        return Remarks(_ITEM.findall(comment), _ITEM.sub("", comment).strip())
