"""A suite gives the verdict that plain pytest would, with the answer imported as a module.

Only the selected pairs are run, so one case is quick: `-k "sharing_grid and fork"`.
"""

from functools import cache

import pytest

from .oracle.pairs import written_pairs
from .oracle.programs import generated_pairs
from .oracle.ways import HELD_BACK, WAYS

pytestmark = [pytest.mark.xdist_group("oracle"), pytest.mark.filterwarnings("ignore::UserWarning")]

PAIRS = {pair.name: pair for pair in written_pairs() + generated_pairs()}


def slow(*ways):
    return [pytest.param(way, marks=pytest.mark.slow) for way in ways]


@pytest.fixture(scope="module")
def verdicts(request, tmp_path_factory):
    """Each way judges all of the selected pairs at once, when it is first asked."""
    tests = [item for item in request.session.items if item.path == request.path]
    selected = {test.callspec.params.get("name") for test in tests} - {None}
    pairs = [pair for pair in PAIRS.values() if pair.name in selected or not selected]

    @cache
    def outcome(way):
        try:
            return WAYS[way](pairs, tmp_path_factory.mktemp(way))
        except Exception as error:  # kept, or all would be run again for each pair
            return error

    def verdicts(way):
        if isinstance(error := outcome(way), Exception):
            pytest.fail(f"The pairs did not run: {error!r}", pytrace=False)
        return outcome(way)

    return verdicts


@pytest.mark.parametrize("name", PAIRS)
def test_plain_pytest_agrees_with_the_label(verdicts, name):
    plain = verdicts("plain")[name]
    assert bool(plain.failed) == (PAIRS[name].label == "wrong"), str(plain)


@pytest.mark.parametrize("name", PAIRS)
@pytest.mark.parametrize(
    "way", ["local", "fork", *slow("kernel", "notebook", "terminal", "browser", "nbgrader")]
)
def test_same_verdict(verdicts, way, name):
    if way == "browser" and name not in verdicts(way):
        pytest.skip("it needs numpy or a thread")
    pair, plain, ours = PAIRS[name], verdicts("plain")[name], verdicts(way)[name]
    wanted = (0, plain.passed) if pair.label == "pretends" else (plain.passed, plain.failed)
    if (ours.passed, ours.failed) != wanted:
        parts = f"Ours: {ours}", f"Plain pytest: {plain}", pair.suite, pair.answer
        pytest.fail("\n\n".join(parts), pytrace=False)


@pytest.mark.parametrize("way", ["fork", *slow("kernel")])
def test_no_mark_is_held_back(verdicts, way):
    assert not [reason for reason, verdict in verdicts(way).items() if verdict is HELD_BACK]
