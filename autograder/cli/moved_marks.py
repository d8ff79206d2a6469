"""Say which final marks a command has moved, when that was not its purpose."""

from typing import TYPE_CHECKING

from autograder.marks import Mark

from .console import some, warn

if TYPE_CHECKING:
    from autograder.gradebook.moved_marks import MovedMarks


def tell_of(moved: "MovedMarks") -> None:
    def score(mark: Mark) -> str:
        return f"no mark ({mark.status})" if mark.score is None else f"{mark.score:g}"

    for name, pairs in moved.since().items():
        changes = [f"{new.who} from {score(old)} to {score(new)}" for old, new in pairs]
        warn(f"This changed marks in {name}, so export it again: {some(changes)}.")
