"""What the Assignment List says of each hand-in, and the page of the latest result."""

from datetime import UTC, datetime
from html import escape

from .service import Json


def receipt_line(receipt: Json) -> str:
    """It starts with the time, since the panel sorts these lines."""
    time = datetime.fromisoformat(receipt["time"]).astimezone(UTC)
    late = ", late" if receipt["is_late"] else ""
    return f"{time:%Y-%m-%d %H:%M:%S} UTC{late}, receipt {receipt['id']}"


def news(standing: Json) -> list[str]:
    """On the latest hand-in."""
    lines = []
    if standing["place"]:
        lines.append(f"Number {standing['place']} in the queue")
    elif standing["result"]:
        lines.append(standing["result"]["text"])
    if standing["mark"]:
        lines.append(f"Mark: {standing['mark']}")
    if standing["attempts_left"] is not None:
        lines.append(f"Attempts left that show hidden results: {standing['attempts_left']}")
    if standing["notice"]:
        lines.append(standing["notice"])
    return [line.removesuffix(".") + "." for line in lines]


def result_page(standing: Json) -> str:
    receipt, title, page = standing["receipts"][-1], standing["title"], escape(standing["page"])
    lines = [receipt_line(receipt), f"Files: {', '.join(receipt['files'])}", *news(standing)]
    return f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><title>{escape(title)}</title>
<body style="font: 16px/1.5 sans-serif; margin: 2em; background: white">
<h1>{escape(title)}</h1>
{"".join(f"<p>{escape(line)}</p>" for line in lines)}
<p>Each check's result is at <a href="{page}" target="_blank">{page}</a>.
To follow the link from JupyterLab, first press <i>Trust HTML</i>.</p>
"""
