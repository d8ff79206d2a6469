"""Each kind of reply, with the headers that keep it from the hub's other pages and from caches."""

import json
import secrets
from typing import Any, NamedTuple
from urllib.parse import quote

from autograder.files import Json
from autograder.pages.render import page

_NOTHING = "default-src 'none'; base-uri 'none'"
_LOOKS = "img-src data:; style-src 'unsafe-inline'"

HEADERS = {
    "Cache-Control": "private, no-store",
    "Content-Security-Policy": f"{_NOTHING}; frame-ancestors 'none'; sandbox",
    # Students' own servers may share our origin, and could read a window that they had opened.
    "Cross-Origin-Opener-Policy": "noopener-allow-popups",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class WebReply(NamedTuple):
    body: bytes
    headers: dict[str, str]
    status: int = 200


def as_json(value: Json, status: int = 200) -> WebReply:
    return WebReply(json.dumps(value).encode(), {"Content-Type": "application/json"}, status)


def as_zip(name: str, content: bytes) -> WebReply:
    saved_as = f"attachment; filename*=UTF-8''{quote(name, safe='')}.zip"
    return WebReply(content, {"Content-Type": "application/zip", "Content-Disposition": saved_as})


def redirect(url: str) -> WebReply:
    return WebReply(b"", {"Location": url}, 303)


def as_page(template: str, **values: Any) -> WebReply:
    """One of our own, in which all that a student wrote is escaped."""
    nonce = secrets.token_urlsafe()
    allowed = f"script-src 'nonce-{nonce}'; connect-src 'self'; frame-src 'self'"
    html = page(template, nonce=nonce, allowed=allowed, **values).encode(errors="replace")
    return _html(html, f"{allowed}; form-action 'self'; frame-ancestors 'none'")


def sandboxed(html: bytes) -> WebReply:
    """A page with students' output. It runs no script, and does not have the hub's origin."""
    return _html(html, "form-action 'none'; frame-ancestors 'self'; sandbox")


def _html(html: bytes, rules: str) -> WebReply:
    policy = f"{_NOTHING}; {_LOOKS}; {rules}"
    headers = {"Content-Type": "text/html; charset=utf-8", "Content-Security-Policy": policy}
    return WebReply(html, headers)
