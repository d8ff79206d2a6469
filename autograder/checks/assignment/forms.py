"""A form is a question whose answer is a choice, a number or a few words."""

import json
import math
import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from autograder.files import Files
from autograder.stored import stored

FILE, FORMAT = "autograder/forms.json", 1
ONE, MANY, NUMBER, TEXT = KINDS = "choose_one", "choose_many", "give_number", "give_text"

Answer = str | frozenset[str] | Fraction


@dataclass(frozen=True)
class Form:
    kind: str
    name: str  # of the variable that holds the answer
    choices: dict[str, Any] = field(default_factory=dict)  # by label
    tolerance: float = 0
    keys: tuple[Answer, ...] = field(default=(), repr=False)  # only a source notebook has any

    @property
    def example(self) -> str:
        """A line that is well formed. It owes nothing to the key."""
        labels = list(self.choices)
        values = {ONE: "".join(labels[:1]), MANY: labels[:2], NUMBER: 12.5, TEXT: "your words"}
        return f"{self.name} = {json.dumps(values[self.kind], ensure_ascii=False)}"

    @property
    def wanted(self) -> str:
        labels = ", ".join(self.choices)
        return {
            ONE: f"one of the choices {labels}",
            MANY: f"a list of one or more of the choices {labels}",
            NUMBER: "a number",
            TEXT: "text in quotes",
        }[self.kind]

    def understood(self, value: Any) -> Answer | None:
        """As plain data, so that no object has a say in what it equals. None if it is no answer."""
        if self.kind == NUMBER:
            return _number(value)
        if self.kind == TEXT:
            return _text(value) or None
        parts = re.findall(r"[^\s,]+", value) if type(value) is str else value
        if type(parts) not in (list, tuple, set, frozenset):
            return None
        chosen = frozenset(map(_text, parts))
        if self.kind == ONE and len(chosen) > 1:
            return None
        return chosen if chosen and chosen <= set(map(_text, self.choices)) else None

    def accepts(self, answer: Answer | None) -> bool:
        if not isinstance(answer, Fraction):
            return answer in self.keys
        allowed = _number(self.tolerance) or 0
        return any(isinstance(key, Fraction) and abs(answer - key) <= allowed for key in self.keys)


def _text(value: Any) -> str:
    """Without case or spaces, but for a space between numbers: 1 2 is not 12."""
    if type(value) not in (str, int):
        return ""
    words = " ".join(unicodedata.normalize("NFC", str(value).casefold()).split())
    return re.sub(r"(?<!\d) | (?![-+]?\.?\d)", "", words.replace("−", "-"))


def _number(value: Any) -> Fraction | None:
    """To the 15 digits that a float is sure of, so 0.1 + 0.2 is 0.3, and the limits are exact."""
    if type(value) is str and re.fullmatch(r"\s*[-+]?\d{1,300}\s*", value):
        value = int(value)
    if isinstance(value, Integral):
        return None if isinstance(value, bool) else Fraction(int(value))
    if isinstance(value, str | Real | Decimal):
        with suppress(ValueError, OverflowError):
            number = float(value)
            return Fraction(f"{number:.15g}") if math.isfinite(number) else None
    return None


def for_a_release(forms: dict[str, Form]) -> Files:
    """What a student's checks need to know of each question's form. It has no key."""
    public = {question: [it.kind, it.name, it.choices] for question, it in forms.items()}
    return {FILE: json.dumps({"format": FORMAT, "forms": public}).encode()} if forms else {}


def released_forms(folder: Path) -> dict[str, Form]:
    with stored(folder / FILE, FORMAT, "Unpack the zip again.") as content:
        return {question: Form(*parts) for question, parts in content.get("forms", {}).items()}
