"""One student's run through an assignment's questions."""

from .handle import Link
from .protocol import Verdict
from .report import question_html, summary_html
from .results import CheckResult, QuestionResult, Status
from .suite import Suite
from .text import question_text, summary_text


class Examiner:
    def __init__(self, suite: Suite, link: Link) -> None:
        self.suite, self.link, self.assignment = suite, link, suite.assignment
        self.results: dict[str, QuestionResult] = {}

    def run(self, name: str) -> QuestionResult:
        self.results[name] = self.suite.run(name, self.link, self.results)
        return self.results[name]

    def check(self, name: str) -> Verdict:
        result = self.run(name)
        html, text = question_html(result, self.assignment), question_text(result, self.assignment)
        return Verdict({"text/html": html, "text/plain": text}, result.score, result.complete)

    def forfeit(self, name: str) -> None:
        """The question's own cell failed before it came to the checks."""
        question = self.assignment.questions[name]
        check = CheckResult(name, "Its test cell runs without an error.", False, Status.FAILED)
        self.results[name] = QuestionResult(name, question.title, question.points, [check])

    def summary(self) -> Verdict:
        """The results so far, after running any question that has none."""
        results = [self.results.get(name) or self.run(name) for name in self.assignment.questions]
        html, text = summary_html(results, self.assignment), summary_text(results)
        score, complete = sum(r.score for r in results), all(r.complete for r in results)
        return Verdict({"text/html": html, "text/plain": text}, score, complete)
