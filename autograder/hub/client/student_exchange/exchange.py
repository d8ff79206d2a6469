"""The steps of nbgrader's exchange, for its commands and its Assignment List alike."""

import time
from contextlib import suppress
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from nbgrader.exchange import abc

from .folders import FEEDBACK, is_fetched, pack, unpack
from .service import Json, NotDone, ask
from .wording import news, receipt_line, result_page

RESULT = "latest result.html"
_WAITS = 8  # of half a second, for a result that is next in line


class ExchangeStep(abc.Exchange):  # type: ignore[misc]
    last_refusal = ""  # for panel.py, since nbgrader's own server drops an error's words

    def run(self) -> Any:
        raise NotImplementedError

    def start(self) -> Any:
        try:
            return self.run()
        except NotDone as refusal:
            ExchangeStep.last_refusal = str(refusal)
        except (OSError, BadZipFile) as error:
            ExchangeStep.last_refusal = (
                f"That did not work, and your own files are as they were: {error}"
            )
        self.fail(ExchangeStep.last_refusal)

    @property
    def name(self) -> str:
        return Path(self.coursedir.assignment_id).name  # a shell may add a slash

    def folder(self, name: str) -> Path:
        return Path(self.assignment_dir, name).absolute()

    def feedback_folder(self, name: str, receipt_id: str) -> Path:
        return self.folder(name) / FEEDBACK / receipt_id


class ListStep(ExchangeStep, abc.ExchangeList):  # type: ignore[misc]
    def run(self) -> list[Json]:
        if self.inbound:
            raise NotDone("To see who has handed in, run in the course: autograder status")
        if self.remove:
            raise NotDone("To take it back, run in the course: autograder publish NAME --withdraw")
        answer, rows = ask().json(), []
        for standing in answer["assignments"]:
            if self.name not in ("", "*", standing["name"]):
                continue
            row = {"course_id": answer["course_id"], "assignment_id": standing["name"]}
            if not self.cached:
                rows.append(row | self._released(standing["name"]))
            elif standing["receipts"]:
                rows.append(row | {"status": "submitted", "submissions": self._hand_ins(standing)})
        for row in rows:
            lines = [hand_in["timestamp"] for hand_in in row.get("submissions", ())]
            for line in lines or [row["status"]]:
                self.log.info("%s %s: %s", row["course_id"], row["assignment_id"], line)
        return rows

    def _released(self, name: str) -> Json:
        if not is_fetched(folder := self.folder(name)):
            return {"status": "released"}
        notebooks = sorted(folder.glob("*.ipynb"))
        return {
            "status": "fetched",
            "path": str(folder),
            "notebooks": [{"notebook_id": path.stem, "path": str(path)} for path in notebooks],
        }

    def _hand_ins(self, standing: Json) -> list[Json]:
        """The panel shows a timestamp as text, so that is where the receipt and the result go."""
        rows: list[Json] = [
            {"timestamp": receipt_line(receipt), "local_feedback_path": None}
            for receipt in standing["receipts"]
        ]
        folder = self.feedback_folder(standing["name"], standing["receipts"][-1]["id"])
        saved = folder / RESULT
        rows[-1] = {
            "timestamp": " ".join([rows[-1]["timestamp"] + ".", *news(standing)]),
            "has_exchange_feedback": not standing["place"],
            "has_local_feedback": saved.is_file(),
            "feedback_updated": saved.is_file()
            and not saved.read_bytes().startswith(result_page(standing).encode()),
            "local_feedback_path": str(folder) if saved.is_file() else None,
        }
        return rows


class FetchStep(ExchangeStep, abc.ExchangeFetchAssignment):  # type: ignore[misc]
    def run(self) -> None:
        unpack(ask(self.name, "zip").content, self.folder(self.name))
        self.log.info("Fetched into %s. Files that were there are kept.", self.folder(self.name))


class SubmitStep(ExchangeStep, abc.ExchangeSubmit):  # type: ignore[misc]
    def run(self) -> None:
        receipt = ask(self.name, "hand-ins", upload=pack(self.folder(self.name))).json()
        self.log.info("Handed in %s at %s", ", ".join(receipt["files"]), receipt_line(receipt))
        with suppress(NotDone):  # the work is in, whatever happens now
            self.log.info("%s", " ".join(news(self._standing_shortly())))

    def _standing_shortly(self) -> Json:
        """The panel is drawn once after Submit, so a short wait saves the student a refresh."""
        for _ in range(_WAITS):
            standing: Json = ask(self.name).json()
            if standing["place"] != 1:
                break
            time.sleep(0.5)
        return standing


class FeedbackStep(ExchangeStep, abc.ExchangeFetchFeedback):  # type: ignore[misc]
    def run(self) -> None:
        standing = ask(self.name).json()
        if not standing["receipts"]:
            raise NotDone(f"You have handed in nothing for {self.name}.")
        pages = ask(self.name, "feedback").json()["pages"] if standing["has_feedback"] else {}
        files = {f"{Path(notebook).name}.html": html for notebook, html in pages.items()}
        checks = ask(self.name, "result", is_page=True).text if standing["result"] else ""
        folder = self.feedback_folder(self.name, standing["receipts"][-1]["id"])
        folder.mkdir(parents=True, exist_ok=True)
        for name, html in (files | {RESULT: result_page(standing, checks)}).items():
            (folder / name).write_bytes(html.encode())
        self.log.info("%s See %s", " ".join(news(standing)), folder)


class ReleaseStep(ExchangeStep, abc.ExchangeReleaseAssignment):  # type: ignore[misc]
    def run(self) -> None:
        raise NotDone(f"To let students fetch it, run instead: autograder publish {self.name}")


class CollectStep(ExchangeStep, abc.ExchangeCollect):  # type: ignore[misc]
    def run(self) -> None:
        raise NotDone("`autograder serve` collects each hand-in. To see them: autograder status")


class ReleaseFeedbackStep(ExchangeStep, abc.ExchangeReleaseFeedback):  # type: ignore[misc]
    def run(self) -> None:
        raise NotDone(f"To release feedback, run instead: autograder publish {self.name} --marks")
