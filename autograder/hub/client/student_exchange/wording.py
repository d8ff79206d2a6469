"""What the Assignment List says of each hand-in, and the page of the latest result."""

from datetime import UTC, datetime
from html import escape

from .service import Json

_WAY_THERE = "File ▸ Hub Control Panel ▸ Services"
_LOOK = (
    "display: flex; flex-direction: column; gap: 8px; box-sizing: border-box; height: 100vh; "
    "margin: 0; padding: 16px; font: 15px sans-serif; background: white"
)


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


def result_page(standing: Json, checks: str = "") -> str:
    """`checks` is the service's own page of them. It comes last, and in a sandbox."""
    receipt, title = standing["receipts"][-1], escape(standing["title"])
    lines = [f"Handed in at {receipt_line(receipt)}: {', '.join(receipt['files'])}"]
    lines += [" ".join(news(standing))]
    lines += [f"For the latest, see {standing['page']} on the hub ({_WAY_THERE})."]
    frame = f'<iframe title="Checks" sandbox style="flex: 1" srcdoc="{escape(checks)}"></iframe>'
    return f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><title>{title}</title>
<body style="{_LOOK}"><h1 style="margin: 0">{title}</h1>
{"".join(f"<div>{escape(line)}</div>" for line in lines)}
{frame if checks else ""}"""
