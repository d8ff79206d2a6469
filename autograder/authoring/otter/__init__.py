"""Convert an otter-grader master notebook to an assignment of ours."""
