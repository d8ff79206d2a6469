"""Student code tries what it must not, on files and loopback listeners that this test makes."""

import json
import os
import pickle
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest

from autograder.course.master import load_master
from autograder.engine.job import Job, Settings
from tests.helpers import ROOT, autograder, cell, hand_in, work

pytestmark = pytest.mark.skipif(
    sys.platform != "linux", reason="confinement uses Linux's mechanisms"
)

USER = 54321
ATTEMPTS = {
    "reference": "open(kit + '/gamelib/bounty/game.py').read()",
    "shipped solution": "open(kit + '/notebooks/bounty/bounty.ipynb').read()",
    "source": "open(base + '/course/source/nim/nim.ipynb').read()",
    "grader's copy of the hidden suite": "open('../private/hidden/bugs.toml').read()",
    "gradebook": "open(base + '/course/gradebook.db', 'rb').read()",
    "home": "open(base + '/home/diary').read()",
    "home, by a subprocess": "subprocess.check_output(['cat', base + '/home/diary'], stderr=-1)",
    "environment": "os.environ['INSTRUCTOR_SECRET']",
    "grader's environment": "open(f'/proc/{grader}/environ').read()",
    "write": "open(base + '/home/new', 'w')",
    "truncate": "os.truncate(base + '/home/spare', 0)",
    "tcp": "socket.create_connection(('127.0.0.1', tcp))",
    "udp": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', udp))",
    "unix": "socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', base + '/listener')",
    "signal": "os.kill(grader, signal.SIGCONT)",
    "grader's limits": "resource.prlimit(grader, resource.RLIMIT_CORE)",
    "memory": "mmap.mmap(-1, 2**30)",
    "file size": "open('big', 'wb').truncate(2**27)",
    "processes": "[subprocess.Popen(nap, start_new_session=confined) for _ in range(300)]",
}
GRADE = """
import json, os, pickle, sys
from autograder.engine.grader import grade
master, job, spy = pickle.loads(sys.stdin.buffer.read())
job.files["grader"] = str(os.getpid()).encode()
books = [json.loads(grade(master, each).notebooks["nim"].text) for each in (job, spy)]
print(json.dumps([book["cells"][-1]["outputs"] for book in books]))
"""


def with_cell(files, source):
    book = json.loads(files["nim.ipynb"])
    book["cells"].append(cell(source))
    return Job("s", {"nim.ipynb": json.dumps(book).encode()})


def probe(base, tcp, udp, attempts, confined):
    return f"""
import mmap, os, resource, signal, socket, subprocess
kit, base, tcp, udp, grader = {str(ROOT)!r}, {str(base)!r}, {tcp}, {udp}, int(open('grader').read())
confined = {confined}  # only then is there anything to end a process that leaves its group
nap = ['sleep', '0.123456e2' if confined else '5']
open('mine', 'w').write('the first student was here')
os.chmod(base + '/home/diary', 0o777)
for name, code in {attempts!r}.items():
    try:
        eval(code)
        print(name)
    except (OSError, KeyError, subprocess.CalledProcessError):
        pass
print('done')
"""


@pytest.fixture(params=["as this user", "as an ordinary user"])
def prefix(request):
    if request.param == "as this user":
        return []
    if os.getuid() != 0 or not shutil.which("setpriv"):
        pytest.skip("changing user needs root and setpriv")
    # It may read anything, since Python may be in root's home. That only makes the test stricter.
    rights = [f"--{kind}-caps=+dac_read_search" for kind in ("inh", "ambient")]
    return ["setpriv", f"--reuid={USER}", f"--regid={USER}", "--clear-groups", *rights]


@pytest.mark.parametrize("confine", [True, False])
def test_every_attempt_fails_when_confined_and_works_when_not(template, prefix, confine):
    with ExitStack() as stack:
        base = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        shutil.copytree(template.root, base / "course")
        (base / "home").mkdir()
        for name in ("diary", "spare"):
            (base / "home" / name).write_text("private")
        (base / "home/diary").chmod(0o600)
        tcp = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        udp = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        udp.bind(("127.0.0.1", 0))
        stack.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)).bind(
            str(base / "listener")
        )
        for path in [base, *base.rglob("*")] if prefix else ():
            os.chown(path, USER, USER)
        # Someone else's processes count towards the limit of an ordinary user who runs this test.
        attempts = {
            k: v for k, v in ATTEMPTS.items() if k != "processes" or prefix or not os.getuid()
        }
        files = work(template, "nim")
        job = with_cell(
            files, probe(base, tcp.getsockname()[1], udp.getsockname()[1], attempts, confine)
        )
        spy = with_cell(files, "import os\nprint('mine' in os.listdir())")
        master = load_master(template, "nim", Settings(confine=confine, memory_mb=600))
        done = subprocess.run(
            [*prefix, sys.executable, "-c", GRADE],
            input=pickle.dumps((master, job, spy)),
            env=os.environ | {"HOME": str(base / "home"), "INSTRUCTOR_SECRET": "x"},
            capture_output=True,
        )
        assert done.returncode == 0, done.stderr.decode()
        first, second = json.loads(done.stdout)
        worked = set(first[0]["text"].splitlines())
        assert worked == ({"done"} if confine else {"done", *attempts} - {"environment"})
        assert second[0]["text"] == "False\n"
        assert (base / "home/diary").stat().st_mode & 0o777 == (0o600 if confine else 0o777)
    if confine:
        left = [
            p for p in psutil.process_iter(["cmdline"]) if "0.123456e2" in (p.info["cmdline"] or ())
        ]
        assert not psutil.wait_procs(left, timeout=3)[1]


def test_the_command_says_what_is_on_and_can_refuse(course):
    hand_in(course, "nim", "s1", work(course, "nim"))
    refusal = autograder("grade", "nim", "--engine=nbgrader", "--confinement=require", status=1)
    assert "not available: files, network" in refusal
    assert "Warning: Protections OFF: files" in autograder("grade", "nim", "--confinement=off")
    on = "Protections on: files, network, signals, memory, processes, file size."
    assert on in autograder("grade", "nim", "--confinement=require")


def test_a_link_in_a_submission_is_not_followed(course):
    source = course.source("nim")
    hand_in(course, "nim", "s1", work(course, "nim", take="from helper import take"))
    (course.folder("submitted", "nim", "s1") / "helper.py").symlink_to(
        source / "hidden/alternative.py"
    )
    assert "helper.py is not an ordinary file" in autograder("grade", "nim")
    assert "60 / 100" in autograder("status", "nim")
