"""From a Moodle download to its upload sheet: python -m benchmarks.week [SIZE] [--beside DIR]"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from autograder.files import read_folder, zipped
from benchmarks.classes import make_class
from benchmarks.measuring import measure
from tests.helpers import read_csv

COLUMNS = "Identifier,Full name,Email address,Status,Grade,Maximum Grade,Last modified (grade)"
STEPS = [
    "import bounty download.zip --roster sheet.csv",
    "grade bounty --confinement require",
    "export bounty --to moodle --output upload.csv",
]


def main(size: int) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        course = make_class(folder := Path(temporary), "bounty", size)
        rows, download = [COLUMNS], {}
        for n, student in enumerate(course.students("bounty"), start=1):
            rows.append(f"Participant {n},Simulated {n},s{n}@example.org,Submitted,,100.00,-")
            files = read_folder(course.folder("submitted", "bounty", student), [])
            download[f"Simulated {n}_{n}_assignsubmission_file/bounty.ipynb"] = files[
                "bounty.ipynb"
            ]
        shutil.rmtree(folder / "submitted")
        (folder / "sheet.csv").write_text("\n".join(rows))
        (folder / "download.zip").write_bytes(zipped(download))
        for step in STEPS:
            cost = measure(folder, ["autograder", *step.split()])
            print(f"{step}: {cost.wall:.1f} s; parent {cost.parent_mb:.0f} MB", flush=True)
        print(f"{sum(bool(row[4]) for row in read_csv(folder / 'upload.csv')[1:])} marks")


def in_another_checkout(checkout: Path, size: int) -> None:
    """It makes its own course, since a kit cannot open that of a later one."""
    print(f"With the kit in {checkout}:", flush=True)
    command = [sys.executable, "-m", "benchmarks.week", str(size)]
    subprocess.run(
        command, cwd=checkout, env=os.environ | {"PYTHONPATH": str(checkout)}, check=True
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("size", type=int, nargs="?", default=1000)
    parser.add_argument("--beside", type=Path, help="another checkout, to run the same week with")
    options = parser.parse_args()
    main(options.size)
    if options.beside:
        in_another_checkout(options.beside.resolve(), options.size)
