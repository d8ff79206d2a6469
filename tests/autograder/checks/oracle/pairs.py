"""Pairs of a check and an answer, read from `cases/*.txt`.

What comes before a file's first case heads each of its suites. A case is:

    === its_name
    A suite, or only the body of one check, which is given the fixtures that it names.
    --- right
    The model answer.
    --- wrong
    Another answer.
    --- wrong: text of the model answer => what this answer has instead

An answer labelled `pretends` claims to equal everything: plain pytest passes it, and we do not.
"""

import ast
import re
from pathlib import Path
from textwrap import indent
from typing import NamedTuple

HERE = Path(__file__).parent
FIXTURES = "capsys", "capfd", "monkeypatch", "subtests", "tmp_path"


class Pair(NamedTuple):
    name: str
    label: str
    check: str
    answer: str
    model: str

    @property
    def suite(self):
        return f"import pytest\n{self.check}\n\npytestmark = pytest.mark.question({self.name!r})\n"

    @property
    def provides(self):
        names = []
        for node in ast.parse(self.model).body:
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
                names.append(node.name)
            if isinstance(node, ast.Assign):
                targets = (part for target in node.targets for part in ast.walk(target))
                names += [part.id for part in targets if isinstance(part, ast.Name)]
        return list(dict.fromkeys(names))


def as_suite(check):
    if re.search(r"\bdef test", check):
        return check
    fixtures = ["student", *(name for name in FIXTURES if re.search(rf"\b{name}\b", check))]
    return f"def test({', '.join(fixtures)}):\n{indent(check, '    ')}"


def _edited(model, edit):
    old, new = edit.split(" => ")
    assert model.count(old) == 1, f"{old!r} must stand just once in:\n{model}"
    return model.replace(old, new)


def _pairs_in(path):
    heading, *cases = re.split(r"(?m)^=== ", path.read_text(encoding="utf-8"))
    for case in cases:
        name, _, rest = case.partition("\n")
        check, *parts = re.split(r"(?m)^--- (right|wrong|pretends)(?:: (.*))?\n", rest)
        assert parts[0] == "right", f"{name} must begin with its model answer"
        suite, model = f"{heading.strip()}\n\n{as_suite(check)}", parts[2].strip() + "\n"
        answers = zip(parts[::3], parts[1::3], parts[2::3], strict=True)
        for number, (label, edit, source) in enumerate(answers, start=1):
            answer = _edited(model, edit) if edit else source.strip() + "\n"
            yield Pair(f"{path.stem}_{name}_{number}_{label}", label, suite, answer, model)


def written_pairs():
    return [pair for path in sorted(HERE.glob("cases/*.txt")) for pair in _pairs_in(path)]
