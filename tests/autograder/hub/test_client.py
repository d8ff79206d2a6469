"""The students' package, against a scripted server. tests/browser/test_hub.py has the real one."""

import ast
import io
import json
import os
import shutil
import sys
import threading
import zipfile
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from nbgrader.coursedir import CourseDirectory
from nbgrader.exchange import ExchangeError
from nbgrader.server_extensions.validate_assignment.handlers import ValidateAssignmentHandler
from traitlets.config import Config

from autograder.authoring.unpacking import members
from autograder.course.master import load_master
from autograder.files import read_folder, write_files, zipped
from autograder.hub.client import build_wheel
from autograder.hub.client.student_exchange import exchange, panel, service
from autograder.kit import shipped_assignments
from autograder.site.search import site_leaks
from tests.helpers import ROOT, autograder, cell

SOURCE = ROOT / "autograder/hub/client"
RECEIPT = {"id": "r1", "time": "2026-03-01T11:00:00+01:00", "files": ["a.ipynb"], "is_late": False}
STANDING = {
    "name": "nim", "title": "<Nim>", "receipts": [RECEIPT], "place": 3, "result": None,
    "attempts_left": None, "mark": None, "has_feedback": False, "notice": "", "page": "/nim",
}  # fmt: skip


@contextmanager
def scripted():
    """It gives its `replies` in turn, and hangs up for None."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            server.asked.append((self.path, self.headers["Authorization"], body))
            if reply := server.replies.pop(0):
                status, content, *headers = reply
                self.send_response(status)
                for header in headers:
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(
                    content if type(content) is bytes else json.dumps(content).encode()
                )

        do_POST = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.replies = [], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture
def hub(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(exchange.ExchangeStep, "last_refusal", "")
    monkeypatch.setattr(service.RETRY, "backoff_factor", 0)
    with scripted() as server:
        monkeypatch.setenv("AUTOGRADER_URL", f"{server.url}/services/autograder/")
        monkeypatch.setenv("JUPYTERHUB_API_TOKEN", "secret")
        yield server


def do(step, **options):
    return step(coursedir=CourseDirectory(assignment_id="nim"), **options).start()


def test_fetch_adds_what_is_missing_and_touches_nothing_else(hub, tmp_path):
    release = zipped({"nim/a.ipynb": b"blank", "nim/d/run": b"1", "../out": b""}, ("nim/d/run",))
    hub.replies += [(200, release[:-30]), (200, release), (200, release)]
    with pytest.raises(ExchangeError, match="as they were"):
        do(exchange.FetchStep)
    assert os.listdir() == []
    do(exchange.FetchStep)
    (tmp_path / "nim/a.ipynb").write_text("mine")
    (tmp_path / "nim/d/run").unlink()
    do(exchange.FetchStep)
    assert read_folder(tmp_path, []) == {"nim/a.ipynb": b"mine", "nim/d/run": b"1"}
    assert os.access("nim/d/run", os.X_OK) and not (tmp_path.parent / "out").exists()


def test_submit_sends_only_work_and_repeats_the_same_bytes(hub, nim, tmp_path):
    shutil.copytree(nim.folder("release", "nim"), "nim")
    own = ["mine.py", "notes/feedback/a.txt", "lib/autograder/mine.py"]
    rest = [".ipynb_checkpoints/a.ipynb", "feedback/r0/a.html", "env/pyvenv.cfg", "x/y.pyc"]
    write_files(tmp_path / "nim", dict.fromkeys(own + rest, b""))
    hub.replies += [None, (503, b""), (201, RECEIPT), (500, b"")]
    do(exchange.SubmitStep)  # and the last fault does not undo the receipt
    ((path, token, body),) = set(hub.asked[:3])
    assert (path, token) == ("/services/autograder/api/assignments/nim/hand-ins", "Bearer secret")
    sent = set(zipfile.ZipFile(io.BytesIO(body)).namelist())
    assert {"nim.ipynb", *own} <= sent and sent.isdisjoint(rest)
    assert [name for name in sent if name.startswith(("autograder/", "gamelib/"))] == []


def test_a_large_data_file_is_sent_back_only_if_it_has_changed(hub, tmp_path):
    large = bytes(2**20 + 1)
    hub.replies += [(200, zipped({f"nim/{n}": large for n in ("a.ipynb", "same.csv", "new.csv")}))]
    do(exchange.FetchStep)
    (tmp_path / "nim/new.csv").write_bytes(large + b"1")
    hub.replies += [(201, RECEIPT), (200, STANDING)]
    do(exchange.SubmitStep)
    assert zipfile.ZipFile(io.BytesIO(hub.asked[1][2])).namelist() == ["a.ipynb", "new.csv"]


@pytest.mark.parametrize(
    ("replies", "words"),
    [
        ([(429, {"error": "Wait 9 s."}, ("Retry-After", "9"))], "^Wait 9 s.$"),
        ([None] * 3, "may not have arrived"),
        ([(503, b"<html>")] * 3, "may not have arrived"),
        ([(200, b"<html>Log in", ("Content-Type", "text/html"))], "did not take"),
    ],
)
def test_a_hand_in_with_no_receipt_says_why(hub, tmp_path, replies, words):
    write_files(tmp_path, {"nim/a.ipynb": b""})
    hub.replies += replies
    with pytest.raises(ExchangeError, match=words):
        do(exchange.SubmitStep)
    assert len(hub.asked) == len(replies)


def test_the_token_follows_no_redirect_and_no_proxy(hub, monkeypatch):
    with scripted() as other:
        monkeypatch.setenv("http_proxy", other.url)
        monkeypatch.setenv("no_proxy", "")
        hub.replies.append((307, b"", ("Location", other.url)))
        with pytest.raises(ExchangeError, match="HTTP 307"):
            do(exchange.FetchStep)
    assert len(hub.asked) == 1 and other.asked == []


def test_the_list_shows_the_queue_and_then_says_when_a_saved_result_is_old(hub, tmp_path):
    def row(standing, cached=True):
        hub.replies.append((200, {"course_id": "c", "assignments": [standing]}))
        (listed,) = do(exchange.ListStep, config=Config({"ExchangeList": {"cached": cached}}))
        return listed["submissions"][0] if cached else listed

    line = "2026-03-01 10:00:00 UTC, receipt r1. Number 3 in the queue."
    assert row(STANDING)["timestamp"] == line
    hub.replies.append((200, STANDING))
    do(exchange.FeedbackStep)
    assert "&lt;Nim&gt;" in (tmp_path / "nim/feedback/r1" / exchange.RESULT).read_text()
    assert row(STANDING)["has_local_feedback"] and not row(STANDING)["feedback_updated"]
    assert row(STANDING | {"place": None, "result": {"text": "2 of 3"}})["feedback_updated"]
    assert row(STANDING, cached=False)["status"] == "released"


def test_the_panel_shows_why_a_fetch_was_refused(hub, tmp_path):
    steps = {"list": exchange.ListStep, "fetch_assignment": exchange.FetchStep}
    names = {key: f"{step.__module__}.{step.__name__}" for key, step in steps.items()}
    (tmp_path / "nbgrader_config.json").write_text(json.dumps({"ExchangeFactory": names}))
    manager = panel.WordedList()
    manager.root_dir = str(tmp_path)
    hub.replies += [(404, {"error": "Withdrawn."}), (403, {"error": "Not enrolled."})]
    manager.fetch_assignment("c", "nim")
    assert manager.list_assignments("c") == {"success": False, "value": "Withdrawn."}
    assert manager.list_courses() == {"success": False, "value": "Not enrolled."}


def test_validate_claims_no_success_where_no_check_ran(tmp_path):
    retyped = cell("check()", "q", "markdown", grade=True, points=1, cell_type="code", checksum="")
    notebook = {"cells": [retyped], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    (tmp_path / "a.ipynb").write_text(json.dumps(notebook))
    handler = object.__new__(panel.CarefulValidation)
    handler.application = SimpleNamespace(settings={"root_dir": str(tmp_path)})
    stock = ValidateAssignmentHandler.validate_notebook(handler, "a.ipynb")
    assert list(stock["value"]) == ["type_changed"]  # which the panel takes for a success
    assert handler.validate_notebook("a.ipynb")["value"]["changed"]


@pytest.mark.parametrize(
    "step", [exchange.ReleaseStep, exchange.CollectStep, exchange.ReleaseFeedbackStep]
)
def test_an_instructors_step_names_our_command(hub, step):
    with pytest.raises(ExchangeError, match=r"autograder (publish nim|status)"):
        do(step)


def test_the_package_imports_nothing_of_the_kit():
    paths = SOURCE.glob("student_exchange/*.py")
    nodes = [node for path in paths for node in ast.walk(ast.parse(path.read_bytes()))]
    used = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    used += [n.module for n in nodes if isinstance(n, ast.ImportFrom) and n.level != 1]
    tops = {name.partition(".")[0] for name in used} - sys.stdlib_module_names
    assert tops == {"jupyter_server", "nbformat", "nbgrader", "requests"}


def test_the_wheel_holds_no_answer_and_the_search_would_find_one(template, tmp_path):
    autograder("wheel", tmp_path)
    (wheel,) = tmp_path.glob("*.whl")
    masters = [load_master(template, folder.name) for folder in shipped_assignments()]

    def found(path):
        site = {path.name: path.read_bytes()}
        return [f.words for f in site_leaks([], site, [], [], list(site), masters)]

    assert len(masters) == 4 and found(wheel) == []
    assert any(name.endswith("/exchange.py") for name, _ in members("", wheel.read_bytes()))

    spoilt = shutil.copytree(SOURCE, tmp_path / "spoilt")
    for number, master in enumerate(masters):
        answers = [c.source for cells in master.model.values() for c in cells if c.is_answer]
        (spoilt / f"student_exchange/planted{number}.py").write_text(max(answers, key=len))
    words = " ".join(found(build_wheel(spoilt, spoilt)))
    assert [f"planted{number}.py holds" in words for number in range(4)] == [True] * 4
