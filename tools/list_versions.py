"""List every version of our assignments, in git's history and on disk, for `autograder upgrade`.

python -m tools.list_versions
"""

import io
import json
import subprocess
import sys
import tarfile
from pathlib import Path

from autograder.authoring.versions import FORMAT, LIST, Version
from autograder.files import read_folder, save
from autograder.kit import shipped_assignments

ROOT = Path(__file__).parents[1]


def git(*words):
    return subprocess.check_output(["git", *words], cwd=ROOT)


def history(folder):
    """The folder's files at each commit that changed them, oldest first."""
    path = folder.relative_to(ROOT).as_posix()
    commits = git("rev-list", "--reverse", "--topo-order", "--full-history", "HEAD", "--", path)
    for commit in commits.decode().split():
        if git("ls-tree", commit, path):
            with tarfile.open(fileobj=io.BytesIO(git("archive", f"{commit}:{path}"))) as archive:
                yield {m.name: archive.extractfile(m).read() for m in archive if m.isfile()}
    yield read_folder(folder, [])


def main():
    if git("rev-parse", "--is-shallow-repository").strip() == b"true":
        sys.exit("This clone lacks the early versions. Run: git fetch --unshallow")
    listed = {}
    for folder in shipped_assignments():
        distinct = {repr(version): version for version in map(Version.of, history(folder))}
        listed[folder.name] = [version._asdict() for version in distinct.values()]
        print(f"{folder.name}: {len(distinct)} versions")
    save(LIST, json.dumps({"format": FORMAT, "assignments": listed}, indent=1) + "\n")


if __name__ == "__main__":
    main()
