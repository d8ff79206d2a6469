"""Know a check in every version, though its title and its cases hold parameters."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from difflib import SequenceMatcher

from autograder.checks.results import CheckResult, Checks

_WORD = re.compile(r"-?\d+(?:\.\d+)?|\w+|\W")


class SameChecks:
    def __init__(self, everyones: Iterable[Checks]) -> None:
        self._titles: dict[tuple[str, str], str] = {}
        for checks in everyones:
            for question, results in checks.items():
                for name, check in _named(results):
                    so_far = self._titles.get((question, name), check.title)
                    self._titles[question, name] = _in_common(so_far, check.title)

    def of(self, checks: Checks) -> Checks:
        """One student's, with the ids and titles that the whole class has."""
        return {
            question: [
                replace(check, id=name, title=self._titles[question, name])
                for name, check in _named(results)
            ]
            for question, results in checks.items()
        }


def _named(results: list[CheckResult]) -> Iterator[tuple[str, CheckResult]]:
    """A case goes by its place among those of its function."""
    cases = Counter[str]()
    for check in results:
        function = check.id.partition("[")[0]
        cases[function] += 1
        yield f"{function}[{cases[function]}]", check


def _in_common(first: str, second: str) -> str:
    if first == second:
        return first
    words = _WORD.findall(first)
    pieces = SequenceMatcher(None, words, _WORD.findall(second), autojunk=False).get_opcodes()
    common = "".join("".join(words[a:b]) if how == "equal" else "…" for how, a, b, *_ in pieces)
    return re.sub("…(?:[ ,]*…)+", "…", common)
