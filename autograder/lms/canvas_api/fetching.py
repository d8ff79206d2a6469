"""The class's files, as the download that Canvas would have made of them."""

import re
from contextlib import suppress
from pathlib import Path

from autograder.errors import KitError
from autograder.files import Files, Json, save

from ..download import MOST_FILE_BYTES, Download
from ..systems.canvas_names import as_one_attempt
from ..systems.common import Piece, Pieces
from .connection import Declined
from .remote import CanvasAssignment, attachments

_SOURCE = Path("Canvas")


class Fetched:
    """Each file is kept in `cache`, so that it is fetched once however often a pull fails."""

    def __init__(self, remote: CanvasAssignment, cache: Path) -> None:
        self._remote, self._cache = remote, cache
        self._files: Files = {}
        self.readings: Pieces = {}
        self.failures: list[str] = []
        for user in remote.users.keys() & remote.submissions.keys():
            if user == max(remote.with_partners(user), key=self._recency):
                self._take_attempts(user)
        self.download = Download(_SOURCE, self._files)

    def _recency(self, user: str) -> tuple[bool, str]:
        """Every member of a group has a copy of its submission, and one is enough."""
        return user in self._remote.users, self._remote.submissions[user]["submitted_at"] or ""

    def _take_attempts(self, user: str) -> None:
        work = self._remote.submissions[user]
        name = self._remote.groups.get(user) or self._remote.users[user]["sortable_name"]
        if not attachments(work):
            return
        try:
            self._take(user, name, work, is_current=True)
        except Declined as why:
            self.failures.append(f"The work of {name} was not fetched. {why}")
            return
        first = min(file["id"] for file in attachments(work))
        for attempt in work.get("submission_history", []):
            # The import puts attempts in order by their files' ids.
            if attachments(attempt) and all(file["id"] < first for file in attachments(attempt)):
                with suppress(Declined):  # it is only for the record
                    self._take(user, name, attempt, is_current=False)

    def _take(self, user: str, name: str, attempt: Json, is_current: bool) -> None:
        """All of an attempt or none, since part of one would be given too low a mark."""
        files, pieces = {}, []
        contents: Files = {}
        start = re.sub(r"\W", "", name.lower()) + "_LATE" * bool(attempt.get("late"))
        for file in attachments(attempt):
            handle = f"{start}_{user}_{file['id']}"
            path = handle + "_" + re.sub(r'[/\\:*?"<>|]+', "_", file["display_name"])
            files[path] = self._content(file)
            try:
                opened = Download(_SOURCE, {path: files[path]})
            except KitError:
                raise Declined(f"{file['display_name']} unpacks to more than we take.") from None
            if opened.refused and not is_current:
                return
            contents |= opened.files
            for inner in opened.files:
                own_name = inner.partition(f"_{user}_{file['id']}_")[2]
                pieces.append(Piece(inner, user, name, own_name, handle, order=file["id"]))
        if not pieces:  # or an earlier attempt would pass for this one
            raise Declined("It holds no file that we can take.")
        self._files |= files
        current = as_one_attempt(pieces, contents)
        self.readings |= {piece.path: piece for piece in [*pieces, *current]}

    def _content(self, file: Json) -> bytes:
        kept, name = self._cache / str(int(file["id"])), file["display_name"]
        if kept.exists() and kept.stat().st_size == file["size"]:
            return kept.read_bytes()
        if (file["size"] or 0) > MOST_FILE_BYTES:
            raise Declined(f"{name} is too large: one file may have 200 MB.")
        if not file.get("url"):
            raise Declined(f"Canvas gives no address for {name}.")
        content = self._remote.canvas.download(file["url"])
        if len(content) != file["size"]:  # such as a page that asks us to log in
            raise Declined(f"What came for {name} is not of the size that Canvas gives.")
        save(kept, content)
        return content
