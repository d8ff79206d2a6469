"""Everything that is found in one assignment."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from autograder.course.folder import Course
from autograder.course.master import load_master
from autograder.errors import KitError
from autograder.model import Progress

from .fingerprints import LONG_ENOUGH
from .mistakes import wrong_answers
from .pairs import SMALL_CLASS, Pair, Ranking
from .widespread import ModelMatch, QuestionSummary, crowds, model_matches, question_summaries
from .works import WorkReader, Writing

MOST_ORDINARY_PAIRS = 5


@dataclass
class Likenesses:
    name: str
    works: list[Writing]
    models: list[Writing]
    ranking: Ranking
    pairs: list[Pair]
    like_a_model: list[ModelMatch]
    crowds: list[list[Writing]]
    questions: list[QuestionSummary]
    left_out: list[tuple[str, str]]  # whose, and why
    notes: list[str]

    @property
    def too_short(self) -> list[Writing]:
        return [work for work in self.works if work.size < LONG_ENOUGH]

    @property
    def cautions(self) -> list[str]:
        """What the list of pairs cannot show."""
        said, size = [], len(self.works)
        if self.ranking.is_small:
            said.append(
                f"Fewer than {SMALL_CLASS} submissions have enough of their own to compare. That "
                "is too few to tell what is usual, so what a pair shares may be the obvious answer."
            )
        if self.like_a_model:
            said.append(
                f"Long answers follow a model answer in {len(self.like_a_model)} of {size} "
                "submissions. That is not counted between students."
            )
        said += [
            f"{len(crowd)} of {size} submissions are nearly the same throughout. What many share "
            "counts for little in a pair, so look at them together."
            for crowd in self.crowds
        ]
        if wide := [q for q in self.questions if q.is_widely_shared]:
            counts = ", ".join(f"{q.name} ({len(q.crowd)} of {q.answers})" for q in wide)
            said.append(
                f"Many gave nearly the same long answer to {counts}. It counts for little or "
                "nothing in a pair. It may be the natural answer, or one that was passed round."
            )
        return said


def compare(
    course: Course, name: str, past: Sequence[Path] = (), progress: Progress | None = None
) -> Likenesses:
    master = load_master(course, name)
    if not course.students(name):
        raise KitError(f"Nobody has handed in {name}. Run: autograder import {name} DOWNLOAD")
    reader = WorkReader(course, master)
    earlier = [
        w for folder in {f.resolve(): f for f in past}.values() for w in reader.past_year(folder)
    ]
    works, models = reader.this_class(progress or Progress()), reader.model_answers()
    if not works:
        reasons = "\n".join(f"{whose}: {why}" for whose, why in reader.left_out)
        raise KitError(f"No submission of {name} could be read.\n{reasons}")
    wrong, note = wrong_answers(course, master, works)
    ranking, matches = Ranking(works, earlier, models, wrong), model_matches(works, models)
    return Likenesses(
        name, works, models, ranking, ranking.pairs(MOST_ORDINARY_PAIRS), matches, crowds(works),
        question_summaries(works), reader.left_out, [*reader.notes, *filter(None, [note])],
    )  # fmt: skip
