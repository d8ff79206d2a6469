"""What the ranking discounts, though it may be copied: the model answers, and what many share."""

from collections import defaultdict
from statistics import median
from typing import NamedTuple

import numpy as np

from .fingerprints import LONG_ENOUGH, Part
from .overlap import overlaps, shares
from .works import Writing

NEARLY_THE_SAME = 0.7  # of their fingerprints
LIKE_THE_MODEL = 0.8  # of an answer's fingerprints
FEWEST_FROM_A_MODEL = 100  # tokens
FEWEST_IN_A_CROWD = 3  # and one in a hundred, since three of a thousand are alike by chance


class ModelMatch(NamedTuple):
    work: Writing
    model: Writing
    parts: list[Part]  # the long ones that follow it
    tokens: int


class QuestionSummary(NamedTuple):
    name: str
    answers: int
    usual_size: float
    crowd: list[Writing]  # the largest, of long answers

    @property
    def is_short(self) -> bool:
        return self.usual_size < LONG_ENOUGH

    @property
    def is_widely_shared(self) -> bool:
        return len(self.crowd) > self.answers / 4


def model_matches(works: list[Writing], models: list[Writing]) -> list[ModelMatch]:
    """With no discount for what is common, since a whole class may have found the model."""
    matches = (max((_match(w, m) for m in models), key=lambda it: it.tokens) for w in works)
    return sorted(
        (it for it in matches if it.tokens >= FEWEST_FROM_A_MODEL), key=lambda it: -it.tokens
    )


def _match(work: Writing, model: Writing) -> ModelMatch:
    parts = [
        part
        for part in work.parts
        if part.size >= LONG_ENOUGH
        and sum(it in model.prints for it in part.prints) >= LIKE_THE_MODEL * len(part.prints)
    ]
    tokens = sum(len(part.places_of(model.prints)) * part.worth for part in parts)
    return ModelMatch(work, model, parts, tokens)


def crowds(works: list[Writing]) -> list[list[Writing]]:
    """Sets of works that are nearly the same as their first member, largest first."""
    works = [work for work in works if work.size >= LONG_ENOUGH]
    near = shares(overlaps([work.prints for work in works])) >= NEARLY_THE_SAME
    found, fewest = [], max(FEWEST_IN_A_CROWD, len(works) / 100)
    while works and (sizes := near.sum(axis=1)).max() >= fewest:
        centre = int(sizes.argmax())
        members = np.flatnonzero(near[centre])
        found.append([works[centre], *(works[at] for at in members if at != centre)])
        near[members], near[:, members] = False, False
    return found


def question_summaries(works: list[Writing]) -> list[QuestionSummary]:
    answers = defaultdict(list)
    for work in works:
        for question in dict.fromkeys(part.question for part in work.parts if part.question):
            parts = [part for part in work.parts if part.question == question]
            answers[question].append(Writing(work.name, parts))
    return [
        QuestionSummary(name, len(each), median(w.size for w in each), next(iter(crowds(each)), []))
        for name, each in answers.items()
    ]
