from autograder.checks.report.text import summary_text, why_fractions
from autograder.checks.results import CheckResult, CheckStatus, QuestionResult


def result(passed, untested):
    checks = [CheckResult(str(n), "", False, CheckStatus.PASSED) for n in range(passed)]
    return QuestionResult("q", "Q", 10, checks, untested)


def test_points_that_are_not_whole_are_worked_out_for_the_student():
    assert why_fractions(result(2, untested=1)).endswith("10 × 2 ÷ 3 gives 6.67.")
    assert "shared among" in summary_text([result(2, untested=1), result(1, untested=0)])
    assert why_fractions(result(1, untested=1)) == ""
