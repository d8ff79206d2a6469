"""After a release of versions: write what gets each zip to its student, and say how to use it."""

from pathlib import Path

from autograder.authoring.personal import HAND_OUT, OwnZip
from autograder.course.folder import Course
from autograder.course.people import People
from autograder.course.versions import folder_of_zips
from autograder.files import save
from autograder.lms.hand_out import mailing_list, moodle_bundle, moodle_participants

from .console import one_line, say, shown, warn


def hand_out(course: Course, name: str, copies: dict[str, OwnZip]) -> None:
    folder, people = folder_of_zips(course, name), People(course)
    participants = moodle_participants(course, name)
    say(f"Wrote {len(copies)} zip(s), one for each student, in {shown(folder)}.")

    def write(batch: str, students: list[str]) -> tuple[Path, Path | None]:
        listing, bundle = (folder / HAND_OUT / f"{batch}{end}" for end in (".csv", "-moodle.zip"))
        theirs = {student: (copies[student].code, copies[student].path) for student in students}
        save(listing, mailing_list(people, theirs))
        zips = {participants[s]: copies[s].path for s in students if s in participants}
        if zips:
            save(bundle, moodle_bundle(name, zips))
        return listing, bundle if zips else None

    def labels(students: list[str]) -> str:
        return one_line(", ".join(map(people.label, students)))

    due = list(copies)
    listing, bundle = write("everyone", due)
    newcomers = [student for student, copy in copies.items() if copy.is_first]
    changed = [student for student, copy in copies.items() if copy.is_changed]
    if newcomers and newcomers != due:
        say(f"New since the last release: {labels(newcomers)}.")
    if not changed:
        say("Nobody's zip has changed. If they have not been handed out yet:")
    elif changed != due:
        say(f"Only {len(changed)} of the zips are new or changed. To hand out just those:")
        due = changed
        listing, bundle = write("new", due)

    if bundle:
        say(
            "In the Moodle assignment, choose 'Upload multiple feedback files in a zip', and give "
            f"it {shown(bundle)}. Each student finds {name}.zip under Feedback. When their work is "
            "in, import it with a new worksheet as --roster: this one has no times, and after "
            "this upload Moodle would skip marks in it as stale."
        )
    else:
        say(f"Send each student their own zip, by a mail merge from {shown(listing)}.")
    if not participants:
        say(
            "Canvas, Brightspace and Blackboard have no bulk upload for this that we know of. "
            "Moodle has: give the assignment's grading worksheet as --roster. "
            f"With a token for Canvas, run: autograder push {name} --hand-out"
        )
    elif absent := [student for student in due if student not in participants]:
        warn(
            f"Moodle's worksheet lacks {labels(absent)}, so Moodle will give them nothing. "
            "Release again with a new worksheet as --roster, or send them their zips."
        )
    if not bundle and (unknown := [s for s in due if "email" not in people.everyone[s].ids]):
        warn(f"{len(unknown)} of them have no email address. Give a --roster with an Email column.")
