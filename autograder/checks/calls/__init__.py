"""How calls, values and side effects cross between a check and the student's code."""
