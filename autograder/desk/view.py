"""What a desk shows, as plain data for desk.js."""

from autograder.course.versions import without_names
from autograder.files import Json
from autograder.gradebook.questions import Markable
from autograder.gradebook.rubric import signed
from autograder.marks import CellMark, Mark, figure

from .desk import HELD, Desk

_ONE_STUDENT = "(one student)"
_STALE = (
    "This answer, its tests or its points changed after it was marked. Change the mark, or keep it."
)


def view_of(desk: Desk) -> Json:
    held, others = desk.marking.held_back(), desk.seats.others()
    menu = [(q.name, q.title + _left(desk, q)) for q in desk.questions.values()]
    menu.append((HELD, f"Held back ({len(held)})"))
    place = desk.question.name if desk.question else HELD
    if place == HELD and desk.students and desk.students[0] not in held:
        place = _ONE_STUDENT
        menu.append((place, "One student"))
    here = [marker for marker, seat in others.items() if desk.key and seat == desk.place(desk.key)]
    common = {
        "desk": f"{desk.master.name}: {desk.marker}",
        "marker": desk.marker,
        "others": list(others),
        "menu": menu,
        "question": place,
        "turn": desk.turn,
        "open": bool(desk.students),
        "who": _who(desk),
        "names": desk.names,
        "whole": desk.whole,
        "overall": _overall(desk),
    }
    own = _question(desk, desk.question) if desk.question else _held(desk, len(held))
    notices = [desk.news, *(f"{name} has this open too." for name in here)]
    if own.get("stale"):
        notices.append(_STALE)
    notices.append(_feedback_notice(desk))
    return common | own | {"notices": [notice for notice in notices if notice]}


def _left(desk: Desk, question: Markable) -> str:
    return f" ({desk.waiting(question)} to mark)" if question.by_hand else ""


def _who(desk: Desk) -> str:
    names = ", ".join(map(desk.people.label, desk.students)) if _is_named(desk) else ""
    if len(desk.students) < 2:
        return names
    many = f"{len(desk.students)} identical answers, marked together"
    if desk.whole:
        many += ". This is one of their notebooks, and the others may differ"
    return f"{many}: {names}" if names else many


def _is_named(desk: Desk) -> bool:
    return desk.names or desk.students[:1] == [desk.asked_for]


def _overall(desk: Desk) -> Json | None:
    """One student's mark for the assignment. Identical answers may have different ones."""
    if not desk.students or not {*desk.students[1:]} <= {*desk.marking.partners(desk.students[0])}:
        return None
    mark = desk.marking.mark_of(desk.students[0])
    score = f"{figure(mark.score_so_far)} / {figure(mark.max_score)}"
    if mark.score is not None:
        headline = f"Final mark: {score}"
    elif mark.status.has_marks:
        headline = f"Not final ({mark.status}): {score} so far"
    else:
        headline = f"No mark: {mark.status}"
    return {"headline": headline, "parts": _parts(mark, _is_named(desk))}


def _parts(mark: Mark, named: bool) -> list[str]:
    """Words that people wrote may say whose it is."""
    parts = [] if mark.status.has_marks or not named else list(mark.notes)
    if mark.late:
        penalty = signed(-mark.late_penalty) if mark.late_penalty else "no penalty"
        parts.append(f"{mark.late.in_words()}: {penalty}")
    if mark.adjustment:
        reason = f" ({mark.adjustment.reason})" if named else ""
        parts.append(f"Adjusted{reason}: {signed(mark.adjustment.points)}")
    return parts


def _feedback_notice(desk: Desk) -> str:
    pending = desk.marking.feedback
    if not (pending.problem and pending.students):
        return ""
    return f"Feedback for {len(pending.students)} student(s) is not updated yet. {pending.problem}"


def _question(desk: Desk, question: Markable) -> Json:
    piles, rubric = desk.piles(), desk.marking.rubric(question)
    total = sum(len(pile.students) for pile in piles)
    done = sum(len(pile.students) for pile in piles if not pile.standing.is_waiting)
    view: Json = {
        "done": done,
        "total": total,
        "progress": f"{done} of {total} marked",
        "empty": "All are marked." if done == total else "Others have the rest open.",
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
    is_held = mark.flagged or desk.marking.is_stale(question, desk.students[0])
    return view | {
        "score": f"{figure(mark.score)} / {figure(mark.points)}",
        "aside": _aside(desk, question, mark),
        "stale": is_held and mark.score is not None,
        "twin": twin and figure(twin.standing.mark.score),
    }


def _aside(desk: Desk, question: Markable, mark: CellMark) -> str:
    parts = []
    if not question.by_hand:
        parts.append(f"the tests gave {figure(mark.automatic)}")
    if mark.extra:
        parts.append(f"with {figure(mark.extra)} of extra credit")
    if mark.manual is not None:
        parts.append(desk.marking.last_change(question, desk.students[0]))
    if not parts and mark.score is None:
        return "not marked yet"
    return "; ".join(part for part in parts if part)


def _held(desk: Desk, count: int) -> Json:
    cells = desk.held.cells if desk.held else {}
    reasons = desk.held.reasons if desk.held else []
    return {
        "progress": f"{count} held back",
        "empty": "Others have the rest open." if count else "No mark is held back.",
        "reasons": reasons if desk.names else list(map(without_names, reasons)),
        "marks": [
            (q.name, q.title, f"{figure(mark.score)} / {figure(mark.points)}")
            for q in desk.questions.values()
            if (mark := cells.get((q.notebook, q.cell)))
        ],
    }
