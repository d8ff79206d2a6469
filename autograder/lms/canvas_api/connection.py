"""HTTP to one Canvas. The token goes to that origin alone, and every wait has an end."""

import json
import logging
import os
import re
import time
from typing import Any, NamedTuple
from urllib.parse import urljoin, urlsplit

import requests

from autograder.errors import KitError
from autograder.files import Json

from ..download import MOST_FILE_BYTES

KEYRING_SERVICE = "autograder-canvas"
SILENCE, LONGEST_REPLY, LONGEST_PAUSE = 30.0, 600, 60  # seconds
PAUSES = (1, 2, 4, 8, 16)  # before each further try
MOST_PAGES = 5000

_ORIGIN = re.compile(r"https://[\w.-]+(:\d+)?|http://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?")

log = logging.getLogger(__name__)


class Declined(KitError):
    """The server answered, and trying again would not help. Other requests may still work."""

    def __init__(self, words: str, status: int = 0) -> None:
        super().__init__(words)
        self.status = status


class CanvasReply(NamedTuple):
    response: requests.Response
    body: bytes


def origin_of(url: str) -> str:
    """Empty unless it is https, or on this machine."""
    found = re.match(r"[^/]*//[^/?#]*", url.lower())
    origin = re.sub(r"^(https:.*):443$", r"\1", found[0]) if found else ""
    return origin if _ORIGIN.fullmatch(origin) else ""


def token_for(origin: str) -> str:
    """Each token is kept with its own host, so that no file of a course can send it elsewhere."""
    token = os.environ.get("CANVAS_TOKEN", "")
    if not token or origin_of(os.environ.get("CANVAS_URL", "")) != origin:
        token = _from_keyring(origin)
    if not token:
        raise KitError(
            f"There is no token for {origin}, so nothing was sent. Check that this is your own "
            "Canvas. If it is, set CANVAS_URL to that address and CANVAS_TOKEN to your token, "
            f"or run: keyring set {KEYRING_SERVICE} {origin}"
        )
    if not re.fullmatch(r"[!-~]+", token.strip()):  # or a library's error would quote it
        raise KitError(f"The token for {origin} has a space or an odd character. Copy it again.")
    return token.strip()


def _from_keyring(origin: str) -> str:
    try:
        import keyring
    except ImportError:
        return ""
    try:
        return keyring.get_password(KEYRING_SERVICE, origin) or ""
    except keyring.errors.KeyringError:
        return ""


class _OneOriginSession(requests.Session):
    def __init__(self, origin: str, token: str) -> None:
        super().__init__()
        self._origin, self._token = origin, token

    def send(self, request: requests.PreparedRequest, **options: Any) -> requests.Response:
        """Every request passes here, each redirect too, and after .netrc has had its say."""
        origin = origin_of(request.url or "")
        if not origin.startswith("https:"):
            if not origin or self._origin.startswith("https:"):
                raise Declined("Canvas pointed to an address that is not https.")
            options["proxies"] = {}  # a proxy could read the token
        request.headers.pop("Authorization", None)
        if origin == self._origin:
            request.headers["Authorization"] = f"Bearer {self._token}"
        return super().send(request, **options)


class CanvasConnection:
    def __init__(self, origin: str) -> None:
        self._origin, self._token = origin, token_for(origin)
        self._session = _OneOriginSession(origin, self._token)

    def call(self, method: str, path: str, **options: Any) -> Any:
        return self._parsed(self._request(method, f"{self._origin}/api/v1/{path}", **options))

    def every(self, path: str, query: Json | None = None) -> list[Json]:
        """What all the pages of a list hold."""
        url, found = f"{self._origin}/api/v1/{path}", []
        params: Json | None = {"per_page": 100} | (query or {})
        for _ in range(MOST_PAGES):
            reply = self._request("GET", url, params=params)
            found += self._parsed(reply)
            if "next" not in reply.response.links:
                return found
            url, params = urljoin(url, reply.response.links["next"]["url"]), None
            if origin_of(url) != self._origin:
                raise KitError("Canvas put the next page on another host, so it was not read.")
        raise KitError(f"Canvas's pages of {path} have no end.")

    def download(self, url: str) -> bytes:
        return self._request("GET", url).body

    def upload(self, path: str, name: str, content: bytes) -> int:
        """The file's id. No student sees the file until a comment is given that."""
        ticket = self.call("POST", path, json={"name": name, "size": len(content)})
        form = {"data": ticket["upload_params"], "files": {"file": (name, content)}}
        reply = self._request("POST", ticket["upload_url"], **form)
        if place := reply.response.headers.get("Location"):  # a redirect was followed already
            reply = self._request("GET", urljoin(reply.response.url, place))
        return int(self._parsed(reply)["id"])

    def _parsed(self, reply: CanvasReply) -> Any:
        try:
            if origin_of(reply.response.url) == self._origin:
                return json.loads(reply.body)
        except ValueError:
            pass
        raise KitError(f"{self._origin} did not answer as Canvas does. Check the address.")

    def _request(self, method: str, url: str, **options: Any) -> CanvasReply:
        """A write is repeated only if it was throttled, since any other may have been done."""
        what = f"{method} {urlsplit(url).path}"  # a file's query is a key to it
        for pause in (*PAUSES, None):
            log.debug("%s", what)
            is_throttled, asked = False, ""
            try:
                response, body = reply = self._once(method, url, options)
            except requests.RequestException as error:
                trouble = type(error).__name__
            else:
                status, asked = response.status_code, response.headers.get("Retry-After", "")
                is_throttled = status == 429 or (status == 403 and b"Rate Limit Exceeded" in body)
                if status < 300:
                    return reply
                if status < 500 and not is_throttled:
                    raise self._refusal(what, reply)
                trouble = "too many requests" if is_throttled else f"status {status}"
            if pause is None or not (is_throttled or method == "GET"):
                break
            time.sleep(min(int(asked) if asked.isdecimal() else pause, LONGEST_PAUSE))
        raise KitError(
            f"Canvas did not complete {what} ({trouble}). What was done before is kept. "
            "Run the command again to go on."
        )

    def _once(self, method: str, url: str, options: Json) -> CanvasReply:
        body, end = bytearray(), time.monotonic() + LONGEST_REPLY
        with self._session.request(method, url, timeout=SILENCE, stream=True, **options) as reply:
            for chunk in reply.iter_content(2**14):
                body += chunk
                if len(body) > MOST_FILE_BYTES:
                    raise Declined("One file may have 200 MB.")
                if time.monotonic() > end:
                    raise requests.Timeout
        return CanvasReply(reply, bytes(body))

    def _refusal(self, what: str, reply: CanvasReply) -> Declined:
        status, said = reply.response.status_code, reply.body.decode(errors="replace")
        said = said.replace(self._token, "TOKEN")[:200] if said.startswith("{") else ""
        hint = " The token may have expired, or lack the right to grade." * (status in (401, 403))
        return Declined(f"Canvas refused {what}: {f'{status} {said}'.strip()}.{hint}", status)
