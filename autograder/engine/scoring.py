"""The mark that a test cell's outputs give."""

import re
from fractions import Fraction

from autograder.cells import Output, is_failure
from autograder.runtime.outputs import is_decisive

# How numpy, decimal and fractions show a number. nbgrader cannot read these, and gives full marks.
_WRAPPED = re.compile(
    r"(?:np\.(?:u?int|float)\w*|array|tensor|Decimal)\('?([^',]+)'?(?:, \w+=.+)?\)"
)
_FRACTION = re.compile(r"Fraction\((-?\d{1,30}), ([1-9]\d{0,30})\)")
_TRUTHS = re.compile(r"(?:np\.|True|False|array|tensor|[\s_,.()\[\]])*|(?s:.*\bdtype: bool)")


def ends_on_false(outputs: list[Output]) -> bool:
    """Or on several truth values, of which one is. nbgrader gives either full marks."""
    first = next(filter(is_decisive, outputs), {})
    text = first.get("data", {}).get("text/plain", "")
    return "False" in text and bool(_TRUTHS.fullmatch(text))


def _number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None


def score_of(outputs: list[Output], points: float) -> tuple[float, float | None]:
    """nbgrader's rule: the first error, stderr or result decides, and with none, it passes.

    Also gives a result that is more than the cell's points, where nbgrader would give up.
    """
    first = next(filter(is_decisive, outputs), None)
    if first is None or is_failure(first):
        return (points if first is None else 0.0), None
    text = first["data"].get("text/plain", "")
    if (value := _number(text)) is not None and value > points:
        return 0.0, value if points else None
    if wrapped := _WRAPPED.fullmatch(text):
        value = _number(wrapped[1])
    elif fraction := _FRACTION.fullmatch(text):
        value = float(Fraction(*map(int, fraction.groups())))
    return value if value is not None and 0 <= value <= points else points, None
