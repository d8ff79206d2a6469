"""Gradescope: build its autograder zip, and inside that, grade one submission."""

import json
import pickle
import re
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from autograder.checks.assignment import KitError
from autograder.checks.results import CheckResult
from autograder.checks.text import failure_text
from autograder.course.submitting import model_job
from autograder.engine.doubts import beside_the_model
from autograder.engine.grader import grade
from autograder.engine.job import Job, Master, Result, Status, package_folders
from autograder.submissions.cells import grade_id, is_test, marking

# What grading itself needs. nbgrader and JupyterLab are not among it.
_REQUIREMENTS = """\
anywidget>=0.9
ipykernel
ipywidgets>=8.1
markdown-it-py>=3
psutil>=5.9
py-landlock>=0.1.1
pyseccomp>=0.1.2
pytest>=8.4,<10
"""

_FIND_SOURCE = """\
#!/usr/bin/env bash
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
if [ -f "$here/master.pickle" ]; then source=$here; else source=$here/source; fi
"""

_SETUP = """\
python=
for candidate in python3 python3.13 python3.12 python3.11; do
    if "$candidate" -c 'import ensurepip, tomllib' 2>/dev/null; then
        python=$candidate
        break
    fi
done
if [ -z "$python" ]; then
    apt-get update
    DEBIAN_FRONTEND=noninteractive apt-get install -y python3.11 python3.11-venv libseccomp2
    python=python3.11
fi
"$python" -m venv "$source/venv"
"$source/venv/bin/python" -m pip install --quiet -r "$source/requirements.txt"
"""

_RUN = """\
export PATH="$source/venv/bin:$PATH" PYTHONPATH="$source/kit"
exec python -P -m autograder.lms.gradescope "$(dirname "$source")"
"""


def build(master: Master) -> bytes:
    from autograder.course.course import read_folder
    from autograder.course.release import zipped

    if master.settings.engine != "fork" and sys.platform == "linux":
        raise KitError(
            "Only notebooks that run in this Python can go to Gradescope. Grade it here."
        )
    files = {
        f"kit/{folder.name}/{name}": content
        for folder in package_folders()
        for name, content in read_folder(folder, ["notebooks"]).items()
    }
    theirs = master.data.get("requirements.txt", b"").decode("utf-8-sig", "replace").splitlines()
    extras = "".join(f"{line}\n" for line in theirs if not line.startswith("jupyterlab"))
    files |= {
        "master.pickle": pickle.dumps(master, protocol=5),  # read only by the kit packed with it
        "requirements.txt": (_REQUIREMENTS + extras).encode(),
        "setup.sh": (_FIND_SOURCE + _SETUP).encode(),
        "run_autograder": (_FIND_SOURCE + _RUN).encode(),
    }
    return zipped(files, executable=("setup.sh", "run_autograder"))


def _check_row(question: str, check: dict[str, Any], share: float) -> dict[str, Any]:
    passed = check["status"] == "passed"
    return {
        "name": f"{question}: {check['title']}",
        "score": round(share * passed, 4),
        "max_score": round(share, 4),
        "status": "passed" if passed else "failed",
        "output": "" if passed else failure_text(CheckResult.from_json(check)),
        "visibility": "hidden" if check["hidden"] else "visible",
    }


def results(master: Master, result: Result) -> dict[str, Any]:
    if result.status not in (Status.GRADED, Status.REPAIRED):
        # With no score, Gradescope shows a failure rather than a 0. Our error may quote a check.
        why = (
            ["Tell your instructor."]
            if result.status is Status.ERROR
            else result.doubts or result.notes
        )
        return {"output": f"Not graded ({result.status}): {' '.join(why)}", "output_format": "text"}
    rows, total = [], 0.0
    for name, notebook in master.notebooks.items():
        for cell, released in zip(notebook["cells"], master.released[name]["cells"], strict=True):
            if not is_test(cell):
                continue
            question, points = grade_id(cell) or "", marking(cell)["points"]
            total += (score := result.notebooks[name].scores[question] or 0)
            if checks := result.checks.get(question):
                rows += [_check_row(question, check, points / len(checks)) for check in checks]
            else:
                visibility = "visible" if cell["source"] == released["source"] else "hidden"
                rows.append(
                    {
                        "name": question,
                        "score": score,
                        "max_score": points,
                        "visibility": visibility,
                    }
                )
    output = (
        "\n".join(["About how your notebook was graded:", *result.notes]) if result.notes else ""
    )
    return {"score": round(total, 2), "output": output, "output_format": "text", "tests": rows}


def main(root: Path) -> int:
    master: Master = pickle.loads((root / "source" / "master.pickle").read_bytes())
    (root / "source" / "master.pickle").chmod(0o600)  # for a container that has no Landlock
    secrets = tuple(str(root / part) for part in ("source", "submission", "results"))
    settings = replace(master.settings, secrets=secrets, course=str(root), engine="fork")
    master = replace(master, settings=settings)
    submitted = root / "submission"
    paths = (path for path in submitted.rglob("*") if path.is_file() and not path.is_symlink())
    files = {path.relative_to(submitted).as_posix(): path.read_bytes() for path in paths}
    files = {n: data for n, data in files.items() if not re.search("ipynb_checkpoints|__MACOSX", n)}
    result = grade(master, Job("the submission", files))
    if any(check.get("on_its_word") for checks in result.checks.values() for check in checks):
        model = grade(master, model_job(master, master.private))
        result.doubt(beside_the_model(master, result, model))
    print("Protections:", result.protections, *result.notes)  # staff see this; students do not
    (root / "results").mkdir(exist_ok=True)
    (root / "results" / "results.json").write_text(json.dumps(results(master, result), indent=1))
    return 0 if result.status.has_marks else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
