"""`pull` and `push`, against the stand-in. Of `books`, the first is worth 100 and the other 60."""

import json
from datetime import datetime
from pathlib import Path

import keyring
import pytest
from click.testing import CliRunner

from autograder.cli import group
from autograder.course.deadlines import deadlines_of
from autograder.course.groups import groups_of
from autograder.course.holds import holds_of
from autograder.course.people import People
from autograder.errors import KitError
from autograder.files import read_folder, write_files, zipped
from autograder.lms.canvas_api import connection
from autograder.lms.canvas_api.connection import CanvasConnection
from autograder.lms.canvas_api.push_plan import require_plain_points
from autograder.lms.canvas_api.remote import CanvasAssignment, address
from tests.helpers import autograder, configure, exported

from .canvas_stand_in import DUE, TOKEN, StandIn

ANN, BO, CY, DI = 101, 102, 103, 104
LATE = "2020-03-05T12:00:00Z"  # by one day
PER_DAY = 'c.AssignLatePenalties.plugin_class = "autograder.course.late.PerDay"'
USERS = "courses/12/users"


@pytest.fixture
def canvas(monkeypatch):
    canvas = StandIn()
    for user, name in {ANN: "Ann Ash", BO: "Bo Birch", CY: "Cy Cole", DI: "Di Dale"}.items():
        canvas.enrol(user, name)
    monkeypatch.setenv("CANVAS_URL", canvas.site.origin)
    monkeypatch.setenv("CANVAS_TOKEN", TOKEN)
    monkeypatch.setattr(keyring, "get_password", lambda service, origin: None)
    monkeypatch.setattr(connection, "PAUSES", (0, 0, 0))
    yield canvas
    canvas.close()
    assert {token for at, _, token in canvas.heard if at != canvas.site.origin} <= {None}


def pull_and_grade(canvas):
    autograder("pull", "nim", canvas.url)
    autograder("grade", "nim")


def push(*options, status=0):
    return autograder("push", "nim", "--yes", *options, status=status)


def test_a_week_with_every_kind_of_failure(quick_course, canvas, books):
    canvas.enrol(999, "Test Student", kind="student_view")
    canvas.submit(999, {"nim.ipynb": books[0]})
    canvas.submit(ANN, {"nim.ipynb": books[1]}, "2020-03-01T09:00:00Z")
    canvas.submit(ANN, {"nim-1.ipynb": books[0]})
    (last,) = canvas.submit(BO, {"1_2_work.zip": zipped({"nim/nim.ipynb": books[1]})})
    canvas.fail(f"/files/{last['id']}", *[(503, b"")] * 4)
    said = autograder("pull", "nim", f"{canvas.url}?module_item_id=5", "--verbose", status=1)
    assert quick_course.students("nim") == []
    said += autograder("pull", "nim", canvas.url, "--verbose")
    autograder("pull", "nim")
    assert canvas.count(r"GET /\d+$") == 3  # each file once, and not the Test Student's
    assert list(People(quick_course).everyone) == ["101", "102", "103", "104"]
    assert read_folder(Path("submitted/101/nim"), []) == {
        "nim-1.ipynb": books[0], "timestamp.txt": b"2020-03-04 12:00:00 UTC"
    }  # fmt: skip
    assert [p.read_bytes() for p in Path("imports/nim/earlier").glob("101/*/*")] == [books[1]]

    autograder("grade", "nim")
    assert "Cy Cole (103), Di Dale (104)" in autograder("push", "nim", "--dry-run")
    assert "Send these" in CliRunner().invoke(group, ["push", "nim"], input="n\n").output
    assert canvas.count("PUT|POST") == 0
    canvas.fail("PUT", (429, b""), "lose the reply")
    said += push("--verbose", status=1)
    assert canvas.scores() == {ANN: 100}
    canvas.uploads_redirect = False
    assert "right: 2 of 2" in push()
    assert canvas.scores() == {ANN: 100, BO: 60}
    for user in (ANN, BO):
        page = Path(f"feedback/{user}/nim/nim.html").read_bytes()
        assert canvas.files_for(user) == [("feedback-nim.html", page)]
    writes = canvas.count("PUT|POST")
    assert "To send: 0" in autograder("push", "nim")
    assert canvas.count("PUT|POST") == writes
    assert TOKEN not in said and "key-to-the-file" not in said
    assert not any(TOKEN.encode() in file for file in read_folder(Path(), []).values())


@pytest.mark.slow
def test_pulls_and_downloads_can_be_mixed(quick_course, canvas, books, tmp_path):
    def download(file, content):
        write_files(tmp_path / str(file["id"]), {f"ashann_101_{file['id']}_nim.ipynb": content})
        return autograder("import", "nim", tmp_path / str(file["id"]))

    (first,) = canvas.submit(ANN, {"nim.ipynb": books[1]})
    download(first, books[1])
    assert "unchanged" in autograder("pull", "nim", canvas.url)
    assert "unchanged" in download(first, books[1])
    autograder("grade", "nim")
    (second,) = canvas.submit(ANN, {"nim.ipynb": books[0]}, "2020-03-04T13:00:00Z")
    assert "Canvas has newer work" in push()
    assert canvas.scores() == {}
    download(second, books[0])
    autograder("grade", "nim")
    push()
    assert canvas.scores() == {ANN: 100}
    assert "Wrote 1 marks" in autograder("export", "nim", "--to", "canvas")
    assert "add --force" in autograder("pull", "nim", f"{canvas.url}6", status=1)


@pytest.mark.slow
def test_students_keep_the_ids_that_they_have_here(quick_course, canvas, books):
    with quick_course.gradebook() as gradebook:
        for student in ("ann", "bo"):
            gradebook.add_student(student)
    canvas.enrol(105, "伟 王")
    canvas.team("Otters", ANN, BO)
    (file,) = canvas.submit(BO, {"nim.ipynb": books[0]})
    canvas.submit(105, {"../nim.ipynb": books[1]})
    pull_and_grade(canvas)
    assert quick_course.students("nim") == ["105", "ann", "bo"]
    write_files(Path("download"), {f"otters_102_{file['id']}_nim.ipynb": books[0]})
    assert "unchanged" in autograder("import", "nim", "download")
    push()
    assert canvas.scores() == {ANN: 100, BO: 100, 105: 60}


def test_due_dates_follow_canvas_and_our_extension_stays(quick_course, canvas):
    def days():
        found = deadlines_of(quick_course, "nim", map(str, canvas.users))
        return [until.day for until in found.values()]

    canvas.work[CY]["cached_due_date"] = "2020-03-06T17:00:00Z"
    canvas.work[DI]["cached_due_date"] = "2020-03-02T17:00:00Z"
    autograder("pull", "nim", canvas.url)
    assert days() == [4, 4, 6, 2]
    autograder("extend", "nim", "101", "--days", 5)
    for user in (ANN, BO, CY):
        canvas.work[user]["cached_due_date"] = "2020-03-05T17:00:00Z"
    assert "is now due" in autograder("pull", "nim")
    assert days() == [10, 5, 5, 2]
    autograder("due", "nim", "2020-03-05 18:00+00:00")
    assert "The later counts" in autograder("pull", "nim")
    assert deadlines_of(quick_course, "nim", ["102"]) == {"102": datetime(2020, 3, 5, 18)}


def test_what_we_cannot_be_sure_of_is_held_back(quick_course, canvas, books):
    for user, name in enumerate(["Ed Elm", "Flo Fir", "Gus Gum", "Hal Hay", "Ivy Ilex"], 105):
        canvas.enrol(user, name)
    canvas.submit(ANN, {"nim.ipynb": books[1]})
    autograder("pull", "nim", canvas.url)
    canvas.submit(ANN, {"picture.png": b"of the page"}, LATE, "online_url")
    canvas.submit(BO, {}, kind="online_text_entry")
    canvas.submit(CY, {"nim.ipynb": books[0], "data.csv": b"1"})[1]["size"] = 2**30
    del canvas.files[canvas.submit(DI, {"nim.ipynb": books[0]})[0]["id"]]
    canvas.work[105]["excused"] = True
    for user, status in {106: "missing", 107: "none"}.items():
        canvas.submit(user, {"nim.ipynb": books[0]})
        canvas.work[user]["late_policy_status"] = status
    del canvas.work[108]
    canvas.submit(109, {"nim.ipynb": books[0]})
    canvas.work[109]["cached_due_date"] = None
    assert "data.csv is too large" in autograder("pull", "nim", status=1)
    words = "link,text entry,we lack,we lack,excused,missing,none,not assigned,no due date"
    holds = holds_of(quick_course, "nim")
    for user, word in enumerate(words.split(","), ANN):
        assert word in holds[str(user)][0]
    autograder("grade", "nim")
    assert {score for _, score in exported("nim").values()} == {""}
    autograder("accept", "nim", "101")
    push()
    assert canvas.scores() == {ANN: 60}


def test_a_mark_changed_in_canvas_stays(quick_course, canvas, books, monkeypatch):
    canvas.assignment |= {"points_possible": 10.0, "post_manually": True}
    for user in (ANN, BO, CY):
        canvas.submit(user, {"nim.ipynb": books[1]})
    pull_and_grade(canvas)
    monkeypatch.setattr("click.confirm", lambda *_, **__: canvas.work[CY].update(excused=True))
    said = autograder("push", "nim", status=1)
    assert "changed in Canvas during this push" in said and "2 mark(s) are hidden" in said
    assert canvas.scores() == {ANN: 6, BO: 6}
    canvas.work[BO]["entered_score"] = 9.0
    autograder("adjust", "nim", "101", "--points", 10, "--reason", "Appeal")
    assert "Bo Birch (102) has 9 in Canvas, and 6 here" in push()
    assert canvas.scores() == {ANN: 7, BO: 9}
    canvas.fail("PUT", (200, {}))  # accepted, and not done
    assert "Read back, Canvas has 9" in push("--overwrite", "Bo Birch", status=1)
    push("--overwrite", "Bo Birch", "--overwrite", "103")
    assert canvas.scores() == {ANN: 7, BO: 6}


def test_lateness_is_charged_once(quick_course, canvas, books):
    configure(PER_DAY)
    canvas.percent_a_day = 20
    for user in (ANN, BO):
        canvas.submit(user, {"nim.ipynb": books[0]}, LATE)
    pull_and_grade(canvas)
    autograder("extend", "nim", "102", "--days", 2)
    assert "Canvas would deduct too" in push()
    assert canvas.scores() == {}
    canvas.percent_a_day = 0
    canvas.work[ANN]["cached_due_date"] = LATE
    assert "due date has changed in Canvas; run autograder pull nim): Ann" in push()
    canvas.work[ANN]["cached_due_date"] = DUE
    push()
    assert canvas.scores() == {ANN: 90, BO: 100}
    autograder("export", "nim", "--late-by", "lms")
    canvas.percent_a_day = 20
    said = push()
    assert canvas.scores()[ANN] == 80 and "Canvas took 20 from Ann" in said
    assert "give them their extension there too): Bo" in said


def test_one_members_mark_and_feedback_reach_no_other(quick_course, canvas, books):
    canvas.team("Team 1", ANN, BO)
    canvas.team("team 1", CY, DI)
    canvas.submit(ANN, {"nim.ipynb": books[0]})
    canvas.submit(DI, {"nim.ipynb": books[1]})
    pull_and_grade(canvas)
    assert len(set(groups_of(quick_course, "nim").values())) == 2
    autograder("adjust", "nim", "102", "--points", -10, "--reason", "Missed the demonstration")
    assert "their whole group" in push()
    assert canvas.scores() == {CY: 60, DI: 60}
    canvas.assignment["grade_group_students_individually"] = True
    push()
    assert canvas.scores() == {ANN: 100, BO: 90, CY: 60, DI: 60}
    told = [[b"demonstration" in page for _, page in canvas.files_for(u)] for u in (ANN, BO)]
    assert told == [[False], [True]]
    canvas.groups.clear()
    canvas.team("Movers", ANN, CY)
    assert "have different submissions" in autograder("pull", "nim")


def test_each_is_handed_their_own_zip_once(quick_course, canvas):
    autograder("pull", "nim", canvas.url)
    write_files(Path("release/nim-versions"), {"nim-101.zip": b"Ann's", "nim-102.zip": b"Bo's"})
    push("--hand-out")
    assert "no zip of their own" in push("--hand-out")
    found = [canvas.files_for(user) for user in (ANN, BO, CY)]
    assert found == [[("nim.zip", b"Ann's")], [("nim.zip", b"Bo's")], []]
    assert canvas.scores() == {}


def test_a_course_that_names_another_host_gets_no_token(quick_course, canvas):
    link = {"format": 1, "url": f"{canvas.store.origin}/courses/12/assignments/345"}
    write_files(Path("imports/nim"), {"canvas-link.json": json.dumps(link).encode()})
    assert f"no token for {canvas.store.origin}" in autograder("pull", "nim", status=1)
    assert canvas.heard == []


@pytest.mark.parametrize(
    "setting",
    [
        {"published": False}, {"anonymous_grading": True}, {"moderated_grading": True},
        {"grading_type": "letter_grade"}, {"grading_type": "pass_fail"}, {"points_possible": None},
    ],
)  # fmt: skip
def test_assignments_that_are_refused(canvas, setting):
    canvas.assignment |= setting
    with pytest.raises(KitError, match="“Nim”"):
        require_plain_points(CanvasAssignment(canvas.url))


def test_addresses():
    speed_grader = "https://A.example:443/courses/1/gradebook/speed_grader?assignment_id=2"
    assert address(speed_grader) == ("https://a.example", "1", "2")
    for start in ["http://a.example", "http://localhost.example", "https://me:pw@a.example", "a"]:
        with pytest.raises(KitError, match="with https"):
            address(f"{start}/courses/1/assignments/2")


def test_reading_outlasts_throttles_stalls_and_breaks(canvas, monkeypatch):
    monkeypatch.setattr(connection, "SILENCE", 0.3)
    monkeypatch.setattr(connection, "PAUSES", (1, 2, 3, 4, 5, 6))
    monkeypatch.setattr(connection.time, "sleep", (pauses := []).append)
    throttles = (429, b"", {"Retry-After": "9999"}), (403, b"403 Forbidden (Rate Limit Exceeded)")
    canvas.fail("page=[0-9a-f]{8}", *throttles, "stall", "break off")
    api = CanvasConnection(canvas.site.origin)
    assert [user["id"] for user in api.every(USERS)] == [ANN, BO, CY, DI]
    assert pauses[0] == 60
    canvas.fail("users", (403, {"message": f"{TOKEN} may not"}))
    with pytest.raises(KitError, match="TOKEN may not"):
        api.every(USERS)


def test_the_token_stays_with_its_origin(canvas, monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login me password other")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.delenv("CANVAS_URL")
    monkeypatch.setattr(keyring, "get_password", lambda _, at: {canvas.site.origin: TOKEN}[at])
    api = CanvasConnection(canvas.site.origin)
    file = canvas.attach("a.json", b"[]")
    assert api.download(file["url"]) == api.download(f"{canvas.store.origin}/{file['id']}") == b"[]"
    canvas.fail("users", (302, b"", {"Location": f"{canvas.store.origin}/{file['id']}"}))
    with pytest.raises(KitError, match="did not answer as Canvas does"):
        api.every(USERS)
    canvas.next_pages_at = canvas.store.origin
    with pytest.raises(KitError, match="another host"):
        api.every(USERS)
    monkeypatch.setattr(keyring, "get_password", lambda *_: "two\nlines")
    with pytest.raises(KitError, match="odd character"):
        CanvasConnection(canvas.site.origin)
    monkeypatch.setattr(keyring, "get_password", lambda *_: TOKEN)
    secure = CanvasConnection(canvas.site.origin.replace("http", "https"))
    with pytest.raises(KitError, match="not https"):
        secure.download(file["url"])
