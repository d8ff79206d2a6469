"""The rest of the demo's simulated term: some marking, and a scheme for the totals."""

from autograder.course.folder import CONFIG, Course
from autograder.desk.desk import Desk
from autograder.gradebook.rubric import Given

MARKER = "simulated marker"
_SCHEME = """
# The simulated course's totals.
c.Term.categories = {
    "Labs": {"weight": 60, "assignments": ["bounty", "tsuro-board", "tsuro-rules"], "drop": 1},
    "Project": {"weight": 40, "assignments": ["tsuro-referee"]},
}
c.Term.excused = {"simulated-06": ["bounty"]}
"""
_SHOWN_BY = {
    "player's interface": "**Player interface**",
    "referee's interface": "**Order of calls**",
    "Distrust": "**Distrust**",
    "The inside": "**Inside the player**",
    "Clear writing": "",
}


def set_scheme(course: Course) -> None:
    if _SCHEME not in (path := course.root / CONFIG).read_text(encoding="utf-8"):
        with path.open("a", encoding="utf-8") as file:
            file.write(_SCHEME)


def mark_memos(course: Course, name: str, left: int = 2) -> None:
    """Give each item whose section is there, and leave a few memos for the visitor."""
    desk = Desk(course, name, MARKER)
    try:
        question = desk.question = desk.questions["memo"]
        rubric = desk.marking.rubric(question)
        for pile in [pile for pile in desk.piles() if pile.standing.is_waiting][left:]:
            memo = desk.index.work(pile.students[0], name).answer(question).cells[0].source
            met = [words for words, heading in _SHOWN_BY.items() if heading in memo]
            items = frozenset(i.number for i in rubric if any(words in i.words for words in met))
            with desk.marking.alone():
                desk.marking.give(question, pile.students, Given(items, comment="Simulated mark."))
    finally:
        desk.close()
