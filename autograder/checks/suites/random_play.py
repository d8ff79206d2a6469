"""Play the same cases on the student's code and the model answer, and shrink one that differs."""

import ast
import pickle
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import islice, zip_longest
from random import Random
from typing import Any, NamedTuple

from autograder.checks.calls.protocol import Operation
from autograder.checks.compare.assert_same import Mismatch
from autograder.checks.fixture.student import Student, trial_of
from autograder.checks.fixture.trial import Halt
from autograder.checks.process.direct import END_OF_A_CASE, Direct, Play
from autograder.errors import KitError
from gamelib.guard import attempt

from .shrinking import shrink

MOST_DRAWS = 100_000
_LONGEST_READ = 5_000  # characters


class FailingCase(NamedTuple):
    """The case on which a play failed."""

    case: Any
    shown: bool  # even if its check is hidden


@lru_cache(maxsize=512)
def random_cases(count: int, draw: Callable[..., Any], *arguments: Any) -> list[Any]:
    """Cases from `draw(chance, *arguments)`, which may give None to draw again.

    Its name and the arguments are the seed, so the cases are always the same.
    """
    chance = Random(f"{draw.__name__} {arguments}")
    drawn = (draw(chance, *arguments) for _ in range(MOST_DRAWS))
    cases = list(islice((case for case in drawn if case is not None), count))
    if len(cases) < count:
        raise KitError(f"{draw.__name__} gave {len(cases)} cases in {MOST_DRAWS:,} draws.")
    return cases


def play_against(
    model: Direct,
    student: Student,
    play: Play,
    cases: Sequence[Any],
    valid: Callable[[Any], object] = lambda case: True,
) -> None:
    """`play(code, case)` yields what the text specifies. Both must yield the same, on every case.

    A smaller case is tried only if it is `valid`, and the model answer takes it.
    """
    trial, pickled = trial_of(student), pickle.dumps(list(cases))
    match, link = _Match(model, student, play, valid), trial.link
    key = trial.model and trial.model.check, pickled
    if link.plays_to_retell is not None:
        if key in link.plays_to_retell:
            match.show(link.plays_to_retell[key])
    elif trial.first_run and key in link.failed_plays:
        match.show(link.failed_plays[key])
    elif failure := match.first_failure(pickled):
        case, error = failure
        is_first = link.shared.setdefault(play_against, key) is key  # one a question is enough
        can_shrink = is_first and not isinstance(error, Halt)
        small = shrink(case, match.first_to_fail) if can_shrink else case
        if small is not case:
            link.failed_plays[key] = FailingCase(small, is_first)
            match.show(link.failed_plays[key])
            # It passed, so it had failed only by chance, or by what came before it.
        link.failed_plays[key] = FailingCase(case, is_first)
        trial.record.shows_its_case = is_first
        if small is not case:
            match.replay(case)
        raise error


@lru_cache(maxsize=512)
def _expected(model: Direct, play: Play, cases: bytes) -> list[str]:
    return [repr(list(play(model, case))) for case in pickle.loads(cases)]


@lru_cache(maxsize=8192)
def _outcome(
    model: Direct, play: Play, valid: Callable[[Any], object], case: bytes
) -> list[Any] | None:
    """Students who share a mistake try the same smaller cases."""
    copy = pickle.loads(case)
    seen: list[Any] | None = attempt(lambda: list(play(model, copy)) if valid(copy) else None).value
    return seen


def _plainly_differs(text: str, expected: list[Any]) -> bool:
    try:
        return len(text) < _LONGEST_READ and bool(ast.literal_eval(text) != expected)
    except Exception:  # it is not plain data
        return False


class _Match:
    def __init__(
        self, model: Direct, student: Student, play: Play, valid: Callable[[Any], object]
    ) -> None:
        self._model, self._student, self._play, self._valid = model, student, play, valid
        self._trial, self._has_hung = trial_of(student), False

    def _agreeing(self, cases: bytes, expected: list[Any], as_text: bool) -> tuple[int, Any]:
        """How many cases agree before one that may not, and what that gave, unless it stopped.

        It is quick, and records nothing.
        """
        trial, count = self._trial, 0
        try:
            seen = trial.ask(Operation.PLAY, "", self._play, cases, as_text)
            actual = seen.split(END_OF_A_CASE)[:-1] if as_text else seen
            for given, right in zip(actual, expected, strict=False):
                if not given == right:  # noqa: SIM201
                    return count, given
                count += 1
        except Halt:  # the limit is for one call, and that was many
            self._has_hung = True
            trial.go_on()
        except (SystemExit, Exception):
            pass  # the replay will show it, or meet the same fault
        return count, None

    def _agreeing_values(self, cases: list[Any], expected: list[Any]) -> int:
        """A case is fetched as values only if its text leaves a doubt. 1.0 is as good as 1."""
        count, text = self._agreeing(pickle.dumps(cases), list(map(repr, expected)), True)
        if text is None or _plainly_differs(text, expected[count]):
            return count
        for end in (count + 1, len(cases)):
            count += self._agreeing(pickle.dumps(cases[count:end]), expected[count:end], False)[0]
            if count < end:
                break
        return count

    def first_failure(self, cases: bytes) -> tuple[Any, BaseException] | None:
        expected = _expected(self._model, self._play, cases)
        agreeing, _ = self._agreeing(cases, expected, True)  # text is far quicker to bring back
        for case in pickle.loads(cases)[agreeing:] if agreeing < len(expected) else ():
            try:
                self.replay(case)
            except (Exception, Halt) as error:
                return case, error
        return None

    def show(self, found: FailingCase) -> None:
        self._trial.record.shows_its_case = found.shown
        self.replay(found.case)

    def replay(self, case: Any) -> None:
        """Call by call, on the record. Only this can fail a check."""
        self._trial.record.clear()
        theirs, ours = pickle.loads(pickle.dumps(case)), pickle.loads(pickle.dumps(case))
        model = Direct(self._model._names)  # with no picture left from another play
        pairs = zip_longest(self._play(self._student, theirs), self._play(model, ours))
        for actual, expected in pairs:
            if not actual == expected:  # noqa: SIM201  (a student's != may be anything)
                self._trial.record.show(None, model.picture())
                raise Mismatch(actual, expected)

    def first_to_fail(self, cases: list[Any]) -> int | None:
        """Of those that the model answer takes."""
        if self._has_hung:
            return None  # each try would take the whole limit
        outcomes = [_outcome(self._model, self._play, self._valid, pickle.dumps(c)) for c in cases]
        usable = [n for n, outcome in enumerate(outcomes) if outcome is not None]
        agreeing = self._agreeing_values([cases[n] for n in usable], [outcomes[n] for n in usable])
        return usable[agreeing] if agreeing < len(usable) and not self._has_hung else None
