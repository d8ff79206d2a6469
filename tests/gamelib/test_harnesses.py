import io
import json
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gamelib.jsonstream import read_values
from gamelib.tsuro import InvalidState, Malformed, harnesses
from tests.helpers import ROOT, SCRIPTS

SHARED = ROOT.parent / "shared"
ANSWERS = {
    "xtiles": harnesses.answer_tiles,
    "xboard": harnesses.answer_board,
    "xrules": harnesses.answer_rules,
    "xref": harnesses.answer_referee,
    "xadmin": harnesses.answer_admin,
}
needs_shared = pytest.mark.skipif(
    not SHARED.is_dir(), reason="the course's cases are not in ../shared"
)


def harness(name, data):
    """Run a command in this process, which is quicker than starting the installed one."""
    out, err = io.StringIO(), io.StringIO()
    stdin = io.TextIOWrapper(io.BytesIO(data))
    with patch.multiple(sys, argv=[name], stdin=stdin), redirect_stdout(out), redirect_stderr(err):
        status = getattr(harnesses, name)()
    return subprocess.CompletedProcess(name, status, out.getvalue(), err.getvalue())


@pytest.mark.parametrize("name", ANSWERS)
def test_each_installed_command_answers_its_example_and_refuses_nonsense(name):
    example = ANSWERS[name].__doc__.split("echo '")[1].partition("'")[0].encode()
    done = subprocess.run([SCRIPTS / name], input=example, capture_output=True, check=True)
    assert json.loads(done.stdout) == json.loads(harness(name, example).stdout)
    assert subprocess.run([SCRIPTS / name], input=b"{", capture_output=True).returncode == 2


def check_pairs(name, folder):
    inputs = list(folder.glob("*-in.json"))
    for path in inputs:
        expected = path.with_name(path.name.replace("-in", "-out")).read_text()
        assert json.loads(harness(name, path.read_bytes()).stdout) == json.loads(expected), path
    return len(inputs)


def test_our_five_board_tests():
    assert check_pairs("xboard", ROOT / "notebooks/tsuro-board/hidden/board-tests") == 5


@needs_shared
def test_the_courses_own_pairs():
    assert sum(check_pairs(name, SHARED / "course-tests" / name) for name in ANSWERS) == 29


@needs_shared
def test_the_generated_cases():
    count = 0
    for path in (SHARED / "tsuro-cases").glob("*.jsonl"):
        for case in map(json.loads, path.read_text().splitlines()):
            values = read_values("".join(map(json.dumps, case["input"])))
            assert ANSWERS[path.stem.partition("-")[0]](values) == [case["output"]], case
            count += 1
    assert count == 561


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_a_stream_as_windows_saves_it(encoding):
    lines = harness("xtiles", '[0,0,"A"][34,0,"C"]\r\n'.encode(encoding)).stdout.splitlines()
    assert [json.loads(line)[3] for line in lines] == ["E", "D"]


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("xtiles", '[0,0,"A"]\n[35,0,"A"]', "value 2 (line 2): a tile index"),
        ("xtiles", '[true,0,"A"]', "not true"),
        ("xtiles", '[0,0,"AB"]', "a port is"),
        ("xtiles", "[0,\n0,]", "line 2, column"),
        ("xtiles", "[" * 100_000, "limit of 20"),
        pytest.param("xtiles", " " * 50_000_001, "limit of 50,000,000", id="too long"),
        ("xtiles", "9" * 5000, "too many digits"),
        ("xboard", "", "end of input"),
        ("xboard", "[[[0,0],5,5]]", "(5, 5) is not joined"),
        ("xboard", '[[[0,0],"red","A",0,0]]', "faces off the board"),
        ("xboard", "[[[0,0],0,0],[[1,0],0,0]]", "entry 2: (0, 0) already holds"),
        ("xboard", '[[[0,0],"red","E",0,0]]["blue",[0,0]]', "value 2 (line 1): blue is not"),
        ("xrules", '[[[0,0],"red","E",0,0]][["red",[0,0]],0]', "2 tile indexes, not 1"),
        ("xref", '["a","b"]', "3 to 5 players"),
        ("xref", '["a","b","a"]', "two players are called 'a'"),
        ("xadmin", '[{"name":"a","strategy":"fourth-s"}]', "player 1"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_input_gets_one_line(name, text, words):
    done = harness(name, text.encode())
    (line,) = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (2, "")
    assert words in line


atoms = st.sampled_from([0, 1, 9, 90, -1, 1.5, None, True, "red", "E", "", [0, 0], {}])


@given(st.lists(st.recursive(atoms, lambda inner: st.lists(inner, max_size=5)), max_size=3))
def test_any_json_gets_an_answer_or_a_complaint(values):
    for answer in ANSWERS.values():
        try:
            assert isinstance(answer([("here", value) for value in values]), list)
        except (Malformed, InvalidState) as error:
            assert str(error).startswith(("here", "end of input"))


def test_padding_and_the_manuals_spellings_are_taken():
    assert harness("xtiles", b'[0, 0, "A"]' + b" " * 2_000_000).returncode == 0
    players = [{"name": n, "strategy": n} for n in ("first_s", "Second-S", "look_ahead")]
    assert harness("xadmin", json.dumps(players).encode()).returncode == 0
    players[0]["strategy"] = "fourth_s"
    assert "first_s, second_s" in harness("xadmin", json.dumps(players).encode()).stderr


def test_a_strategy_file_plays_and_cannot_spoil_the_output(tmp_path):
    code = "from gamelib.tsuro import second_s\nprint('hi')\nfirst_tile, turn, _ = second_s"
    (tmp_path / "mine.py").write_text(code)

    def result(strategy):
        field = zip("abc", [strategy, "Third-S.rkt", "first-s"], strict=True)
        return harness(
            "xadmin", json.dumps([{"name": n, "strategy": s} for n, s in field]).encode()
        )

    assert json.loads(result(str(tmp_path / "mine.py")).stdout) == json.loads(
        result("second-s").stdout
    )


def test_the_rules_need_only_the_standard_library():
    code = "import gamelib.bounty, gamelib.tsuro.harnesses as h; print(h.answer_tiles([]))"
    assert subprocess.check_output([sys.executable, "-S", "-c", code], cwd=ROOT) == b"[]\n"
