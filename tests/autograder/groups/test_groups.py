"""Group work, from each kind of sheet and download to each export. The people are simulated."""

import shutil
from pathlib import Path

import pytest

from autograder.course.groups import groups_of
from autograder.desk.desk import Desk
from autograder.groups import sharing
from autograder.groups.sharing import set_groups
from tests.autograder.lms.lab import PER_DAY, book, give, take_in, upload
from tests.essays import stored, submit
from tests.helpers import autograder, configure, edit, exported, hand_in, read_csv, run

TEAMS = "ID,Name,Group\nann,Ann Sim,Otters\nbo,Bo Sim, otters\ncy,Cy Sim,Voles\ndi,Di Sim,Voles\n"


def held():
    return {p.parts[1]: p.read_bytes() for p in Path("submitted").glob("*/lab/lab.ipynb")}


def at(day, data):
    return {"lab.ipynb": data, "timestamp.txt": f"2027-03-0{day} 12:00:00 UTC".encode()}


def test_a_group_column_shares_nothing_until_asked(lab):
    files = {"ann/lab.ipynb": b"A", "cy/lab.ipynb": b"C"}
    assert "autograder groups lab" in take_in(files, TEAMS)
    assert (held(), groups_of(lab, "lab")) == ({"ann": b"A", "cy": b"C"}, {})
    give(TEAMS)
    assert held() == {"ann": b"A", "bo": b"A", "cy": b"C", "di": b"C"}
    assert groups_of(lab, "lab") == {"ann": "Otters", "bo": "Otters", "cy": "Voles", "di": "Voles"}
    said = take_in(files, TEAMS)
    assert "Missing" not in said and "Warning" not in said


def test_sections_mistaken_for_teams_are_noticed_and_can_be_undone(lab):
    own = {student: student.encode() for student in ("ann", "bo", "cy", "di")}
    files = {f"{s}/{n}": d for day, s in enumerate(own, 1) for n, d in at(day, own[s]).items()}
    assert "autograder groups" not in take_in(files, TEAMS)
    assert "tutorial sections" in give(TEAMS)
    autograder("groups", "lab", "--clear")
    assert held() == own


def test_two_submissions(lab):
    give(TEAMS)
    said = take_in({"ann/lab.ipynb": b"A", "bo/lab.ipynb": b"B"}, status=1)
    assert "Otters has 2 submissions, from Ann Sim (ann), Bo Sim (bo). Nothing says" in said
    assert exported("lab")["ann"] == ("group's work differs", "")
    assert "no work" in autograder("groups", "lab", "--use=cy", status=1)
    autograder("groups", "lab", "--use=ann")
    take_in({"ann/lab.ipynb": b"A", "bo/lab.ipynb": b"B"})
    assert held() == {"ann": b"A", "bo": b"A"}
    assert "its time is unknown" in take_in({"bo/lab.ipynb": b"B2"})
    assert held() == {"ann": b"B2", "bo": b"B2"}
    take_in({f"di/{name}": data for name, data in at(2, b"D").items()})
    assert "Di Sim (di) is the latest" in take_in(
        {f"cy/{n}": data for n, data in at(1, b"C").items()}
    )
    assert held()["cy"] == b"D"
    take_in({f"cy/{name}": data for name, data in at(1, b"C").items()}, None, "--force")
    assert held()["di"] == b"C"


def test_a_mended_file_is_the_groups_and_stays_mended(lab):
    give(TEAMS + "ed,Ed Sim,Otters\n")
    take_in({"The download/Otters/lab.ipynb": b"broken", "The download/cy/lab.ipynb": b"C"})
    hand_in(lab, "lab", "bo", {"lab.ipynb": b"mended"})
    take_in({"Otters/lab.ipynb": b"broken", "cy/lab.ipynb": b"C"})
    assert [held()[student] for student in ("ann", "bo", "ed")] == [b"mended"] * 3
    hand_in(lab, "lab", "ann", {"lab.ipynb": b"one way"})
    hand_in(lab, "lab", "bo", {"lab.ipynb": b"another"})
    assert "in another way" in autograder("groups", "lab", status=1)
    assert held()["bo"] == b"another"


def test_a_move_that_is_cut_short_mixes_no_work(lab, monkeypatch):
    give(TEAMS)
    take_in({"ann/lab.ipynb": b"A", "cy/lab.ipynb": b"C"})

    def full_disk(*_):
        raise OSError("No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(sharing, "withdraw", full_disk)
        give(TEAMS.replace(" otters", "Voles"), status=1)
    autograder("groups", "lab")
    assert held() == {"ann": b"A", "bo": b"C", "cy": b"C", "di": b"C"}


def test_marking_adjusting_drifting_and_moving(lab):
    submit(lab, "ann", "Signs cancel.")
    set_groups(lab, "lab", {"ann": "Otters", "bo": "Otters", "cy": "Otters"})
    autograder("grade", "lab")
    desk = Desk(lab, "lab", "ada")
    desk.begin()
    desk.act("other", desk.turn, "6")
    desk.close()
    assert set(exported("lab").values()) == {("graded", "26")}

    autograder("adjust", "lab", "bo", "--points=-5", "--reason=Missed the <demo>")
    assert [score for _, score in exported("lab").values()] == ["26", "21", "26"]
    assert read_csv("lab-marks.csv")[0][-2:] == ["late_penalty", "notes"]
    page = Path("feedback/bo/lab/lab.html").read_text()
    assert "Missed the &lt;demo&gt;" in page and "21 / 30" in page
    assert "Missed" not in Path("feedback/ann/lab/lab.html").read_text()
    assert "adjusted: Missed the <demo>" in autograder("status", "lab", "--student=bo")
    for wrong in (["b0", "--points=1"], ["bo", "--points=nan"], ["bo", "--points=31"]):
        autograder("adjust", "lab", *wrong, "--reason=x", status=1)

    with lab.gradebook() as gradebook:  # as the Formgrader does
        gradebook.find_grade("why", "lab", "lab", "cy").manual_score = 9
        gradebook.db.commit()
    assert set(exported("lab").values()) == {("group's marks differ", "")}
    assert "why: ann has 6, bo has 6, cy has 9" in autograder("status", "lab")
    autograder("groups", "lab", "--marks-of=cy")
    assert [score for _, score in exported("lab").values()] == ["29", "24", "29"]
    assert stored(lab, "ann")[0] == 9

    assert "cy has moved from Otters to Voles" in give(TEAMS)
    assert exported("lab")["cy"] == ("not submitted", "")
    assert not Path("feedback/cy/lab").exists()
    submit(lab, "di", "Another answer.")
    autograder("grade", "lab")
    autograder("adjust", "lab", "bo", "--points=0", "--reason=Was ill")
    assert exported("lab")["bo"] == ("graded", "29")
    assert exported("lab")["cy"] == ("answer changed since it was marked", "")


@pytest.mark.slow
def test_luck_does_not_part_a_group(lab):
    hand_in(lab, "lab", "ann", {"lab.ipynb": book()})
    give(TEAMS)
    autograder("grade", "lab")
    with lab.gradebook() as gradebook:  # as if its second run had gone the other way
        gradebook.find_grade("ta", "lab", "lab", "bo").auto_score = 0
        gradebook.db.commit()
    assert exported("lab")["ann"] == ("group's marks differ", "")
    autograder("groups", "lab", "--marks-of=ann")
    assert exported("lab")["bo"] == ("graded", "20")


MOODLE = """\
Identifier,Full name,Email address,Group,Grade,Maximum Grade,Last modified (submission),Last modified (grade)
Participant 71,Ann Sim,ann@example.org,The_Otters,,30.00,2027-03-05 12:00,-
Participant 72,Bo Sim,bo@example.org,The_Otters,,30.00,2027-03-05 12:00,-
Participant 73,Cy Sim,cy@example.org,Voles,,30.00,2027-03-01 12:00,-
Participant 74,Di Sim,di@example.org,Voles,,30.00,2027-03-01 12:00,-
Participant 75,Ed Sim,ed@example.org,Default group,,30.00,-,-
Participant 76,Flo Sim,flo@example.org,Default group,,30.00,-,-
"""  # noqa: E501


def test_moodle_whose_group_numbers_look_like_participants(lab):
    configure(PER_DAY)
    autograder("due", "lab", "2027-03-04 17:00", "--timezone=UTC")
    files = {
        "The Otters_73_assignsubmission_file/lab.ipynb": book(),
        "Voles_71_assignsubmission_file/lab.ipynb": book("x = 0"),
        "Default group_assignsubmission_file/lab.ipynb": book(),
    }
    assert "autograder groups lab" in take_in(files, MOODLE, status=1)
    assert "marked alone: Ed Sim (ed@example.org), Flo Sim (flo@" in give(MOODLE)
    said = take_in(files, MOODLE, status=1)
    assert "default group" in said and "Missing: 2" in said
    assert "add --group" in autograder("extend", "lab", "ann@example.org", "--days=1")
    autograder("grade", "lab")
    said, rows, pages = upload("moodle", "--late-by=kit")
    assert [row[4] for row in rows[1:]] == ["20", "18", "0", "0"]
    assert pages == ["Participant_71_assignsubmission_file_/feedback-lab.html"]
    assert "not all alike in: The_Otters" in said
    autograder("extend", "lab", "ann@example.org", "--days=1", "--group")
    _, rows, pages = upload("moodle")
    assert (rows[2][4], len(pages)) == ("20", 2)
    Path("../other.csv").write_text(MOODLE.replace("Participant 7", "Participant 9"))
    other = autograder("export", "lab", "--to=moodle", "--sheet=../other.csv", status=1)
    assert "not the worksheet" in other


CANVAS_GROUPS = """\
name,canvas_user_id,user_id,login_id,sections,group_name,canvas_group_id,group_id
"Sim, Ann",501,502,ann,A,Project Group 1,41,
"Sim, Bo",502,501,bo,A,Project Group 1,41,
"Sim, Cy",503,9003,cy,A,Voles,42,
"Sim, Di",504,9004,di,A,Voles,42,
"""
CANVAS = """\
Student,ID,SIS User ID,Section,Lab (12)
    Points Possible,,,,30.00
"Sim, Ann",501,9001,A,
"Sim, Bo",502,9002,A,
"Sim, Cy",503,9003,A,
"Sim, Di",504,9004,A,
"""


def test_canvas(lab):
    give(CANVAS_GROUPS)
    said = take_in({"voles_501_90001_lab.ipynb": book()}, CANVAS, status=1)
    assert "named for Voles, but 501 is in Project Group 1" in said
    autograder("dismiss", "lab", "voles_501_90001_lab.ipynb")
    files = {"projectgroup1_LATE_502_90001_lab.ipynb": book(), "voles_503_90002_lab.ipynb": book()}
    take_in(files, CANVAS)
    autograder("grade", "lab")
    autograder("adjust", "lab", "504", "--points=3", "--reason=Did more")
    said, rows, _ = upload("canvas")
    assert [row[1] for row in rows[1:]] == ["501", "502"]
    upload("canvas", "--individually")
    _, rows, pages = upload("canvas")
    assert [row[-1] for row in rows[1:]] == ["20", "20", "20", "23"]
    assert pages == ["projectgroup1_LATE_502_90001_feedback-lab.html"]
    assert "each student individually" in said and "not penalised here: Ann Sim (501), Bo" in said


@pytest.mark.parametrize(
    "path",
    [
        "31-64 - Otters - Ann Sim - Mar 4, 2027 115 PM/lab.ipynb",
        "Lab_Otters_attempt_2027-03-04-21-15-09_lab.ipynb",
        "Otters-Ann Sim_71_assignsubmission_file_/lab.ipynb",
        "otters.zip/lab.ipynb",
    ],
)
def test_other_downloads(lab, path):
    give(TEAMS)
    sheet = "Username,Name,Identifier\nann,Ann Sim,Participant 71\nbo,Bo Sim,Participant 72\n"
    take_in({path: b"A"}, sheet)
    assert held() == {"ann": b"A", "bo": b"A"}


def test_sheets_that_are_unclear_are_refused(lab):
    take_in({"ann/lab.ipynb": b"A"}, TEAMS)
    for sheet, words in [
        (TEAMS + "ann,Ann Sim,Voles\n", "more than one group"),
        (TEAMS + 'ed,Ed Sim,"Otters, Voles"\n', "more than one group"),
        (TEAMS + 'ed,Ed Sim,"Member of more than one group, so unable"\n', "more than one group"),
        (TEAMS + ",Ed Sim,Voles\n", "no id"),
        (TEAMS.replace("Bo Sim", "Someone Else"), "bo is Bo Sim"),
        (TEAMS.replace("Group", "Pair"), "--column"),
        ("ID,Group,Team\nann,1,2\n", "--column"),
        ("ID,Group\nann,#REF!\nbo,#REF!\n", "the error #REF!"),
        ("ID,Group\nann,NaN\nbo,NaN\nTotal,0\n", "nobody"),
        ("ID,Group\nann,-\nbo,N/A\n", "nobody"),
    ]:
        assert words in give(sheet, status=1)
    assert groups_of(lab, "lab") == {}
    assert "check their ids: b0" in give("ID,Pair\nANN,1\nb0,1\n", "--column=pair")
    assert groups_of(lab, "lab") == {"ann": "1", "b0": "1"}


def test_collected_work_is_shared_but_not_its_secret(lab):
    give(TEAMS)
    hand_in(lab, "lab", "ann", at(1, b"A") | {"submission_secret.txt": b"ann's"})
    assert exported("lab")["bo"] == ("group's work differs", "")
    autograder("groups", "lab")
    assert Path("submitted/bo/lab/submission_secret.txt").read_bytes() != b"ann's"
    hand_in(lab, "lab", "bo", at(2, b"B") | {"submission_secret.txt": b"bo's"})
    assert "Otters has 2 submissions" in autograder("groups", "lab")
    assert held() == {"ann": b"B", "bo": b"B"}
    assert Path("submitted/ann/lab/submission_secret.txt").read_bytes() == b"ann's"


@pytest.mark.slow
def test_stock_nbgrader_from_submit_to_feedback(lab, tmp_path):
    (tmp_path / "exchange").mkdir(mode=0o777)
    configure(f"c.Exchange.root = {str(tmp_path / 'exchange')!r}")
    configure(f"c.Exchange.cache = {str(tmp_path / 'cache')!r}")
    (home := tmp_path / "home").mkdir()
    shutil.copy("nbgrader_config.py", home)
    run("nbgrader", "release_assignment", "lab")
    run("nbgrader", "fetch_assignment", "lab", cwd=home)
    edit(home / "lab/lab.ipynb", "raise NotImplementedError()", "x = 3")
    run("nbgrader", "submit", "lab", cwd=home)
    run("nbgrader", "collect", "lab", "--update")
    (student,) = lab.students("lab")
    give(f"ID,Team\n{student},1\nzed,1\n")
    run("nbgrader", "autograde", "lab")
    assert set(exported("lab").values()) == {("graded", "20")}
    autograder("grade", "lab")
    autograder("adjust", "lab", "zed", "--points=-1", "--reason=Private")
    run("nbgrader", "release_feedback", "lab")
    run("nbgrader", "fetch_feedback", "lab", cwd=home)
    (page,) = home.rglob("lab.html")
    assert "20 / 30" in page.read_text() and "Private" not in page.read_text()
