"""Gradescope: build its autograder zip, and inside that, grade one submission."""

import json
import os
import pickle
import re
import signal
import sys
from pathlib import Path

from autograder.checks.report.text import failure_text, notes
from autograder.checks.results import CheckResult, QuestionResult
from autograder.course.requirements import as_we_require, requirements
from autograder.engine.doubts import beside_the_model
from autograder.engine.grader import grade
from autograder.engine.protections import Unconfined
from autograder.errors import KitError
from autograder.files import Json, decode, read_folder, zipped
from autograder.kit import package_folders
from autograder.model import Confining, Engine, Job, Master, Result, Settings

# What grading itself needs. nbgrader and JupyterLab are not among it.
_NEEDS = """anywidget ipykernel ipython ipywidgets jupyter-client latex2mathml markdown-it-py
    mdit-py-plugins nh3 psutil py-landlock pygments pyseccomp pytest tomlkit"""

_FIND_SOURCE = """\
#!/usr/bin/env bash
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
if [ -f "$here/master.pickle" ]; then source=$here; else source=$here/source; fi
"""

_SETUP = """\
python=
for candidate in python3 python3.13 python3.12 python3.11; do
    usable='import ensurepip, sys, tomllib; assert sys.version_info[3] == "final"'
    if "$candidate" -c "$usable" 2>/dev/null; then
        python=$candidate
        break
    fi
done
if [ -z "$python" ]; then
    # Ubuntu 22.04's own python3.11 is a release candidate.
    export DEBIAN_FRONTEND=noninteractive
    apt-get update
    apt-get install -y software-properties-common libseccomp2
    add-apt-repository -y ppa:deadsnakes/ppa
    apt-get install -y python3.12 python3.12-venv
    python=python3.12
fi
"$python" -m venv "$source/venv"
"$source/venv/bin/python" -m pip install --quiet -r "$source/requirements.txt"
"""

_RUN = """\
export PATH="$source/venv/bin:$PATH" PYTHONPATH="$source/kit"
exec python -P -m autograder.lms.gradescope "$(dirname "$source")"
"""

# While any row is "hidden", which is for ever, Gradescope does not show a student their total.
_AT_MARKING = "after_published"

OUR_OWN_MB = 200  # of the container's memory, for the suites and the process that forks


_UNCONFINED = """\
Not graded: this container cannot keep students' code from the solutions. To grade anyway, run
`autograder confinement optional` in your course, then build and upload the autograder again."""


def settings_within(memory_mb: int) -> Settings:
    return Settings(memory_mb=memory_mb - OUR_OWN_MB)


def build(master: Master, minutes: int = 10, chosen: Confining = Confining.AUTO) -> bytes:
    """The course's choice says only whether a container that cannot confine may still grade."""
    there = Confining.OPTIONAL if chosen.may_be_unconfined else Confining.AUTO
    master = master.with_settings(confinement=there)
    if master.settings.engine != Engine.FORK and sys.platform == "linux":
        raise KitError(
            "Only notebooks that run in this Python can go to Gradescope. Grade it here."
        )
    files = {
        f"kit/{folder.name}/{name}": content
        for folder in package_folders()
        for name, content in read_folder(folder, ["notebooks"]).items()
    }
    theirs = decode(requirements(master, master.data.get("requirements.txt", b""))).splitlines()
    extras = "".join(f"{line}\n" for line in theirs if not line.startswith("jupyterlab"))
    files |= {
        "master.pickle": pickle.dumps((master, minutes), protocol=5),  # for the kit beside it
        "requirements.txt": (as_we_require(_NEEDS) + extras).encode(),
        "setup.sh": (_FIND_SOURCE + _SETUP).encode(),
        "run_autograder": (_FIND_SOURCE + _RUN).encode(),
    }
    return zipped(files, executable=("setup.sh", "run_autograder"))


def _check_row(result: QuestionResult, check: CheckResult, show_hidden: bool) -> Json:
    """As in feedback, a hidden check gives its rule, and not its case."""
    share = result.points * check.weight / result.shares
    is_paid = check.passed and not result.shut_gates
    secret = check.hidden and not show_hidden
    rule = check.rule or "a hidden check"  # only one that did not pass has its rule
    return {
        "name": f"{result.name}: {rule if secret else check.title}",
        "score": round(share, 4) if is_paid else 0,
        "max_score": round(share, 4),
        "status": "passed" if check.passed else "failed",
        "output": "" if check.passed or secret else failure_text(check),
        "visibility": _AT_MARKING if check.hidden else "visible",
    }


def _reasons(result: QuestionResult) -> list[Json]:
    """Why hidden points went. It waits for the grades, or each resubmission would probe them."""
    lines = [failure_text(check) for check in result.checks if check.shows_its_case]
    lines += [f"Not met: {c.rule}" for c in result.checks if c.hidden and not c.passed]
    output = "\n".join(dict.fromkeys([*lines, *notes(result)]))
    row = {"name": f"{result.name}: at marking", "output": output, "visibility": _AT_MARKING}
    return [row | {"score": 0, "max_score": 0}] if output else []


def results(master: Master, result: Result) -> Json:
    rows, total = [], 0.0
    for name, notebook in master.notebooks.items():
        for cell, released in zip(notebook.cells, master.released[name].cells, strict=True):
            if not cell.is_test:
                continue
            question, points = cell.grade_id, cell.points
            total += (score := result.notebooks[name].scores[question] or 0)
            if checks := result.checks.get(question):
                checked = QuestionResult(question, question, points, checks)
                rows += [_check_row(checked, it, master.settings.show_hidden) for it in checks]
                rows += _reasons(checked)
            else:
                visibility = "visible" if cell.source == released.source else _AT_MARKING
                marks = {"score": score, "max_score": points}
                rows.append({"name": question, **marks, "visibility": visibility})
    output = (
        "\n".join(["About how your notebook was graded:", *result.notes]) if result.notes else ""
    )
    return {"score": round(total, 2), "output": output, "output_format": "text", "tests": rows}


def _out_of_time(*details: object) -> None:
    print("Not graded: it had not finished within Gradescope's time limit.", flush=True)
    os._exit(1)


def main(root: Path) -> int:
    master, minutes = pickle.loads((root / "source" / "master.pickle").read_bytes())
    (root / "source" / "master.pickle").chmod(0o600)  # for a container that has no Landlock
    secrets = tuple(str(root / part) for part in ("source", "submission", "results"))
    master = master.with_settings(secrets=secrets, course=str(root), engine=Engine.FORK)
    submitted = root / "submission"
    paths = (path for path in submitted.rglob("*") if path.is_file() and not path.is_symlink())
    files = {path.relative_to(submitted).as_posix(): path.read_bytes() for path in paths}
    files = {n: data for n, data in files.items() if not re.search("ipynb_checkpoints|__MACOSX", n)}
    signal.signal(signal.SIGALRM, _out_of_time)
    signal.alarm(60 * minutes - 45)  # Gradescope's own time-out would give a score of 0
    try:
        result = grade(master, Job("the submission", files))
    except Unconfined:
        print(_UNCONFINED)
        return 1
    if any(check.on_its_word for checks in result.checks.values() for check in checks):
        model = grade(master, master.model_job())
        result.doubt(beside_the_model(master, result, model))
    print("Protections:", result.protections)  # staff see this, and students do not
    for check in (check for checks in result.checks.values() for check in checks):
        if check.hidden and not check.passed:
            print(failure_text(check))
    (report := root / "results" / "results.json").unlink(missing_ok=True)
    if not result.status.is_final:
        # A result must have a score. With none, Gradescope shows a failure rather than a 0.
        print(f"Not graded ({result.status}):", *result.doubts, *result.notes, result.traceback)
        return 1
    report.parent.mkdir(exist_ok=True)
    report.write_text(json.dumps(results(master, result), indent=1))
    return 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
