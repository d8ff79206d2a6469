"""Play the same cases on the student's code and the model answer, and shrink one that differs."""

import pickle
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import islice, zip_longest
from random import Random
from typing import Any

from autograder.checks.calls.protocol import Operation
from autograder.checks.fixture.student import Student, trial_of
from autograder.checks.fixture.trial import Halt
from autograder.checks.process.direct import Direct, Form, Play
from autograder.errors import KitError
from gamelib.guard import attempt

MOST_TRIES, AT_ONCE = 400, 12  # smaller cases, in shrinking one failure
MOST_DRAWS = 100_000


class Differs(AssertionError):
    def __init__(self, actual: Any, expected: Any) -> None:
        super().__init__()
        self.compared = "==", actual, expected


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
    trial = trial_of(student)
    match, found = _Match(model, student, play, valid), trial.link.shared
    key = play, pickle.dumps(list(cases))
    place = trial.model and trial.model[1], key[1]
    if (earlier := trial.link.plays_to_retell) is not None:
        if place in earlier:
            case, trial.shows_its_case = earlier[place]
            match.replay(case)
        return
    if key not in found:  # a failed check is run a second time, for its pictures
        if not (failure := match.first_failure(key[1])):
            return
        case, error = failure
        first = found.setdefault(play_against, key) is key  # one small case a question is enough
        found[key] = match.shrink(case) if first and not isinstance(error, Halt) else case
        found[key, "shown"] = first
        trial.shows_its_case = first
        trial.link.failed_plays[place] = found[key], first
        if found[key] is not case:
            match.replay(found[key])
            found[key] = case  # the smaller one failed only by chance, or by what came before it
            trial.link.failed_plays[place] = case, first
            match.replay(case)
        raise error
    trial.shows_its_case = found[key, "shown"]
    match.replay(found[key])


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


class _Match:
    def __init__(
        self, model: Direct, student: Student, play: Play, valid: Callable[[Any], object]
    ) -> None:
        self._model, self._student, self._play, self._valid = model, student, play, valid
        self._trial, self._has_hung = trial_of(student), False

    def _agreeing(self, cases: bytes, expected: list[Any], form: Form = list) -> int:
        """How many cases agree, before one that may not. It is quick, and records nothing."""
        trial, count = self._trial, 0
        try:
            actual = trial.ask(Operation.PLAY, "", self._play, cases, form is repr)
            while count < min(len(actual), len(expected)) and actual[count] == expected[count]:
                count += 1
        except Halt:  # the limit is for one call, and that was many
            self._has_hung = True
            trial.go_on()
        except (SystemExit, Exception):
            pass  # the replay will show it, or meet the same fault
        return count

    def _agreeing_values(self, cases: list[Any], expected: list[Any]) -> int:
        """Only a case whose text differs is fetched as values, since 1.0 is as good as 1."""
        count = self._agreeing(pickle.dumps(cases), list(map(repr, expected)), repr)
        if count < len(cases) and self._agreeing(pickle.dumps([cases[count]]), expected[count:]):
            return (
                count + 1 + self._agreeing(pickle.dumps(cases[count + 1 :]), expected[count + 1 :])
            )
        return count

    def first_failure(self, cases: bytes) -> tuple[Any, BaseException] | None:
        expected = _expected(self._model, self._play, cases)
        agreeing = self._agreeing(cases, expected, repr)  # text is far quicker to bring back
        for case in pickle.loads(cases)[agreeing:] if agreeing < len(expected) else ():
            try:
                self.replay(case)
            except (Exception, Halt) as error:
                return case, error
        return None

    def replay(self, case: Any) -> None:
        """Call by call, on the record. Only this can fail a check."""
        self._trial.record.clear()
        theirs, ours = pickle.loads(pickle.dumps(case)), pickle.loads(pickle.dumps(case))
        model = Direct(self._model._names)  # with no picture left from another play
        pairs = zip_longest(self._play(self._student, theirs), self._play(model, ours))
        for actual, expected in pairs:
            if not actual == expected:  # noqa: SIM201  (a student's != may be anything)
                self._trial.record.show(None, model.picture())
                raise Differs(actual, expected)

    def shrink(self, case: Any) -> Any:
        tries, position, improved = 0, 0, False
        while tries < MOST_TRIES:
            batch = list(islice(_smaller(case), position, position + AT_ONCE))
            if not batch and not improved:
                break
            if not batch:  # one change may have made an earlier one possible
                position, improved = 0, False
                continue
            outcomes = [
                _outcome(self._model, self._play, self._valid, pickle.dumps(c)) for c in batch
            ]
            usable = [n for n, outcome in enumerate(outcomes) if outcome is not None]
            expected = [outcomes[n] or [] for n in usable]
            agreeing = self._agreeing_values([batch[n] for n in usable], expected)
            tries += len(batch)
            if self._has_hung:
                break  # each try would take the whole limit
            if agreeing < len(usable):
                case, position, improved = (
                    batch[usable[agreeing]],
                    position + usable[agreeing],
                    True,
                )
            else:
                position += len(batch)
        return case


def _smaller(case: Any) -> Iterator[Any]:
    """Lists lose items, and whole numbers go towards 0. A tuple keeps its length."""
    if type(case) is int:
        yield from dict.fromkeys(n for n in (0, case // 2, case - 1) if abs(n) < abs(case))
    elif isinstance(case, list | tuple):
        if isinstance(case, list):
            yield from (case[: len(case) // 2], case[len(case) // 2 :]) if len(case) > 3 else ()
            yield from (case[:n] + case[n + 1 :] for n in range(len(case)))
        for n, item in enumerate(case):
            for less in _smaller(item):
                yield getattr(case, "_make", type(case))([*case[:n], less, *case[n + 1 :]])
