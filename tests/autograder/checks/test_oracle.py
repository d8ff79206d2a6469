"""A suite gives the verdict that plain pytest would, with the answer imported as a module.

Only the selected pairs are run, so one case is quick: `-k "sharing_grid and fork"`.
"""

from functools import cache

import pytest

from .oracle.pairs import written_pairs
from .oracle.programs import generated_pairs
from .oracle.ways import WAYS

PAIRS = {pair.name: pair for pair in written_pairs() + generated_pairs()}
SLOW = "kernel", "notebook", "terminal", "nbgrader"


@pytest.fixture(scope="module")
def verdict(request, tmp_path_factory):
    """Each way judges all of the selected pairs at once, when it is first asked."""
    tests = [item for item in request.session.items if item.path == request.path]
    selected = {test.callspec.params["name"] for test in tests}
    pairs = [pair for pair in PAIRS.values() if pair.name in selected]

    @cache
    def verdicts(way):
        try:
            return WAYS[way](pairs, tmp_path_factory.mktemp(way))
        except Exception as error:  # kept, or the whole batch would run again for each pair
            return error

    def verdict(way, name):
        if isinstance(error := verdicts(way), Exception):
            pytest.fail(f"The batch did not run: {error!r}", pytrace=False)
        return verdicts(way)[name]

    return verdict


@pytest.mark.parametrize("name", PAIRS)
def test_plain_pytest_agrees_with_the_label(verdict, name):
    plain = verdict("plain", name)
    assert bool(plain.failed) == (PAIRS[name].label == "wrong"), str(plain)


@pytest.mark.parametrize("name", PAIRS)
@pytest.mark.parametrize(
    "way", ["local", "fork", *(pytest.param(way, marks=pytest.mark.slow) for way in SLOW)]
)
def test_same_verdict(verdict, way, name):
    pair, plain, ours = PAIRS[name], verdict("plain", name), verdict(way, name)
    wanted = (0, plain.passed) if pair.label == "pretends" else (plain.passed, plain.failed)
    if (ours.passed, ours.failed) != wanted:
        parts = f"Ours: {ours}", f"Plain pytest: {plain}", pair.suite, pair.answer
        pytest.fail("\n\n".join(parts), pytrace=False)
