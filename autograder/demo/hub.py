"""A real JupyterHub on loopback, with a simulated class: python -m autograder.demo.hub [DIR]

It is for trying things out. All share one password, and every server runs as whoever started it.
"""

import json
import os
import secrets
import signal
import socket
import subprocess
import sys
import sysconfig
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import psutil
import requests

from autograder.errors import KitError
from autograder.files import Json, save
from autograder.hub.client import build_wheel
from autograder.startup import quicken_imports

COURSE, TEACHER, STUDENT = "simulated", "teacher", "student"
_HOST = "127.0.0.1"
_NOTE = "SIMULATED.txt"
_WARNING = (
    "This hub is only for trying things out. Its class is simulated, everyone has the same "
    "password, and nothing keeps one user from another's files."
)
_NO_NEWS = ["--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
_NO_NEWS += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]


class TrialHub(NamedTuple):
    url: str
    password: str
    process: subprocess.Popen[bytes]


def _run(*command: str | Path, folder: Path) -> None:
    if subprocess.run([sys.executable, "-m", *command], cwd=folder).returncode:
        raise KitError("The hub could not be set up. The lines above say why.")


def _make_course(root: Path) -> list[str]:
    """With bounty published, and handed in by a simulated class. Give their ids."""
    from autograder.authoring.courses import init_course
    from autograder.course.folder import CONFIG, Course
    from autograder.course.master import load_master

    from .simulated_class import simulate_class

    if not (root / _NOTE).exists():
        init_course(root, ["bounty"])
        with (root / CONFIG).open("a", encoding="utf-8") as config:
            config.write(f"\nc.CourseDirectory.course_id = {COURSE!r}\n")
        _run("autograder", "release", "bounty", folder=root)
        simulate_class(Course(root), load_master(Course(root), "bounty"))
        _run("autograder", "grade", "bounty", folder=root)
        _run("autograder", "publish", "bounty", folder=root)
        _run("autograder", "mark", "bounty", "--no-browser", "--marker", TEACHER, folder=root)
        save(root / _NOTE, "The students whose ids begin with simulated- are simulated.\n")
    return [name for name in Course(root).students("bounty") if name.startswith("simulated-")]


def _make_students_python(folder: Path) -> Path:
    """An environment without the kit, as a student's image would be."""
    wheel, python = build_wheel(folder), folder / "students-python"
    if not python.exists():
        _run("uv", "venv", "--quiet", "--python", sys.executable, python, folder=folder)
    install = ["pip", "install", "--quiet", "--reinstall-package", "student-exchange"]
    hub = f"jupyterhub=={version('jupyterhub')}"
    _run("uv", *install, "--python", python, wheel, hub, folder=folder)
    return python / "bin"


def _free_ports(count: int) -> list[int]:
    with ExitStack() as held:
        servers = [held.enter_context(socket.create_server((_HOST, 0))) for _ in range(count)]
        return [server.getsockname()[1] for server in servers]


def _server_from(programs: Path, service: str) -> Json:
    return {
        "cmd": [str(programs / "jupyterhub-singleuser")],
        "environment": {"PATH": f"{programs}{os.pathsep}{os.defpath}", "AUTOGRADER_URL": service},
    }


def _settings(folder: Path, password: str) -> Json:
    ours, course = Path(sysconfig.get_path("scripts")), folder / "course"
    students = [STUDENT, *_make_course(course)]
    theirs = _make_students_python(folder)
    public, proxy, hub, service = (f"http://{_HOST}:{port}" for port in _free_ports(4))
    address, access = f"{public}/services/autograder", "access:services!service=autograder"
    teaching = _server_from(ours, address) | {"notebook_dir": str(course)}
    return {
        "JupyterHub": {
            "bind_url": public,
            "hub_bind_url": hub,
            "authenticator_class": "shared-password",
            "spawner_class": "simple",
            "template_vars": {"announcement": _WARNING},
            "load_groups": {
                f"formgrade-{COURSE}": {"users": [TEACHER]},
                f"nbgrader-{COURSE}": {"users": students},
            },
            "services": [
                {
                    "name": "autograder",
                    "url": service,
                    "command": [str(ours / "autograder"), "serve"],
                    "cwd": str(course),
                    "oauth_no_confirm": True,
                }
            ],
            "load_roles": [
                {"name": "user", "scopes": ["self", access]},
                {
                    "name": "server",
                    "scopes": ["users:activity!user", "access:servers!server", access],
                },
            ],
        },
        "ConfigurableHTTPProxy": {
            "api_url": proxy,
            "command": [str(ours / "configurable-http-proxy")],
        },
        "Authenticator": {"allowed_users": [TEACHER, *students]},
        "SharedPasswordAuthenticator": {"user_password": password},
        "SimpleLocalProcessSpawner": {"home_dir_template": f"{folder}/homes/{{username}}"},
        "Spawner": {
            **_server_from(theirs, address),
            "ip": _HOST,
            "args": _NO_NEWS + ["--allow-root"] * (os.geteuid() == 0),
            "env_keep": ["LANG", "LC_ALL"],
            "http_timeout": 180,
            "group_overrides": {
                "teaching": {"groups": [f"formgrade-{COURSE}"], "spawner_override": teaching}
            },
        },
    }


@contextmanager
def trial_hub(folder: Path) -> Iterator[TrialHub]:
    if folder.exists() and any(folder.iterdir()) and not (folder / _NOTE).exists():
        raise KitError(f"{folder} holds something other than a demo. Name a new folder.")
    folder, password = folder.resolve(), secrets.token_hex(6)
    save(folder / _NOTE, _WARNING + "\n")
    folder.chmod(0o700)  # the password is in it
    settings = _settings(folder, password)
    save(folder / "jupyterhub_config.json", json.dumps(settings, indent=2))
    with (folder / "hub.log").open("w") as log:
        command = [sys.executable, "-m", "jupyterhub", "-f", "jupyterhub_config.json"]
        process = subprocess.Popen(
            command, cwd=folder, stdout=log, stderr=log, start_new_session=True
        )
    try:
        hub = TrialHub(settings["JupyterHub"]["bind_url"], password, process)
        _wait_for(hub, folder / "hub.log")
        yield hub
    finally:
        _stop(process)


def _wait_for(hub: TrialHub, log: Path) -> None:
    """Until the service, behind the proxy, turns a stranger away."""
    url, deadline = f"{hub.url}/services/autograder/api/assignments", time.monotonic() + 240
    with requests.Session() as session:
        session.trust_env = False
        while hub.process.poll() is None and time.monotonic() < deadline:
            with suppress(requests.RequestException):
                if session.get(url, allow_redirects=False, timeout=5).status_code in (401, 403):
                    return
            time.sleep(0.5)
    raise KitError(f"The hub did not start. See {log}")


def _stop(hub: subprocess.Popen[bytes]) -> None:
    """The hub stops its proxy, service and servers. Whatever it leaves is ended here."""
    if hub.poll() is not None:
        return
    started = psutil.Process(hub.pid).children(recursive=True)
    try:
        hub.terminate()
        with suppress(subprocess.TimeoutExpired):
            hub.wait(30)
    finally:  # even after a second Ctrl-C
        hub.kill()
        for process in started:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        hub.wait()


def main() -> None:
    quicken_imports()
    folder = Path(sys.argv[1] if sys.argv[1:] else "demo-hub")
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    print(f"Setting up in {folder}. The first time takes a few minutes.", flush=True)
    try:
        with trial_hub(folder) as hub:
            print(
                f"\n{_WARNING}\n\nOpen {hub.url} and log in with the password {hub.password}\n"
                f"  as {STUDENT}: choose Nbgrader > Assignment List, then fetch and submit bounty\n"
                f"  as {TEACHER}, in a private window: open marking/bounty-{TEACHER}.ipynb\n"
                f"Each has their own page at {hub.url}/services/autograder/\n"
                "Ctrl-C stops everything.",
                flush=True,
            )
            hub.process.wait()
            raise KitError(f"The hub has stopped. See {folder / 'hub.log'}")
    except KeyboardInterrupt:
        print("\nEverything has stopped.")
    except KitError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
