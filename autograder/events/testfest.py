"""The test fest: every student's tests run on every student's harness."""

from collections import Counter, defaultdict

from autograder.engine.pools import Pool
from autograder.errors import KitError
from autograder.model import Progress
from autograder.pages.render import page

from . import workers
from .entrants import Entrants

MOST_TESTS_SHOWN = 100


def testfest_page(entrants: Entrants, pool: Pool, progress: Progress) -> str:
    progress.begin(2 * len(entrants.names))
    tests, authors, absent = {}, defaultdict(list), {}
    collected = pool.map(workers.collect_tests, map(entrants.files, entrants.names))
    for name, (valid, problem) in zip(entrants.names, collected, strict=True):
        for description, test in dict(valid).items():
            tests[description] = test
            authors[description].append(name)
        if problem:
            absent[name] = f"tests: {problem}"
        progress.advance()
    if not tests:
        raise KitError("No submission has a valid test. Import some, and try again.")
    cases, faults = list(tests.values()), {}
    outcomes = pool.map(
        workers.run_tests, ((entrants.files(name), cases) for name in entrants.names)
    )
    for name, outcome in zip(entrants.names, outcomes, strict=True):
        if isinstance(outcome, str):
            absent[name] = "; ".join(filter(None, [absent.get(name), f"code: {outcome}"]))
        else:
            faults[name] = {number: entrants.shown(gave) for number, gave in outcome.items()}
        progress.advance()
    found = Counter(number for failed in faults.values() for number in failed)
    best = sorted(range(len(cases)), key=lambda number: -found[number])[:MOST_TESTS_SHOWN]
    pictures, descriptions = pool.map(workers.picture, [cases[n] for n in best]), list(tests)
    rows = [
        {
            "number": n,
            "text": entrants.shown(descriptions[n]),
            "authors": authors[descriptions[n]],
            "picture": entrants.drawn(svg),
        }
        for n, svg in zip(best, pictures, strict=True)
    ]
    columns = sorted(
        ((name, failed) for name, failed in faults.items() if failed),
        key=lambda column: (-len(column[1]), column[0]),
    )
    sound = [name for name, failed in faults.items() if not failed]
    return page(
        "testfest", name=entrants.assignment, rows=rows, columns=columns, found=found,
        tests=len(cases), sound=sound, absent=entrants.reasons(absent),
    )  # fmt: skip
