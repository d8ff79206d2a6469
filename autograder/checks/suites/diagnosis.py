"""Why a question's checks failed. A cause is named only if no simpler one fits.

From the simplest: the question is untouched; something that the check needs is not there; an
earlier question is at fault; an error or a slip in the student's code; a seeded bug; a hint.
"""

from collections.abc import Callable
from itertools import takewhile

from autograder.checks.assignment.settings import Assignment, Question
from autograder.checks.calls.protocol import Absence, Findings
from autograder.checks.report.release_notes import ReleaseNotes
from autograder.checks.results import CheckResult, CheckStatus

from .facts import PRINT_FOR_RETURN, Evidence


def asked_for(assignment: Assignment, notes: ReleaseNotes) -> dict[str, Question]:
    """The question in which each thing is written, with the helpers that no check names."""
    helpers = {
        name: question
        for question in assignment.questions.values()
        for name in notes.helpers.get(question.name, [])
    }
    return helpers | assignment.provided()


class Diagnosis:
    """`failures_of` gives the checks of another question that do not pass."""

    def __init__(
        self,
        assignment: Assignment,
        notes: ReleaseNotes,
        question: Question,
        findings: Findings,
        failures_of: Callable[[str], list[CheckResult]],
    ) -> None:
        self._notes, self._question, self._failures_of = notes, question, failures_of
        self._owners, self._absent = asked_for(assignment, notes), findings.absent
        self._functions = {function.name: function for function in findings.functions}
        self._earlier = list(takewhile(lambda q: q is not question, assignment.questions.values()))
        self._own = self._names_of(question)

    def explain(self, failed: list[Evidence], checks: list[CheckResult]) -> None:
        """`checks` are all of the question's."""
        absences = [self._absent.get(name) for name in self._own]
        if absences and all(why and why.untouched for why in absences):
            for each in failed:
                self._tell_untouched(each)
            return
        bugs = [bug for bug in self._notes.bugs_like(checks) if self._could_be_in(bug[0])]
        unexplained = [each for each in failed if not self._explain(each, bugs)]
        visible = [each for each in failed if not each.result.hidden]
        if not visible or any(each not in unexplained for each in visible):
            return
        if len(bugs) == 1 and bugs[0][0] == self._question.name:
            for each in visible:
                each.result.looks_like = bugs[0][1]
        elif len(visible) <= max(1, sum(not check.hidden for check in checks) / 2):
            # A hint is about what its check adds to those before it, so they must all have passed.
            for each in visible:
                if _function_of(each) == _function_of(visible[0]) and not each.failure:
                    each.result.hint = each.hint

    def may_have_swallowed_an_error(self, each: Evidence) -> bool:
        if each.failure and (each.failure.hung or each.failure.is_unwritten):
            return False
        names = self._reached_from(each.called)
        return any(
            self._functions[name].catches_errors for name in names if name in self._functions
        )

    def _could_be_in(self, question: str) -> bool:
        """An earlier question's bug would have failed that question's own checks."""
        is_earlier = any(each.name == question for each in self._earlier)
        return not is_earlier or bool(self._failures_of(question))

    def _tell_untouched(self, each: Evidence) -> None:
        wanted = each.failure.wanted if each.failure else ""
        why = self._absent[wanted if wanted in self._own else self._own[0]]
        _tell(each.result, CheckStatus.NOT_ATTEMPTED, why)

    def _explain(self, each: Evidence, bugs: list[list[str]]) -> bool:
        """Give one check its cause, and say whether there is one."""
        result = each.result
        if self._lacks_something(each) or self._lies_earlier(each, bugs):
            return True
        inside = each.failure.inside if each.failure else []
        suspect = self._faulty(inside if result.lines else self._reached_from(each.called))
        result.advice = (
            result.advice
            or self._on_a_swallowed_error(each)
            or self._on_a_helper(each)
            or self._on_none(each)
            or self._slip(each, suspect)
        )
        if suspect:
            also = f"This uses “{suspect.title}”, which is not right yet."
            result.advice = f"{result.advice} {also} The fault may be there, or here.".strip()
        return bool(result.advice)

    def _lacks_something(self, each: Evidence) -> bool:
        """Whether what it needed is not there to be called. If so, say why."""
        result, failure = each.result, each.failure
        if each.swallowed and each.swallowed.wanted in self._absent:
            failure = each.swallowed
        if not (failure and failure.wanted):
            return False
        owner, why = self._owners.get(failure.wanted), self._absent.get(failure.wanted)
        if not (owner and why):
            if not failure.is_unwritten or failure.advice:
                return False
            why = Absence(True, f"{failure.missing} is not written yet.", [], "")
            owner = self._question  # a stub of the student's own
        if owner is self._question:
            _tell(result, CheckStatus.NOT_ATTEMPTED if why.untouched else CheckStatus.FAILED, why)
        elif owner in self._earlier:
            needs = f"This needs {failure.missing}, from “{owner.title}”."
            if why.untouched:
                why = why._replace(message=f"{needs} {why.message}")
            else:
                why = why._replace(advice=f"{why.advice} {needs}".strip())
            _tell(result, CheckStatus.BLOCKED, why)
        else:
            result.advice = f"{failure.missing} is not written until “{owner.title}”."
        return True

    def _lies_earlier(self, each: Evidence, bugs: list[list[str]]) -> bool:
        """Whether an earlier question's own checks stop on the same line, or it acts as its bug.

        An error inside earlier code proves nothing by itself: it may have been called wrongly.
        """
        result, culprit = each.result, None
        if each.failure and result.lines:
            own = set(map(_bare, self._own))
            since = takewhile(lambda name: name not in own, reversed(each.failure.inside))
            suspect = self._faulty(list(since))
            checks = self._failures_of(suspect.name) if suspect else []
            if any(check.lines[-1:] == result.lines[-1:] for check in checks):
                culprit = suspect
        blamed = {question for question, _ in bugs}
        if not culprit and len(blamed) == 1 and not result.hidden:
            failing = (q for q in self._earlier if q.name in blamed and self._failures_of(q.name))
            culprit = next(failing, None)
        if culprit:
            result.status = CheckStatus.BLOCKED
            advice = f"{result.advice} The fault lies in “{culprit.title}”. Fix that first."
            result.advice = advice.strip()
        return bool(culprit)

    def _names_of(self, question: Question) -> list[str]:
        return [*question.provides, *self._notes.helpers.get(question.name, [])]

    def _owns(self, question: Question, names: list[str]) -> bool:
        return any(_bare(name) in names for name in self._names_of(question))

    def _faulty(self, names: list[str]) -> Question | None:
        """The first earlier question that has one of these functions, and fails its own checks.

        One that is untouched has no code to be at fault, only what was given.
        """
        for question in self._earlier:
            written = [name for name in self._names_of(question) if name not in self._absent]
            if any(_bare(name) in names for name in written) and self._failures_of(question.name):
                return question
        return None

    def _reached_from(self, called: list[str]) -> list[str]:
        names = list(dict.fromkeys(reversed(called)))
        if any(name[:1].isupper() for name in names):  # a class was called
            names.append("__init__")
        for name in names:  # which grows as we go
            mentioned = self._functions[name].mentions if name in self._functions else []
            names += [it for it in mentioned if it in self._functions and it not in names]
        return names

    @staticmethod
    def _on_a_swallowed_error(each: Evidence) -> str:
        error = each.swallowed
        if not (error and error.lines):
            return ""
        hidden = f"Your own `except` hid an error: {error.message} ({error.lines[-1]})."
        return f"{hidden} {error.advice}".strip()

    def _on_a_helper(self, each: Evidence) -> str:
        """One that the model answer would call, and that does nothing or is never called."""
        if each.result.lines:
            return ""
        mentioned = {
            name for f in self._functions.values() for name in f.mentions if name != f.name
        }
        needed = {name for called in each.called for name in self._notes.needs.get(called, [])}
        for name in self._own:
            if _bare(name) not in needed or _bare(name) in each.called:
                continue
            why, is_called = self._absent.get(name), _bare(name) in mentioned
            if why and is_called and _bare(name) in self._reached_from(each.called):
                return " ".join(filter(None, [why.message, why.advice]))
            if not why and not is_called:
                return f"You have written {_bare(name)}, but nothing in your code calls it."
        return ""

    def _on_none(self, each: Evidence) -> str:
        name = each.gave_none
        if not name:
            return ""
        result, function = each.result, self._functions.get(name)
        if not result.expected:  # the check's own error would only confuse
            result.message = f"{name} gave None."
        if not function:
            return ""
        if not function.may_forget_to_return:
            return function.returns_of_none
        if not function.gives_a_value:
            result.message = f"{name} gave None."
        if function.prints:
            return PRINT_FOR_RETURN
        if function.gives_a_value:
            return f"{name} came to its end without reaching a return."
        return "It came to its end without a return. Did you forget return?"

    def _slip(self, each: Evidence, suspect: Question | None) -> str:
        """Not in an earlier question's code, unless that question has to be put right anyway."""
        if each.failure and each.failure.hung:
            return ""
        passed = [question for question in self._earlier if question is not suspect]
        for name in self._reached_from(each.called):
            if name in self._functions and not any(self._owns(q, [name]) for q in passed):
                for slip in self._functions[name].slips:
                    return slip
        return ""


def _tell(result: CheckResult, status: CheckStatus, why: Absence) -> None:
    result.status, result.message = status, why.message
    result.lines, result.advice = why.lines, why.advice


def _bare(name: str) -> str:
    return name.rpartition(".")[2]


def _function_of(each: Evidence) -> str:
    return each.result.id.partition("[")[0]
