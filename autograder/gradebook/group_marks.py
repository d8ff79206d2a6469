"""Members have a mark each, for one piece of work. Where they drift apart, none is final."""

from collections.abc import Iterator

from autograder.course.folder import Course
from autograder.course.groups import groups_of, members_of, work_in
from autograder.files import digest
from autograder.marks import Mark, Status, figure


def as_groups(course: Course, name: str, marks: list[Mark]) -> list[Mark]:
    by_student = {mark.student: mark for mark in marks}
    for group, members in members_of(groups_of(course, name)).items():
        if members[0] not in by_student:  # the marks are of another group's member
            continue
        theirs = [by_student[member] for member in members]
        works = {digest(work_in(course.folder("submitted", name, member))) for member in members}
        differences = list(_differences(theirs))
        for mark in theirs:
            if len(works) > 1:
                why = [f"to give {group} one submission: autograder groups {name}"]
                mark = mark._replace(
                    status=Status.UNSHARED,
                    score=None,
                    score_so_far=None,
                    late_penalty=None,
                    notes=why,
                    notebooks={},
                )
            elif differences and mark.status.is_final:
                how = f"to give all one member's marks: autograder groups {name} --marks-of STUDENT"
                why = [*differences, how, *mark.notes]
                mark = mark._replace(status=Status.DRIFTED, score=None, notes=why)
            by_student[mark.student] = mark._replace(notes=[*mark.notes, f"group: {group}"])
    return list(by_student.values())


def _differences(marks: list[Mark]) -> Iterator[str]:
    marks = [mark for mark in marks if mark.status.has_marks]
    for question in dict.fromkeys(question for mark in marks for question in mark.questions):
        scores = {
            m.student: figure(s) for m in marks if (s := m.questions.get(question)) is not None
        }
        if len(set(scores.values())) > 1:
            yield f"{question}: {', '.join(f'{who} has {score}' for who, score in scores.items())}"
