"""One marker's sitting: which answer is open, and what each action does to it."""

import time
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import dataclass

from filelock import FileLock

from autograder.course.folder import Course
from autograder.course.master import load_master
from autograder.course.people import People
from autograder.course.versions import for_everyone
from autograder.errors import KitError
from autograder.files import digest
from autograder.gradebook.questions import Markable, questions_of
from autograder.gradebook.rubric import Given, Item, number, with_item

from .answers import Index
from .marking import Entered, Held, Marking
from .seats import Seats, seats_folder

HELD = "(held back)"  # in place of a question's name
MOST_COMMENT = 20_000  # letters


@dataclass
class Pile:
    """Identical answers, which have had identical marks so far."""

    key: str
    students: list[str]
    standing: Entered


class Desk:
    def __init__(self, course: Course, name: str, marker: str) -> None:
        folder = seats_folder(course.root, name)
        self._course, self.people = course, People(course)
        self.master, self.marker = load_master(course, name), marker
        self.seats, self._choosing = Seats(folder, marker), FileLock(folder / "lock")
        self._open = ExitStack()
        gradebook = self._open.enter_context(course.gradebook())
        self.marking = Marking(course, gradebook, self.master, marker)
        self.questions = {it.name: it for it in questions_of(for_everyone(self.master))}
        self.index = Index(course, self.master, list(self.questions.values()))
        self.question: Markable | None = None  # with none, it shows all of a student's marks
        self.students: list[str] = []  # whose work is open
        self.held: Held | None = None
        self.key, self.given, self.points = "", Given(), 0.0  # as the marker last saw them
        self.turn = 0  # an action counts only for the turn that the marker saw
        self.news = ""
        self.names = self.whole = False
        self.asked_for = ""  # a student, who is named whether or not the others are
        self._trail: list[tuple[Markable | None, list[str]]] = []

    def close(self) -> None:
        self.marking.feedback.write_all()
        self._open.close()

    def begin(self) -> None:
        """Go back to the answer that was open, since its marking may be unfinished."""
        if student := self.seats.take_request():
            return self.go_student(student)
        name, _, key = self.seats.last().partition("\n")
        if name in self.questions:
            self.question = self.questions[name]
            if piles := [pile for pile in self.piles() if pile.key == key]:
                return self._show(self.question, piles[0].students)
        waiting = (name for name, question in self.questions.items() if self.waiting(question))
        first = HELD if self.marking.held_back() else next(iter(self.questions), HELD)
        self.go_question(next(waiting, first))

    def piles(self) -> list[Pile]:
        """In an order that says nothing of whose they are. A held mark is a pile of its own."""
        assert self.question
        standings, piles = self.marking.standings(self.question), defaultdict(list)
        for student, key in self.index.keys(self.question, sorted(standings)).items():
            piles[key, standings[student].mark[:5], standings[student].written].append(student)
        found = (Pile(key, who, standings[who[0]]) for (key, _, _), who in piles.items())
        return sorted(found, key=lambda pile: pile.key)

    def waiting(self, question: Markable) -> int:
        standings = self.marking.standings(question).items()
        return len(self.index.keys(question, [s for s, it in standings if it.is_waiting]))

    def place(self, key: str) -> str:
        return f"{self.question.name if self.question else HELD}\n{key}"

    def go_question(self, name: str) -> None:
        self.marking.read_holds()
        if name in self.questions and self.students[:1] == [self.asked_for]:
            return self.go_alone(name)  # or a regrade would fall on somebody else's answer
        self._show(self.questions.get(name), [])
        self.go_next()
        if not self.students and self.question and not self.question.by_hand:
            self.go_step()

    def go_next(self) -> None:
        """To the next that waits, and that nobody else has open."""
        with self._choosing:
            taken = set(self.seats.others().values())
            free = (
                who for key, who, waits in self._onward() if waits and self.place(key) not in taken
            )
            self._show(self.question, next(free, []))

    def go_step(self) -> None:
        """To the next, marked or not."""
        self._show(self.question, next((who for _, who, _ in self._onward()), []))

    def go_back(self) -> None:
        if self._trail:
            self.students = []
            self._show(*self._trail.pop())

    def go_alone(self, name: str) -> None:
        """From a student's marks to one question, which is their group's too."""
        partners = self.marking.partners(self.students[0]) if self.students else []
        self._show(self.questions[name], self.students[:1] + partners)

    def go_student(self, name_or_id: str) -> None:
        self.people = People(self._course)
        self.asked_for = self.marking.mark_of(self.people.find(name_or_id)).student
        self._show(None, [self.asked_for])

    def go_marks(self) -> None:
        """From one question to all of that student's."""
        self._show(None, self.students[:1])

    def go_names(self) -> None:
        self.names, self.people = not self.names, People(self._course)

    def go_whole(self) -> None:
        self.whole = not self.whole

    def go_nowhere(self) -> None:
        """A desk that is open says so now and then, and learns what others have done."""
        self.seats.sit(self.place(self.key))
        if student := self.seats.take_request():
            self.go_student(student)
        elif self.students:
            self._has_changed()

    def act(self, action: str, turn: int, *words: str) -> None:
        """Change a mark or the rubric, unless what the marker sees is out of date."""
        with self.marking.alone():
            if self.students and self._has_changed():
                raise KitError("Not saved. Look at it as it now stands.")
            if turn != self.turn:
                raise KitError("Not saved, since the answer or its mark had just changed.")
            getattr(self, f"do_{action}")(*words)
            self._look()

    def do_tick(self, item: str) -> None:
        assert self.question
        if int(item) not in [item.number for item in self.marking.rubric(self.question)]:
            raise KitError("Somebody has removed that item.")
        self._give(self.given._replace(items=self.given.items ^ {int(item)}))

    def do_zero(self) -> None:
        self._give(Given(other=-(self.standing().mark.automatic or 0), comment=self.given.comment))

    def do_other(self, typed: str) -> None:
        mark, points = self.standing().mark, number(typed) if typed.strip() else None
        if self.given.items:
            low, high = -mark.points, mark.points
        else:
            automatic = mark.automatic or 0
            low, high = 0 - automatic, mark.points - automatic
        if not low - 0.005 <= (points or 0) <= high + 0.005:
            raise KitError(f"Not saved. Other points must be from {low:g} to {high:g}.")
        self._give(self.given._replace(other=points))

    def do_comment(self, text: str) -> None:
        if len(text) > MOST_COMMENT:
            raise KitError(f"Not saved. A comment may have {MOST_COMMENT:,} letters.")
        self._give(self.given._replace(comment=text.strip("\n")), scoring=False)

    def do_keep(self) -> None:
        self._give(self.given)

    def do_same(self) -> None:
        if not (twin := self.twin(self.piles())):
            raise KitError("The identical answers no longer have one mark.")
        self._give(self._read(twin.standing))

    def do_item(self, item: str, points: str, words: str, was: str = "") -> None:
        """Add an item, or change one that `was` as the marker saw it. No points removes it."""
        assert self.question
        rubric = self.marking.rubric(self.question)
        old = next((old for old in rubric if str(old.number) == item), None)
        if item and (not old or f"{old.points:g} {old.words}" != was):
            raise KitError("Not saved, since somebody has just changed that item.")
        if old and not points and not words:
            rubric.remove(old)
        else:
            fresh = time.time_ns() // 10**6  # never that of a removed item, which a desk may show
            new = Item(old.number if old else fresh, number(points), words)
            rubric = with_item(rubric, new, self.marking.points(self.question))
        if changed := self.marking.change_rubric(self.question, rubric):
            self.news = f"That changed the marks or comments of {changed} student(s)."

    def do_accept(self) -> None:
        self.marking.accept(self.students[0])

    def standing(self) -> Entered:
        assert self.question
        if not self.students:
            raise KitError("No answer is open.")
        return self.marking.standings(self.question)[self.students[0]]

    def twin(self, piles: list[Pile]) -> Pile | None:
        """The marked answers that are identical to this unmarked one, if they agree."""
        same = [pile for pile in piles if pile.key == self.key]
        own = next((pile for pile in same if self.students[0] in pile.students), None)
        marked = [
            p for p in same if not p.standing.is_waiting and p.standing.mark.manual is not None
        ]
        return marked[0] if own and own.standing.is_waiting and len(marked) == 1 else None

    def _give(self, given: Given, scoring: bool = True) -> None:
        assert self.question
        if not self.students:
            raise KitError("No answer is open.")
        self.marking.give(self.question, self.students, given, scoring)

    def _read(self, standing: Entered) -> Given:
        assert self.question
        return Given.read(self.marking.rubric(self.question), standing.mark, standing.written)

    def _onward(self) -> list[tuple[str, list[str], bool]]:
        """The others, from after this one and round again: key, students, and whether it waits."""
        if self.question:
            every = [(p.key, p.students, p.standing.is_waiting) for p in self.piles()]
        else:
            every = sorted(
                (_hidden(student), [student], True) for student in self.marking.held_back()
            )
        for place, (_, students, _) in enumerate(every, 1):
            if self.students and self.students[0] in students:
                return every[place:] + every[:place]
        return every

    def _show(self, question: Markable | None, students: list[str]) -> None:
        if self.students:
            self._trail.append((self.question, self.students))
        self.question, self.students, self.whole = question, students, False
        self.turn += 1
        self._look()
        self.seats.sit(self.place(self.key))

    def _look(self) -> None:
        """Note how the open work stands. Those whose work or mark now differs are set aside."""
        self.key, self.given, self.held = "", Given(), None
        if self.question:
            keys = self.index.keys(self.question, self.students)
            standings = self.marking.standings(self.question)
            rubric = self.marking.rubric(self.question)
            now = {s: (key, Given.read(rubric, *standings[s][:2])) for s, key in keys.items()}
            self.key, self.given = next(iter(now.values()), ("", Given()))
            self.points = self.marking.points(self.question)
            self.students = [s for s in now if now[s] == (self.key, self.given)]
        elif self.students:
            self.key = _hidden(self.students[0])
            self.held = self.marking.held(self.students[0])

    def _has_changed(self) -> bool:
        seen = self.key, self.given, self.points, self.held, self.students
        self._look()
        if seen == (self.key, self.given, self.points, self.held, self.students):
            return False
        self.turn += 1
        what = "The mark" if seen[0] == self.key else "The answer"
        self.news = f"{what} was changed by somebody else while you had it open."
        return True


def _hidden(student: str) -> str:
    return digest({student: b""})[:20]
