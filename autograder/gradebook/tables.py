"""Our two tables in nbgrader's gradebook: the ledger, and the history."""

import json
from typing import NamedTuple

import sqlalchemy as sql

from autograder.files import Files, digest
from autograder.marks import Automatic, Key, Status, marked_score

from .exchange import FOR_THE_EXCHANGE

LEDGER_FORMAT, HISTORY_FORMAT = 3, 2
UNKNOWN = "unknown"  # an answer that is gone


class Kept(NamedTuple):
    """An automatic score that the instructor has said may not fall."""

    notebook: str
    cell: str
    score: float
    replaced: str = ""  # the digest of the work that it was for, while other work counts

    @property
    def key(self) -> Key:
        return self.notebook, self.cell


class Entry(NamedTuple):
    """A line of the ledger: what was graded from what. Its strings are digests."""

    status: Status
    notes: list[str]
    files: str = ""  # of the submission
    work: str = ""  # of the same, whenever and however it was handed in
    source: str = ""  # of the assignment
    grader: str = ""  # of the kit and its settings
    surroundings: str = ""  # of the readable folders, and the settings that can move a mark
    notebooks: str = ""  # of the autograded notebooks
    page: str = ""  # of the feedback, and the marks that it shows
    doubts: tuple[str, ...] = ()  # why it needs review, or did
    accepted: str = ""  # of the marks and doubts that the instructor accepted
    kept: tuple[Kept, ...] = ()

    def review_digest(self, marks: Automatic) -> str:
        return digest({self.files: json.dumps([self.doubts, sorted(marks.items())]).encode()})

    def accepted_as(self, marks: Automatic) -> "Entry":
        return self._replace(status=Status.GRADED, accepted=self.review_digest(marks))


def work_digest(files: Files) -> str:
    return digest({name: data for name, data in files.items() if name not in FOR_THE_EXCHANGE})


class State(NamedTuple):
    """A line of the history: one cell's mark, and what a marker's work on it was for."""

    automatic: float | None = None
    manual: float | None = None
    extra: float | None = None
    comment: str | None = None
    answer: str | None = None  # a digest of the one that the marker's work was for
    overrode: float | None = None  # the automatic score at that time
    stale: Status | None = None
    flagged_in: str | None = None  # a digest of the autograded notebook, while it is stale
    out_of: float | None = None  # the cell's points when it was marked

    @property
    def scores(self) -> tuple[float | None, float | None]:
        """A marker's."""
        return self.manual, self.extra

    @property
    def work(self) -> tuple[float | None, float | None, str | None]:
        return self.manual, self.extra, self.comment

    @property
    def mark(self) -> float | None:
        return marked_score(self.automatic, self.manual, self.extra)


LEDGER = sql.Table(
    "autograder_ledger",
    sql.MetaData(),
    sql.Column("assignment", sql.String(128), primary_key=True),
    sql.Column("student", sql.String(128), primary_key=True),
    sql.Column("format", sql.Integer, nullable=False),
    *(sql.Column(name, sql.Text) for name in Entry._fields if name != "doubts"),
    sql.Column("reasons", sql.Text, key="doubts"),
    sql.Column("checks", sql.LargeBinary),  # compressed JSON
)

_NUMBERS = ("automatic", "manual", "extra", "overrode", "out_of")
HISTORY = sql.Table(
    "autograder_history",
    sql.MetaData(),
    sql.Column("number", sql.Integer, primary_key=True),
    sql.Column("format", sql.Integer, nullable=False),
    *(sql.Column(name, sql.String(128)) for name in ("assignment", "student", "notebook", "cell")),
    sql.Column("at", sql.DateTime),
    sql.Column("why", sql.Text),
    *(sql.Column(name, sql.Float if name in _NUMBERS else sql.Text) for name in State._fields),
    sql.Index("autograder_history_by_student", "assignment", "student"),
)
