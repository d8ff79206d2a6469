"""A cell's outputs, kept within limits and made harmless, whoever produced them."""

import json
from itertools import islice
from typing import Any

from autograder.cells import Output, is_failure
from gamelib.svg import tag

MOST_TEXT = 20_000  # characters printed by one cell
MOST_DISPLAYED = 2_000_000  # characters of pictures and other rich output in one cell
MOST_OUTPUTS = 200

_KEPT = ["text/plain", "text/latex", "text/markdown", "text/html"]
_KEPT += ["image/png", "image/jpeg", "image/svg+xml"]
_CUT = "\n... output cut short ...\n"


class Outputs:
    def __init__(self) -> None:
        self._items: list[Output] = []
        self._printed = self._displayed = 0
        self._clear_soon = False
        self._by_id: dict[str, Output] = {}
        self._capturing: set[str] = set()  # the Output widgets that are taking what is shown

    def publish(self, kind: str, content: Output) -> None:
        """Take one of a kernel's messages, as a notebook would."""
        name = (content.get("transient") or {}).get("display_id")
        if kind == "comm_msg" and "msg_id" in (state := content["data"].get("state", {})):
            (self._capturing.add if state["msg_id"] else self._capturing.discard)(
                content["comm_id"]
            )
        elif kind == "update_display_data" and name in self._by_id:
            self._by_id[name]["data"] = self._fitting(content["data"])
        elif self._capturing:
            return
        elif kind == "clear_output" and content["wait"]:
            self._clear_soon = True
        elif kind == "clear_output":
            self.take()
        elif kind in ("stream", "error", "execute_result", "display_data"):
            if self._clear_soon:
                self.take()
            self.add({**content, "output_type": kind})
            if name and self._items and "data" in self._items[-1]:
                self._by_id[name] = self._items[-1]

    def stream(self, name: str, text: str) -> None:
        room = MOST_TEXT - self._printed
        if room < 0 and (name == "stdout" or any(o.get("name") == name for o in self._items)):
            return  # but the first stderr is always kept, since it can decide a mark
        self._printed += len(text)
        text = text if len(text) <= room else text[: max(room, 0)] + _CUT
        if self._items and self._items[-1].get("name") == name:
            self._items[-1]["text"] += text
        elif text:
            self._items.append({"output_type": "stream", "name": name, "text": text})

    def add(self, output: Output) -> None:
        kind = output["output_type"]
        if kind == "stream":
            self.stream("stderr" if output["name"] == "stderr" else "stdout", str(output["text"]))
        elif kind == "error":
            lines = [str(line)[:2000] for line in output["traceback"][-30:]]
            words = {key: str(output[key])[:2000] for key in ("ename", "evalue")}
            self._items.append({"output_type": kind, **words, "traceback": lines})
        elif kind == "execute_result":
            self._items.append(result(self._fitting(output["data"])))
        elif len(self._items) < MOST_OUTPUTS:
            self._items.append(display(self._fitting(output["data"])))

    def fail(self, name: str, message: str) -> None:
        """A kernel may fail a cell in its reply alone, and that must not pass for a success."""
        if not any(item["output_type"] == "error" for item in self._items):
            self._items.append(error(name[:2000], message[:2000]))

    def _fitting(self, data: Output) -> dict[str, str]:
        kept = {kind: data[kind] for kind in _KEPT if isinstance(data.get(kind), str)}
        self._displayed += len(json.dumps(kept))
        if self._displayed > MOST_DISPLAYED:
            return {"text/plain": kept.get("text/plain", "")[:200] or _CUT}
        return kept

    def take(self) -> list[Output]:
        items, self._items, self._printed, self._displayed = self._items, [], 0, 0
        self._clear_soon = False
        self._by_id.clear()
        return items


def display(data: dict[str, str]) -> Output:
    return {"output_type": "display_data", "data": data, "metadata": {}}


def result(data: dict[str, str]) -> Output:
    return display(data) | {"output_type": "execute_result", "execution_count": None}


def is_decisive(output: Output) -> bool:
    """Whether nbgrader would take a test cell's mark from this output."""
    return is_failure(output) or output["output_type"] == "execute_result"


def error(name: str, message: str) -> Output:
    return {"output_type": "error", "ename": name, "evalue": message, "traceback": [message]}


def harmless(raw: list[Any]) -> list[Output]:
    """Outputs from a student's process, with nothing left that could run in a marker's browser."""
    outputs = Outputs()
    deciding = (o for o in raw[2 * MOST_OUTPUTS :] if is_decisive(o))
    for output in [*raw[: 2 * MOST_OUTPUTS], *islice(deciding, 10)]:
        outputs.add(output)
    items = outputs.take()
    for data in (item["data"] for item in items if "data" in item):
        if (html := data.pop("text/html", "")).startswith("<svg"):
            data["image/svg+xml"] = html  # shown as an image, where scripts do not run
        elif html:
            data["text/html"] = tag("iframe", sandbox="", srcdoc=html, width="100%", height=320)
        if "text/latex" in data:
            data["text/latex"] = data["text/latex"].replace("<", r"\lt ")
        if "text/markdown" in data:
            data["text/markdown"] = data["text/markdown"].replace("<", "&lt;")
    return items
