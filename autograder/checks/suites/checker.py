"""One student's run through an assignment's questions."""

from autograder.checks.calls.protocol import Report
from autograder.checks.fixture.link import Link
from autograder.checks.report.html import question_html, summary_html
from autograder.checks.report.text import question_text, summary_text
from autograder.checks.results import CheckResult, CheckStatus, QuestionResult

from .suite import Suite


class Checker:
    def __init__(self, suite: Suite, link: Link) -> None:
        self.suite, self.link, self.assignment = suite, link, suite.assignment
        self.results: dict[str, QuestionResult] = {}

    def run(self, name: str) -> QuestionResult:
        self.results[name] = self.suite.run(name, self.link, self.results)
        return self.results[name]

    def check(self, name: str) -> Report:
        result = self.run(name)
        html, text = question_html(result, self.assignment), question_text(result, self.assignment)
        return Report({"text/html": html, "text/plain": text}, result.score, result.complete)

    def forfeit(self, name: str) -> None:
        """The question's own cell failed before it came to the checks."""
        question = self.assignment.questions[name]
        check = CheckResult(name, "Its test cell runs without an error.", False, CheckStatus.FAILED)
        self.results[name] = QuestionResult(name, question.title, question.points, [check])

    def summary(self) -> Report:
        """The results so far, after running any question that has none."""
        results = [self.results.get(name) or self.run(name) for name in self.assignment.questions]
        html, text = summary_html(results, self.assignment), summary_text(results)
        score, complete = sum(r.score for r in results), all(r.complete for r in results)
        return Report({"text/html": html, "text/plain": text}, score, complete)
