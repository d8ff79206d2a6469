"""What a desk shows, as plain data for desk.js."""

from autograder.files import Json
from autograder.marks import figure

from .desk import HELD, Desk
from .questions import Markable
from .rubric import signed

_STALE = (
    "This answer, its tests or its points changed after it was marked. Change the mark, or keep it."
)


def view_of(desk: Desk) -> Json:
    held, others = desk.marking.held_back(), desk.seats.others()
    menu = [(q.name, q.title + _left(desk, q)) for q in desk.questions.values()]
    here = [
        marker for marker, place in others.items() if desk.key and place == desk.place(desk.key)
    ]
    common = {
        "desk": f"{desk.master.name}: {desk.marker}",
        "marker": desk.marker,
        "others": list(others),
        "menu": [*menu, (HELD, f"Held back ({len(held)})")],
        "question": desk.question.name if desk.question else HELD,
        "turn": desk.turn,
        "open": bool(desk.students),
        "who": _who(desk),
        "names": desk.names,
        "whole": desk.whole,
    }
    own = _question(desk, desk.question) if desk.question else _held(desk, len(held))
    notices = [
        desk.news,
        *(f"{name} has this open too." for name in here),
        _STALE * own.get("stale", 0),
    ]
    return common | own | {"notices": list(filter(None, notices))}


def _left(desk: Desk, question: Markable) -> str:
    return f" ({desk.waiting(question)} to mark)" if question.by_hand else ""


def _who(desk: Desk) -> str:
    count = len(desk.students)
    many = f"{count} identical answers, marked together" * (count > 1)
    many += ". This is one of their notebooks, and the others may differ" * (
        count > 1 and desk.whole
    )
    return ": ".join(filter(None, [many, ", ".join(desk.students) * desk.names]))


def _question(desk: Desk, question: Markable) -> Json:
    piles, rubric = desk.piles(), desk.marking.rubric(question)
    total = sum(len(pile.students) for pile in piles)
    done = sum(len(pile.students) for pile in piles if not pile.standing.is_waiting)
    finished = f"To put the marks in feedback, run: autograder grade {desk.master.name}"
    view: Json = {
        "done": done,
        "total": total,
        "progress": f"{done} of {total} marked",
        "empty": f"All are marked. {finished}" if done == total else "Others have the rest open.",
        "items": [
            item._asdict() | {"shown": signed(item.points), "on": item.number in desk.given.items}
            for item in rubric
        ],
        "can_comment": bool(question.commented),
        "comment": desk.given.comment,
        "other": "" if desk.given.other is None else f"{desk.given.other + 0:g}",
    }
    if not desk.students:
        return view
    mark, twin = desk.standing().mark, desk.twin(piles)
    asides = [f"the tests gave {figure(mark.automatic)}"] * (not question.by_hand)
    asides += [f"with {figure(mark.extra)} of extra credit"] * bool(mark.extra)
    asides += [desk.marking.last_change(question, desk.students[0])] * (mark.manual is not None)
    stale = mark.flagged and mark.score is not None
    return view | {
        "score": f"{figure(mark.score)} / {figure(mark.points)}",
        "aside": "; ".join(filter(None, asides)) or "not marked yet" * (mark.score is None),
        "stale": stale,
        "twin": twin and figure(twin.standing.mark.score),
    }


def _held(desk: Desk, count: int) -> Json:
    marks = desk.held.marks if desk.held else {}
    return {
        "progress": f"{count} held back",
        "empty": "Others have the rest open." if count else "No mark is held back.",
        "reasons": desk.held.reasons if desk.held else [],
        "marks": [
            (q.name, q.title, f"{figure(mark.score)} / {figure(mark.points)}")
            for q in desk.questions.values()
            if q.notebook in marks and (mark := marks[q.notebook].cells[q.cell])
        ],
    }
