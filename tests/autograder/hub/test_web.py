"""The service over real HTTP, with a real office and a stand-in for the hub's API."""

import asyncio
import http.client
import os
import re
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import datetime, timedelta
from urllib.parse import urljoin, urlsplit

import pytest
import requests
from bs4 import BeautifulSoup
from jupyterhub.httpclient import JupyterHubHTTPClient
from jupyterhub.services.auth import HubOAuth

from autograder.files import zipped
from autograder.hub.office import Office
from autograder.hub.web import gate, quota
from autograder.hub.web.routes import ROUTES, Role
from autograder.hub.web.service import http_server, hub_login
from autograder.hub.web.uploads import MOST_A_MINUTE, MOST_MB
from tests.helpers import ROOT, autograder, work
from tests.hub_api import PREFIX, HubApi

HAND_INS = "api/assignments/nim/hand-ins"
MARKUP = "<img src=x onerror=alert(1)>"


class Visitor(requests.Session):
    def __init__(self, site, token=None):
        super().__init__()
        self.url, self.trust_env = site.url, False
        if token:
            self.headers["Authorization"] = f"token {token}"

    def request(self, method, path, **options):
        return super().request(method, urljoin(self.url, path), timeout=30, **options)


class Site:
    def __init__(self, hub, office):
        self.hub, self.office = hub, office
        self.url = os.environ["JUPYTERHUB_SERVICE_URL"] + PREFIX

    def visitor(self, name, *groups, **changes):
        return Visitor(self, self.hub.token_for(name, *groups, **changes))

    def browser(self, name, *groups):
        """Logged in by a cookie alone."""
        self.hub.browsing, browser = self.hub.token_for(name, *groups), Visitor(self)
        assert browser.get("").url == self.url
        return browser


@contextmanager
def serving(office):
    started, groups = threading.Event(), {Role.TEACHER: "staff", Role.STUDENT: "class"}
    runner, stopped = asyncio.Runner(loop_factory=asyncio.new_event_loop), asyncio.Event()

    async def run():
        server = http_server(office, hub_login(), groups)
        server.listen(urlsplit(os.environ["JUPYTERHUB_SERVICE_URL"]).port, "127.0.0.1")
        started.set()
        await stopped.wait()
        server.stop()
        await server.close_all_connections()
        await JupyterHubHTTPClient.instance().close()

    with runner, ThreadPoolExecutor(1) as thread:
        running = thread.submit(runner.get_loop().run_until_complete, run())
        try:
            started.wait(30)
            yield
        finally:
            runner.get_loop().call_soon_threadsafe(stopped.set)
            HubOAuth.clear_instance()
            running.result()


@pytest.fixture
def site(nim_course, monkeypatch):
    """Nothing is graded, except inside `with site.office`."""
    with HubApi() as hub:
        for name, value in hub.environment().items():
            monkeypatch.setenv(name, value)
        office = Office(nim_course, workers=1)
        office.publish("nim")
        with serving(office):
            yield Site(hub, office)


def receipts(student):
    return student.get("api/assignments/nim").json()["receipts"]


def html_of(reply):
    return BeautifulSoup(reply.content, "html.parser")


def ask(visitor, route, books):
    path = route.path.replace("NAME", "nim").replace("NOTEBOOK", "nim")
    if route.method == "GET":
        return visitor.get(path, allow_redirects=False)
    if path == HAND_INS:
        return visitor.post(path, data=zipped({"nim.ipynb": books[0]}))
    form = {"data": {"action": "publish"}, "files": {"files": ("nim.ipynb", books[0])}}
    if not route.is_upload:
        del form["files"]
    return visitor.post(path, allow_redirects=False, **form)


def test_every_route_with_every_kind_of_visitor(site, nim_course, books):
    ada, bob = site.visitor("ada", "class"), site.visitor("bob", "class")
    teacher = site.visitor("tess", "staff")
    outsiders = [
        site.visitor("olga", "another-class"),
        site.visitor("root", admin=True),
        site.visitor("ada", "class", "staff", scopes=["access:services!service=another"]),
        site.visitor("ada", "class", "staff", kind="service"),
        Visitor(site, "not-a-token"),
    ]
    with site.office:
        receipt = ada.post(HAND_INS, data=zipped({"nim.ipynb": books[0]})).json()["id"]
        while site.office.overviews()[0].queue_length:
            time.sleep(0.05)
    assert ada.get("api/assignments/nim").json()["mark"] is None
    assert ada.get("nim/feedback/nim").status_code == 404
    assert ada.get("api/assignments/nim/feedback").status_code == 404
    teacher.post("nim/publication", data={"action": "release-marks"})

    for route in ROUTES:
        roles = {it.role for it in ROUTES if (it.method, it.path) == (route.method, route.path)}
        hers, his, teachers = (ask(it, route, books) for it in (ada, bob, teacher))
        anonymous = ask(Visitor(site), route, books)
        is_a_page = route.method == "GET" and not route.path.startswith("api/")
        assert anonymous.status_code == (302 if is_a_page else 403), route
        assert [ask(it, route, books).status_code for it in outsiders] == [403] * 5, route
        assert teachers.ok if Role.TEACHER in roles else teachers.status_code == 403, route
        assert hers.ok if Role.STUDENT in roles else hers.status_code == 403, route
        assert (his.status_code == 403) == (Role.STUDENT not in roles), route
        assert receipt not in his.text and "100 / 100" not in his.text, route
        if re.search("feedback|result", route.path):
            assert his.status_code == 404, route
        for reply in hers, his, teachers, anonymous:
            assert reply.headers["Cache-Control"] == "private, no-store"
            assert reply.headers["Content-Security-Policy"].startswith("default-src 'none'")

    assert html_of(ada.get("nim")).find(id="mark").text == "100 / 100"
    assert ada.get("api/assignments/nim/feedback").json()["receipt"] == receipt
    for path in "nim/result", "nim/feedback":
        assert ada.get(path).headers["Content-Security-Policy"].endswith("; sandbox")
    assert nim_course.students("nim") == ["ada"]


def test_what_is_not_in_the_table_or_not_published_is_not_found(site):
    ada = site.visitor("ada", "class", "staff")
    assert ada.put(HAND_INS, data=b"x").status_code == ada.head("").status_code == 405
    for path in "../another/", "nim/source/x", "..%2Fsource%2Fnim/zip", "%00/zip":
        assert ada.get(path).status_code == 404, path
    site.office.publish("nim", withdraw=True)
    hidden, unknown = ada.get("api/assignments/nim/zip"), ada.get("api/assignments/none/zip")
    assert (hidden.status_code, hidden.json()) == (404, unknown.json())


def test_a_cookie_does_nothing_without_its_own_xsrf_token(site):
    ada, teacher = site.browser("ada", "class"), site.browser("tess", "staff")
    hers, theirs = (html_of(it.get("nim")).form["action"] for it in (ada, teacher))
    files, withdraw = {"files": ("a.py", b"1")}, {"action": "withdraw"}
    for query in "", "?_xsrf=wrong", f"?{urlsplit(hers).query}":
        assert teacher.post(f"nim/publication{query}", data=withdraw).status_code == 403
    assert ada.post("nim/hand-ins", files=files).status_code == 403
    assert ada.post(HAND_INS, data=zipped({"a.py": b"1"})).status_code == 403
    assert ada.get("api/assignments", headers={"Sec-Fetch-Mode": "cors"}).status_code == 403
    assert receipts(ada) == []
    assert ada.post(hers, files=files).ok
    assert receipts(ada)[0]["files"] == ["a.py"]
    assert "students see nothing" in teacher.post(theirs, data=withdraw).text


def test_the_teachers_buttons(site):
    teacher = site.visitor("tess", "staff")
    for form, status, expected in [
        ({"action": "allow", "attempts": "3"}, 200, (False, 3)),
        ({"action": "allow", "attempts": "-1"}, 400, (False, 3)),
        ({"action": "release-marks"}, 200, (True, 3)),
        ({}, 400, (True, 3)),
        ({"action": "hide-marks"}, 200, (False, 3)),
    ]:
        assert teacher.post("nim/publication", data=form).status_code == status
        publication = site.office.overviews()[0].publication
        assert (publication.marks, publication.attempts) == expected


def test_a_page_left_open_does_not_publish_what_was_withdrawn(site):
    teacher = site.visitor("tess", "staff")
    site.office.publish("nim", withdraw=True)
    for action in "allow", "release-marks", "hide-marks":
        form = {"action": action, "attempts": "1"}
        assert teacher.post("nim/publication", data=form).status_code == 409
    assert site.office.overviews()[0].publication is None


@pytest.mark.filterwarnings("ignore:Object of type")  # from nbgrader's add_submission
def test_releasing_marks_asks_first_and_says_who_has_time_left(site, nim_course):
    with nim_course.gradebook() as gradebook:
        gradebook.update_or_create_assignment("nim", duedate=datetime(2020, 1, 1))
        gradebook.add_student("ada", first_name=MARKUP)
        gradebook.add_student("bob")
        gradebook.add_submission("nim", "ada").extension = timedelta(days=40_000)
        gradebook.db.commit()
    teacher = site.browser("tess", "staff")
    button = html_of(teacher.get("nim")).find("button", string="Release marks")
    question = html_of(teacher.get(button.parent["action"]))
    assert question.find(id="time-left").text.strip().endswith(f": {MARKUP} (ada)")
    assert question.find(id="shut-out").text == "bob"
    assert not site.office.overviews()[0].publication.marks
    teacher.post(question.form["action"], data={"action": question.button["value"]})
    assert site.office.overviews()[0].publication.marks


def test_the_quota_leaves_room_for_small_hand_ins_and_for_a_retry(site, monkeypatch):
    monkeypatch.setattr(quota, "QUOTA_MB", 5)
    monkeypatch.setattr(quota, "SMALL_MB", 1)
    ada, large = site.visitor("ada", "class"), b"#" * 2**20
    works = [large + b"1", large + b"2", large + b"3", b"4", b"5", b"4"]
    replies = [ada.post(HAND_INS, data=zipped({"a.py": it})) for it in works]
    assert [reply.status_code for reply in replies] == [201, 201, 413, 201, 413, 201]
    assert "there is room for 1 MB" in replies[2].text
    assert ada.post("nim/hand-ins", files={"files": ("a.py", b"6")}).status_code == 413
    assert len(receipts(ada)) == 3
    assert site.visitor("bob", "class").post(HAND_INS, data=zipped({"a.py": b"1"})).ok


def test_a_students_text_stays_text(site, nim_course):
    student = site.visitor(MARKUP, "class")
    refusal = student.post("nim/hand-ins", files={"files": ("a.zip", zipped({f"/{MARKUP}": b""}))})
    assert student.post(HAND_INS, data=zipped(work(nim_course, "nim") | {MARKUP: b"1"})).ok
    with nim_course.gradebook() as gradebook:
        gradebook.add_student("eve", first_name=MARKUP)
    for reply in refusal, student.get("nim"), site.visitor("tess", "staff").get("nim"):
        assert MARKUP in html_of(reply).text
        assert not html_of(reply).img


@contextmanager
def unfinished_upload(site, headers):
    connection = http.client.HTTPConnection(urlsplit(site.url).netloc, timeout=30)
    connection.putrequest("POST", PREFIX + HAND_INS)
    for name, value in headers.items():
        connection.putheader(name, value)
    connection.endheaders()
    yield connection
    connection.close()


def test_an_upload_is_refused_before_its_body_is_sent(site):
    ada, bob = site.visitor("ada", "class"), site.visitor("bob", "class")
    for _ in range(MOST_A_MINUTE):
        assert bob.post(HAND_INS, data=b"not a zip").status_code == 400
    for visitor, size, status in (Visitor(site), 9, 403), (ada, 2**40, 413), (bob, 9, 429):
        with unfinished_upload(site, {**visitor.headers, "Content-Length": size}) as upload:
            reply = upload.getresponse()
            assert (reply.status, b'"error"' in reply.read()) == (status, True)
    assert 0 < int(reply.headers["Retry-After"]) <= 60
    assert ada.post(HAND_INS, data=zipped({"a.py": b"1"})).status_code == 201


def test_an_upload_of_no_stated_size_is_refused_as_it_passes_the_limit(site):
    ada = site.visitor("ada", "class")
    with unfinished_upload(site, {**ada.headers, "Transfer-Encoding": "chunked"}) as upload:
        for _ in range(MOST_MB + 1):
            upload.send(b"100000\r\n" + bytes(2**20) + b"\r\n")
        assert upload.getresponse().status == 413
    assert receipts(ada) == []


def test_a_stalled_upload_gives_way_to_a_newer_one(site, monkeypatch):
    monkeypatch.setattr(gate, "MOST_ARRIVING", 1)
    ada = site.visitor("ada", "class")
    headers = {**ada.headers, "Content-Length": 9, "Expect": "100-continue"}
    with unfinished_upload(site, headers) as stalled:
        assert stalled.sock.recv(1, socket.MSG_PEEK)  # it has been let in
        assert ada.post(HAND_INS, data=zipped({"a.py": b"1"})).status_code == 201
        assert stalled.getresponse().status == 409
    with unfinished_upload(site, headers) as dropped:
        assert dropped.sock.recv(1, socket.MSG_PEEK)
    assert ada.post(HAND_INS, data=zipped({"a.py": b"2"})).status_code == 201
    assert len(receipts(ada)) == 2


def test_one_persons_requests_cannot_pile_up(site, monkeypatch):
    monkeypatch.setattr(gate, "MOST_WAITING", 1)
    ada, asked, answer = site.hub.token_for("ada", "class"), threading.Event(), threading.Event()

    def dawdle(student):
        if student == "ada":
            asked.set()
            answer.wait(30)
        return []

    monkeypatch.setattr(site.office, "assignments", dawdle)
    with ThreadPoolExecutor(1) as thread:
        first = thread.submit(Visitor(site, ada).get, "api/assignments")
        assert asked.wait(30)
        assert Visitor(site, ada).get("api/assignments").status_code == 429
        assert Visitor(site, ada).post(HAND_INS, data=zipped({"a.py": b"1"})).ok
        assert site.visitor("bob", "class").get("api/assignments").ok
        answer.set()
        assert first.result().ok
    assert Visitor(site, ada).get("api/assignments").ok


def test_a_slow_answer_from_the_hub_keeps_nobody_else_waiting(site):
    slow, asked, answer = site.hub.token_for("ada", "class"), threading.Event(), threading.Event()

    def dawdle(token):
        if token == slow:
            asked.set()
            answer.wait(60)

    site.hub.before_answering = dawdle
    with ThreadPoolExecutor(1) as thread:
        hers = thread.submit(Visitor(site, slow).get, "api/assignments")
        assert asked.wait(30)
        assert site.visitor("bob", "class").get("api/assignments").ok
        assert not hers.done()
        answer.set()
        assert hers.result().ok


def test_no_worker_can_inherit_the_services_token(site):
    assert "JUPYTERHUB_API_TOKEN" not in os.environ


def test_it_does_not_start_outside_a_hub(monkeypatch):
    monkeypatch.delenv("JUPYTERHUB_SERVICE_NAME", raising=False)
    assert "c.JupyterHub.services" in autograder("serve", status=1)


def test_the_reference_lists_the_routes():
    page = (ROOT / "docs/reference/hub.md").read_text()
    listed = re.findall(r"(?m)^\| `(GET|POST) /(\S*)` \| (\w+)", page)
    assert listed == [(route.method, route.path, route.role.title()) for route in ROUTES]
