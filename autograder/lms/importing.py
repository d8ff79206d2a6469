"""Carry out an import's plan. `cli/lms.py` shares groups' work between the two steps."""

from contextlib import suppress
from datetime import UTC, datetime

from autograder.course.clock_times import Reading, note_readings
from autograder.course.holds import LATE, UNREAD, UNTIMED, Hold, set_holds
from autograder.course.imports import Imports
from autograder.errors import KitError
from autograder.files import save_if_changed
from autograder.gradebook.members import note_marks
from autograder.sheets.enrolment import enrol
from autograder.sheets.reading import Sheet, read_sheet

from .attempts import Recency, store
from .import_plan import Delivery, ImportPlan
from .moodle_status import NEWER, follow_worksheet
from .strays import remember_strays
from .systems import SYSTEMS


def store_work(plan: ImportPlan) -> None:
    course, name, imports = plan.course, plan.name, plan.imports
    counting = [delivery for delivery in plan.deliveries if delivery.recency.counts]
    changed = [d.source for d in plan.deliveries if d.recency is not Recency.UNCHANGED]
    note_marks(course, name, changed)
    _hold_doubtful_times(plan, counting)  # first, so that no work is ever there without its hold
    before = dict(imports.records)
    for delivery in plan.deliveries:
        store(delivery.folder, delivery.source, delivery.attempts, delivery.recency, imports)
    imports.save()
    caught_up = [d.source for d in counting if imports.records[d.source] != before.get(d.source)]
    set_holds(course, name, NEWER, {}, among=caught_up)
    clocks = {
        delivery.source: Reading(delivery.latest.clock, delivery.latest.time)
        for delivery in counting
        if delivery.latest.clock and delivery.latest.time
    }
    note_readings(course, name, clocks, plan.zone)
    if plan.sheet:
        remember_sheet(plan.imports, plan.roster.sheet)
    enrol(course, name, plan.people.values(), plan.roster.is_whole)


def note_what_is_lacking(plan: ImportPlan) -> list[str]:
    """Once everyone has their work: what Moodle says we lack, and the files that are nobody's."""
    course, name = plan.course, plan.name
    imported = [d.source for d in plan.deliveries if d.recency.counts] if plan.sheet else None
    notes = follow_worksheet(course, name, plan.roster, plan.zone, imported)
    unplaced, people = [file for file, _ in plan.unplaced], list(plan.people.values())
    renewed = [delivery.source for delivery in plan.deliveries if delivery.is_new_work]
    remember_strays(course, name, plan.download, plan.readings, unplaced, people, renewed)
    return notes


def _hold_doubtful_times(plan: ImportPlan, counting: list[Delivery]) -> None:
    """Work that is imported again keeps its doubts, unless a new sheet answers them."""
    now = str(datetime.now(UTC).replace(tzinfo=None))
    holds: dict[str, dict[str, Hold]] = {UNREAD: {}, LATE: {}, UNTIMED: {}}
    for delivery in counting:
        latest = delivery.latest
        reason, digest = latest.doubt_reason, latest.record.digest
        if latest.doubt == UNTIMED and delivery.is_new_work:
            holds[UNTIMED][delivery.source] = Hold(reason, digest, imported=now)
        elif latest.doubt in (UNREAD, LATE) and (delivery.is_new_work or plan.sheet):
            holds[latest.doubt][delivery.source] = Hold(reason, digest)
    answered = [d.source for d in counting if d.is_new_work or d.latest.is_on_time]
    for kind, theirs in holds.items():
        set_holds(plan.course, plan.name, kind, theirs, among=answered)


def remember_sheet(imports: Imports, sheet: Sheet) -> None:
    """`export` fills a grade sheet, so a sheet that takes no marks must not replace one."""
    kept = imports.sheet
    if _takes_marks(sheet) or not (kept.exists() and _takes_marks(read_sheet(kept))):
        save_if_changed(kept, sheet.path.read_bytes())


def _takes_marks(sheet: Sheet) -> bool:
    for system in SYSTEMS.values():
        with suppress(KitError):
            if system.columns(sheet):
                return True
    return False
