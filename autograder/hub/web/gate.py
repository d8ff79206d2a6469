"""The one way in. A request gets to a view only by a row of ROUTES that has its sender's role."""

import asyncio
import re
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from tempfile import SpooledTemporaryFile
from typing import Any
from urllib.parse import unquote

from jupyterhub.services.auth import HubOAuthCallbackHandler, HubOAuthenticated, UserNotAllowed
from tornado.web import HTTPError, RequestHandler, stream_request_body

from autograder.errors import KitError
from autograder.hub.office import Office, Refused

from .replies import HEADERS, WebReply, as_json, as_page, redirect
from .routes import ROUTES, Role, Route
from .uploads import MOST_MB, Denial, UploadRate, too_large
from .views import Visit

_FORM_BYTES, _IN_MEMORY = 2**14, 2**20
MOST_ARRIVING, MOST_WAITING = 3, 20  # of one person's uploads, and of their requests in a lane


class Lane:
    """Threads for views. A person has one at a time, so that nobody can take them all."""

    def __init__(self) -> None:
        self.threads = ThreadPoolExecutor(8)
        self.turns: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self.waiting = Counter[str]()

    async def run(self, who: str, view: Callable[[], WebReply]) -> WebReply:
        if self.waiting[who] >= MOST_WAITING:
            words = "Nothing was done, since too many of your requests are waiting. Try again."
            raise Denial(429, words, {"Retry-After": "5"})
        self.waiting[who] += 1
        try:
            async with self.turns[who]:
                return await asyncio.get_running_loop().run_in_executor(self.threads, view)
        finally:
            self.waiting[who] -= 1


@dataclass
class Service:
    office: Office
    prefix: str
    groups: dict[Role, str]
    rate: UploadRate = field(default_factory=UploadRate)
    arriving: dict[str, list["Gate"]] = field(default_factory=lambda: defaultdict(list))
    uploads: Lane = field(default_factory=Lane)  # which never wait behind a slow page
    others: Lane = field(default_factory=Lane)


@stream_request_body
class LoginCallback(HubOAuthCallbackHandler):  # type: ignore[misc]
    def set_default_headers(self) -> None:
        for name, value in HEADERS.items():
            self.set_header(name, value)

    def data_received(self, chunk: bytes) -> None:
        """Nobody is logged in yet, so nothing is kept."""


@stream_request_body
class Gate(HubOAuthenticated, RequestHandler):  # type: ignore[misc]
    """`prepare` runs on the headers alone, before any of the body is read."""

    SUPPORTED_METHODS = ("GET", "POST")

    def initialize(self, service: Service) -> None:
        self.service = service
        self.path = self.request.path.removeprefix(service.prefix)
        self.is_answered = False
        self.arriving_with: list[Gate] = []
        self.body = SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115

    def set_default_headers(self) -> None:
        for name, value in HEADERS.items():
            self.set_header(name, value)

    async def prepare(self) -> None:
        if f"{self.path}/" == self.service.prefix:
            self._send(redirect(self.service.prefix))
            return
        try:
            await self._admit()
        except Denial as denial:
            self._deny(denial)

    async def _admit(self) -> None:
        matches = {
            route: match
            for route in ROUTES
            if route.method == self.request.method and (match := route.match(self.path))
        }
        if not matches:
            raise Denial(404, "There is no such page.")
        roles = await self._roles()
        allowed = [route for route in matches if route.role in roles]
        if not allowed:
            groups = " or ".join(self.service.groups[route.role] for route in matches)
            raise Denial(403, f"This is only for those in the hub's group {groups}.")
        self.route: Route = allowed[0]
        self.names = [unquote(part) for part in matches[self.route].groups()]
        if re.fullmatch("[0-9]{1,30}", length := self.request.headers.get("Content-Length", "")):
            self._check_size(int(length))
        if self.route.is_upload:
            self.service.rate.count(self.current_user["name"], time.monotonic())
            self._begin_upload()

    def _begin_upload(self) -> None:
        """The oldest gives way, so stalled uploads neither fill the disk nor block a retry."""
        self.arriving_with = self.service.arriving[self.current_user["name"]]
        self.arriving_with.append(self)
        if len(self.arriving_with) > MOST_ARRIVING:
            words = "This upload was not handed in, since newer ones of yours took its place."
            self.arriving_with[0]._deny(Denial(409, words))

    def _end_upload(self) -> None:
        with suppress(ValueError):
            self.arriving_with.remove(self)

    def on_connection_close(self) -> None:
        if self in self.arriving_with:
            self._end_upload()
            self.is_answered = True
            self.body.close()
        super().on_connection_close()

    async def _roles(self) -> set[Role]:
        # This is `get_current_user` without its wait for the hub, which would stop the loop.
        # It takes no cookie from a post, or from a script, that lacks the XSRF token.
        user = await self.hub_auth.get_user(self, sync=False)
        if not user:
            raise self._log_in()
        try:
            self.current_user = self.check_hub_user(user)
        except UserNotAllowed:
            raise Denial(403, "The hub has not given you access to this service.") from None
        groups = user.get("groups", []) if user["kind"] == "user" else []
        return {role for role, group in self.service.groups.items() if group in groups}

    def _log_in(self) -> Denial:
        is_browsing = self.request.method == "GET" and not self.path.startswith("api/")
        if is_browsing and "Authorization" not in self.request.headers:
            return Denial(302, "Log in to the hub.", {"Location": self.get_login_url()})
        words = "Nothing was done, since you are not logged in or the page is out of date."
        return Denial(403, f"{words} Reload the page, and try again.")

    def _check_size(self, size: int) -> None:
        if self.route.is_upload and size > MOST_MB * 2**20:
            raise too_large(f"An upload may have {MOST_MB} MB.")
        if not self.route.is_upload and size > _FORM_BYTES:
            raise Denial(413, "The request is too large.")

    async def data_received(self, chunk: bytes) -> None:
        if self.is_answered:
            return
        size = self.body.tell() + len(chunk)
        try:
            self._check_size(size)
            if size > _IN_MEMORY:
                await asyncio.to_thread(self.body.write, chunk)
            else:
                self.body.write(chunk)
        except Denial as denial:
            self._deny(denial)
        except ValueError:  # the body was closed while this part waited for its thread
            if not self.is_answered:
                raise

    async def get(self) -> None:
        if self.is_answered:
            return
        self._end_upload()
        lane = self.service.uploads if self.route.is_upload else self.service.others
        xsrf = "" if self.path.startswith("api/") else self.xsrf_token.decode()
        try:
            self._send(await lane.run(self.current_user["name"], lambda: self._view(xsrf)))
        except Denial as denial:
            self._deny(denial)

    post = get

    def _view(self, xsrf: str) -> WebReply:
        """In a thread. Only the office's refusals are written for students to read."""
        office, prefix = self.service.office, self.service.prefix
        with self.body:
            self.body.seek(0)
            body = self.body.read()
        name, kind = self.current_user["name"], self.request.headers.get("Content-Type", "")
        try:
            visit = Visit(office.course, office, prefix, name, self._student(), xsrf, body, kind)
            return self.route.view(visit, *self.names)
        except KitError as error:
            if isinstance(error, Refused) or self.route.role is Role.TEACHER:
                raise Denial(404 if self.route.method == "GET" else 409, str(error)) from None
            raise

    def _student(self) -> str:
        if self.route.role is not Role.STUDENT:
            return ""
        try:
            return self.service.office.student_for(self.current_user["name"])
        except Refused as error:
            raise Denial(403, str(error)) from None

    def _deny(self, denial: Denial) -> None:
        """The rest of the body is thrown away as it comes. To hang up would lose these words."""
        self._end_upload()
        self.body.close()
        if self.path.startswith("api/"):
            reply = as_json({"error": str(denial)})
        else:
            reply = as_page("hub_denial", words=str(denial), prefix=self.service.prefix)
        headers = reply.headers | denial.headers | {"Connection": "close"}
        self._send(WebReply(reply.body, headers, denial.status))

    def write_error(self, status_code: int, **details: Any) -> None:
        words = "The service has a fault. Try again, and tell your instructor if it goes on."
        error = details.get("exc_info", [None, None])[1]
        is_theirs = isinstance(error, HTTPError) and status_code < 500
        self._deny(Denial(status_code, "That request is not understood." if is_theirs else words))

    def _send(self, reply: WebReply) -> None:
        self.is_answered = True
        self.set_status(reply.status)
        for name, value in reply.headers.items():
            self.set_header(name, value)
        self.set_header("Content-Length", len(reply.body))
        self.write(reply.body)
        self.flush()

    def _request_summary(self) -> str:
        """For tornado's log, without the query, which may hold the XSRF token."""
        return f"{self.request.method} {self.request.path}"
