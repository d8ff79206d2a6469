"""Does every mutant of a model answer lose points? It fails on a survivor that is not listed.

python benchmarks/mutants.py [NAME ...]

mutants/NAME.toml lists the survivors, each with the reason why it breaks no stated rule.

A model answer has each rule in one place, so its mutants break a rule everywhere. The same file may
therefore list `lapses`: edits that break a rule only in `each` of some situations.
"""

import sys
import tomllib
import warnings
from collections import Counter
from copy import copy
from dataclasses import replace
from pathlib import Path

from autograder.authoring.mutants import in_the_language, mutants
from autograder.checks.suites.collecting import importing_from
from autograder.checks.suites.suite import Suite, local_link
from autograder.course.answers import Answers
from gamelib.guard import attempt

NOTEBOOKS = Path(__file__).parents[1] / "notebooks"
LISTS = Path(__file__).parent / "mutants"
NAMES = ["bounty", "tsuro-board", "tsuro-rules", "tsuro-referee"]
SECONDS = 0.25  # for a call, since many mutants never end


def earns_everything(suite, answers, question):
    """It stops at the first check that fails, and needs no report."""
    model, error, _ = attempt(answers.model)
    if error:
        return False
    link, questions = local_link(suite.assignment, model._names), list(suite.checks)
    for name in questions[questions.index(question) :]:
        with suite._running(link):
            for item in suite.checks[name]:
                with suite._trial(item, link) as (_, verdict):
                    if not verdict.passed:
                        return False
    return True


def listing(name):
    return tomllib.loads((LISTS / f"{name}.toml").read_text(encoding="utf-8"))


def variants(name, question, source):
    """Each wrong form of this question's answer, and the words for it."""
    for lapse in listing(name).get("lapses", []):
        if lapse["question"] == question:
            assert source.count(lapse["old"]) == 1, lapse["name"]
            for situation in lapse["each"]:
                variant = source.replace(lapse["old"], lapse["new"].replace("EACH", situation))
                compile(variant, lapse["name"], "exec")
                yield variant, f"{lapse['name']}, if {situation}"
    for variant, _, words, _ in mutants(source, in_the_language):
        yield variant, words


def trials(name):
    """Each mutant, and whether it survives."""
    answers = Answers(NOTEBOOKS / name)
    suite = Suite(replace(answers.assignment, seconds=SECONDS), hidden=True)
    with importing_from(answers.assignment):
        assert earns_everything(suite, answers, next(iter(suite.checks)))
        for question, (cell, source) in zip(suite.checks, answers.cells.items(), strict=True):
            for variant, words in variants(name, question, source):
                mutant = copy(answers)
                mutant.cells = answers.cells | {cell: variant}
                yield f"{question}: {words}", earns_everything(suite, mutant, question)


def listed_survivors(name):
    return Counter(words for group in listing(name)["survivors"] for words in group["mutants"])


def main():
    warnings.simplefilter("ignore", SyntaxWarning)
    faults = []
    for name in sys.argv[1:] or NAMES:
        results = list(trials(name))
        survivors = Counter(words for words, survives in results if survives)
        known = listed_survivors(name)
        print(f"{name}: {len(results)} mutants, of which {survivors.total()} survive", flush=True)
        faults += [f"Not listed, in {name}: {words}" for words in (survivors - known).elements()]
        faults += [f"Listed, but no survivor, in {name}: {words}" for words in known - survivors]
    sys.exit("\n".join(faults) or 0)


if __name__ == "__main__":
    main()
