"""What an instructor is told of an import."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

from autograder.course.deadlines import deadlines_of
from autograder.course.holds import LATE, UNREAD
from autograder.course.late import has_late_policy
from autograder.course.time_zone import to_local, zone_name

from .attempts import Recency
from .import_plan import Delivery, ImportPlan
from .systems import SYSTEMS


class Match(NamedTuple):
    student: str
    name: str
    files: int
    time: str
    remarks: str


@dataclass
class ImportReport:
    system: str
    matched: list[Match]
    missing: list[str]
    notes: list[str]
    unread: list[str]  # on each time that could not be read
    undecided: list[str]  # whose work may or may not be the later


def describe(plan: ImportPlan) -> ImportReport:
    system = SYSTEMS.get(plan.system)
    return ImportReport(
        system=f"a download from {system.title}" if system else "a plain folder",
        matched=[_match(delivery, plan.zone) for delivery in plan.deliveries],
        missing=_missing(plan),
        notes=[*_on_people(plan), *_on_times(plan), *_on_attempts(plan)],
        unread=[
            f"The mark of {_who(delivery)} is held back: {delivery.latest.doubt_reason}."
            for delivery in plan.deliveries
            if delivery.latest.doubt == UNREAD
        ],
        undecided=[d.group or d.source for d in plan.deliveries if d.recency is Recency.SEEN],
    )


def _who(delivery: Delivery) -> str:
    return delivery.group or delivery.people[0].label


def _match(delivery: Delivery, zone: str | None) -> Match:
    latest, remarks = delivery.latest, [delivery.recency.value]
    if len(delivery.attempts) > 1:
        remarks.append(f"latest of {len(delivery.attempts)} attempts")
    if latest.record.late_flag:
        remarks.append("marked late")
    if latest.doubt == UNREAD:
        remarks.append("TIME NOT READ")
    if not latest.has_notebook:
        remarks.append("NO NOTEBOOK")
    names = ", ".join(person.name or latest.record.name for person in delivery.people)
    files = len(latest.files.keys() - {"timestamp.txt"})
    time = f"{to_local(latest.stamped, zone):%Y-%m-%d %H:%M:%S %Z}" if latest.stamped else ""
    return Match(delivery.group or delivery.source, names, files, time, "; ".join(remarks))


def _missing(plan: ImportPlan) -> list[str]:
    """Those with no work, in this download or from before."""
    present = {*plan.imports.records, *plan.course.students(plan.name)}
    present |= {delivery.source for delivery in plan.deliveries}
    with_work = {d.group or plan.groups.get(d.source) for d in plan.deliveries}
    present |= {student for student, group in plan.groups.items() if group in with_work}
    return [person.label for student, person in plan.people.items() if student not in present]


def _on_people(plan: ImportPlan) -> Iterator[str]:
    if plan.has_test_student:
        yield "The work of Canvas's Test Student was left out."
    if plan.roster.skipped:
        yield f"Roster rows with no id were skipped: {plan.roster.skipped}."
    alone = [_who(delivery) for delivery in plan.deliveries if not delivery.is_shared]
    if plan.groups and alone:
        yield (
            f"In no group, so their work is theirs alone: {', '.join(alone)}. If the groups' "
            f"sheet has other ids for them, correct it. Then: autograder groups {plan.name} SHEET"
        )


def _on_times(plan: ImportPlan) -> Iterator[str]:
    clocks = [delivery.latest.clock for delivery in plan.deliveries]
    if not plan.zone and any(clock and not clock.tzinfo for clock in clocks):
        yield f"Times were read in {zone_name(None)}. For another: autograder timezone ZONE"
    untimed = [d for d in plan.deliveries if d.is_new_work and d.latest.doubt not in ("", UNREAD)]
    if not untimed or not has_late_policy(plan.course):
        return
    deadlines = deadlines_of(plan.course, plan.name, [delivery.source for delivery in untimed])
    now, held = datetime.now(UTC).replace(tzinfo=None), defaultdict(list)
    for delivery in untimed:
        if delivery.latest.doubt == LATE or deadlines.get(delivery.source, now) < now:
            held[delivery.latest.doubt_reason].append(_who(delivery))
    for reason, whose in held.items():
        yield f"The work of {', '.join(whose)} is held back: {reason}."


def _on_attempts(plan: ImportPlan) -> Iterator[str]:
    if unseen := [d.source for d in plan.deliveries if d.recency is Recency.UNSEEN]:
        yield (
            "With no times to compare, this download was taken as the later for: "
            f"{', '.join(unseen)}. If it is not, import the later one with --force."
        )
    for delivery in plan.deliveries:
        with_notebooks = [attempt for attempt in delivery.attempts if attempt.has_notebook]
        if with_notebooks and not delivery.latest.has_notebook:
            kept = plan.imports.earlier(delivery.source, with_notebooks[-1].record.digest)
            yield (
                f"The latest attempt of {delivery.source} has no notebook. To grade the one "
                f"before, copy it into their submitted folder from {kept}"
            )
