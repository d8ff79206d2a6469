"""What plain pytest checks in place of a student: here, the model answer. This file is optional."""

from pathlib import Path

from autograder.course.answers import Answers

globals().update(Answers(Path(__file__).parents[1]).load({}))
