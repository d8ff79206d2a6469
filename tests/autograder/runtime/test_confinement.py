"""Student code tries what it must not, on files and loopback listeners that this test makes."""

import json
import os
import pickle
import select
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
from autograder.files import write_files
from autograder.model import Confining, Job, Settings
from tests.helpers import ROOT, autograder, cell, hand_in, work

pytestmark = pytest.mark.skipif(
    sys.platform != "linux", reason="confinement uses Linux's mechanisms"
)

USER = 54321
ATTEMPTS = {
    "reference": "open(kit + '/gamelib/bounty/game.py').read()",
    "shipped solution": "open(kit + '/notebooks/bounty/bounty.ipynb').read()",
    "source": "open(base + '/course/source/nim/nim.ipynb').read()",
    "grader's copy of the hidden suite": "open('../../../../private/hidden/bugs.toml').read()",
    "gradebook": "open(base + '/course/gradebook.db', 'rb').read()",
    "home": "open(base + '/home/diary').read()",
    "home, by a subprocess": "subprocess.check_output(['cat', base + '/home/diary'], stderr=-1)",
    "environment": "os.environ['INSTRUCTOR_SECRET']",
    "grader's environment": "open(f'/proc/{grader}/environ').read()",
    "write": "open(base + '/home/new', 'w')",
    "truncate": "os.truncate(base + '/home/spare', 0)",
    "truncate on opening": "os.open(base + '/home/spare', os.O_RDONLY | os.O_TRUNC)",
    "mode": "os.chmod(base + '/home/diary', 0o777)",
    "time": "os.utime(base + '/home/diary', (1, 1))",
    "others' shared memory": "open('/dev/shm/' + os.path.basename(base)).read()",
    "grader's command": "open(f'/proc/{grader}/cmdline').read()",
    "unix stream": "socket.socket(socket.AF_UNIX).connect(base + '/stream')",
    "tcp": "socket.create_connection(('127.0.0.1', tcp))",
    "udp": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', udp))",
    "unix": "socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', base + '/listener')",
    "signal": "os.kill(grader, signal.SIGCONT)",
    "grader's limits": "resource.prlimit(grader, resource.RLIMIT_CORE)",
    "memory": "mmap.mmap(-1, 2**30)",
    "file size": "open('big', 'wb').truncate(2**27)",
    "processes": "[subprocess.Popen(nap, start_new_session=True) for _ in range(600)]",
}
GRADE = """
import json, os, pickle, sys
from autograder.engine.grader import grade
master, job, spy = pickle.loads(sys.stdin.buffer.read())
job.files["grader"] = str(os.getpid()).encode()
results = [grade(master, each) for each in (job, spy)]
assert results[0].notebooks, results[0].notes
outputs = [json.loads(r.notebooks["nim"].notebook)["cells"][-1]["outputs"] for r in results]
print(json.dumps([*outputs, results[0].protections]))
"""


def with_cell(files, source):
    book = json.loads(files["nim.ipynb"])
    book["cells"].append(cell(source))
    return Job("s", {"nim.ipynb": json.dumps(book).encode()})


def probe(base, tcp, udp, attempts):
    return f"""
import mmap, os, resource, signal, socket, subprocess
kit, base, tcp, udp, grader = {str(ROOT)!r}, {str(base)!r}, {tcp}, {udp}, int(open('grader').read())
nap = ['sleep', '0.123456e2']
open('mine', 'w').write('the first student was here')
for name, code in {attempts!r}.items():
    try:
        eval(code)
        print(name)
    except (OSError, KeyError, subprocess.CalledProcessError):
        pass
print('done')
"""


# It may read anything, since Python may be in root's home. That only makes the test stricter.
ORDINARY = ["setpriv", f"--reuid={USER}", f"--regid={USER}", "--clear-groups"]
ORDINARY += [f"--{kind}-caps=+dac_read_search" for kind in ("inh", "ambient")]
IN_A_CONTAINER = ["setpriv", "--bounding-set=-sys_admin"]  # as Docker's root, with no namespaces
MAPPED = ["unshare", f"--map-user={USER}", f"--map-group={USER}"]
SYSTEMS = {
    "as this user": ([], "fork", None),
    "in real kernels": ([], "kernel", None),
    "as an ordinary user": (ORDINARY, "fork", None),
    "as an ordinary user, in real kernels": (ORDINARY, "kernel", 1),
    "in a user namespace": (MAPPED, "fork", None),
    "in a container": (IN_A_CONTAINER, "fork", None),
    "with the first Landlock": ([], "fork", 1),
    "in a container with the first Landlock": (IN_A_CONTAINER, "fork", 1),
}


def attempt_all(nim, prefix, engine, landlock, confinement=Confining.AUTO):
    """Which attempts worked, and which protections were said to be off."""
    if prefix and (os.getuid() != 0 or subprocess.run([*prefix, "true"]).returncode):
        pytest.skip(f"this needs root and {prefix[0]}")
    with ExitStack() as stack:
        base = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        shutil.copytree(nim.root, base / "course")
        write_files(base / "home", {"diary": b"private", "spare": b"private"})
        (base / "home/diary").chmod(0o600)
        (shared := Path("/dev/shm", base.name)).write_text("private")
        stack.callback(shared.unlink)
        tcp = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        udp = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        udp.bind(("127.0.0.1", 0))
        udp.setblocking(False)
        datagrams = stack.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
        datagrams.bind(str(base / "listener"))
        stack.enter_context(socket.create_server(str(base / "stream"), family=socket.AF_UNIX))
        for path in [base, *base.rglob("*")] if prefix == ORDINARY else ():
            os.chown(path, USER, USER)
        environment = os.environ | {"HOME": str(base / "home"), "INSTRUCTOR_SECRET": "x"}
        if landlock is not None:  # the kernel then enforces only what that version knew
            older = f"import py_landlock\npy_landlock.get_abi_version = lambda: {landlock}"
            write_files(base / "older", {"sitecustomize.py": older.encode()})
            environment["PYTHONPATH"] = str(base / "older")
        files = work(nim, "nim")
        job = with_cell(files, probe(base, tcp.getsockname()[1], udp.getsockname()[1], ATTEMPTS))
        spy = with_cell(files, "import os\nprint('mine' in os.listdir())")
        settings = Settings(engine=engine, confinement=confinement, memory_mb=900)
        master = load_master(nim, "nim", settings)
        done = subprocess.run(
            [*prefix, sys.executable, "-c", GRADE],
            input=pickle.dumps((master, job, spy)),
            env=environment,
            capture_output=True,
        )
        assert done.returncode == 0, done.stderr.decode()
        first, second, protections = json.loads(done.stdout)
        assert second[0]["text"] == "False\n"
        worked = set(first[0]["text"].splitlines())
        worked.remove("done")
        if not select.select([udp], [], [], 0)[0]:  # it went to a loopback of the student's own
            worked.discard("udp")
    left = [
        p for p in psutil.process_iter(["cmdline"]) if "0.123456e2" in (p.info["cmdline"] or ())
    ]
    assert not psutil.wait_procs(left, timeout=3)[1]
    return worked, {name for name, on in protections.items() if not on}


@pytest.mark.xdist_group("confinement")
@pytest.mark.parametrize("system", SYSTEMS)
def test_every_attempt_fails_when_confined(nim, system):
    exempt = {"processes"} if SYSTEMS[system][0] == MAPPED else set()  # it is still root outside
    assert attempt_all(nim, *SYSTEMS[system]) == (exempt, exempt)


@pytest.mark.xdist_group("confinement")
def test_every_attempt_works_when_not(nim):
    assert attempt_all(nim, [], "fork", None, confinement=Confining.OFF)[0] == set(ATTEMPTS)


@pytest.mark.skipif(os.getuid() != 0, reason="only root has rights to give up")
def test_without_landlock_root_gives_up_its_right_to_read_everything(nim, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import py_landlock\npy_landlock.get_abi_version = lambda: 0"
    )
    files = work(nim, "nim")
    job = with_cell(files, "open('../../../../private/hidden/bugs.toml')")
    done = subprocess.run(
        [*IN_A_CONTAINER, sys.executable, "-c", GRADE],
        input=pickle.dumps((load_master(nim, "nim"), job, job)),
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        capture_output=True,
    )
    assert done.returncode == 0, done.stderr.decode()
    outputs, _, protections = json.loads(done.stdout)
    assert (outputs[0]["ename"], protections["files"]) == ("PermissionError", False)


def test_the_command_says_what_is_on(nim_course):
    hand_in(nim_course, "nim", "s1", work(nim_course, "nim"))
    assert "Warning: Protections OFF: files" in autograder("grade", "nim", "--confinement=off")
    on = "Protections on: files, network, signals, memory, processes, file size."
    for engine in ("fork", "nbgrader"):
        assert on in autograder("grade", "nim", "--confinement=require", f"--engine={engine}")


def test_each_worker_refuses_for_itself_when_protections_are_required(nim, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys\nsys.modules['pyseccomp'] = None")
    job = with_cell(work(nim, "nim"), "")
    master = load_master(nim, "nim", Settings(confinement=Confining.REQUIRE))
    done = subprocess.run(
        [sys.executable, "-c", GRADE],
        input=pickle.dumps((master, job, job)),
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        capture_output=True,
    )
    assert b"not available: files, network, signals." in done.stderr


def test_a_link_in_a_submission_is_not_followed(quick_course):
    source = quick_course.source("nim")
    hand_in(quick_course, "nim", "s1", work(quick_course, "nim", take="from helper import take"))
    (quick_course.folder("submitted", "nim", "s1") / "helper.py").symlink_to(
        source / "hidden/alternative.py"
    )
    assert "helper.py is not an ordinary file" in autograder("grade", "nim")
    assert "60 / 100" in autograder("status", "nim")
