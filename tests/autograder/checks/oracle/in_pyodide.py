"""Judge pairs in the browser's Python. Node runs this, with the batch's folder as its argument."""

import json
import os
import shutil
import sys
from pathlib import Path

from autograder.checks.assignment.settings import Assignment
from autograder.checks.report.text import failure_text
from autograder.checks.suites.suite import Suite, local_link
from tests.autograder.checks.oracle.plain_pytest import imported

NODE = """
import {loadPyodide} from "./package/pyodide.mjs";
const [script, root, ...path] = process.argv.slice(2), python = await loadPyodide();
for (const folder of [root, ...path]) {
  if (python.FS.analyzePath(folder).exists) continue;
  python.FS.mkdirTree(folder);
  python.FS.mount(python.FS.filesystems.NODEFS, {root: folder}, folder);
}
python.runPython(`
import runpy, sys
sys.dont_write_bytecode = True
sys.path += ${JSON.stringify(path)}
runpy.run_path(${JSON.stringify(script)})["main"](${JSON.stringify(root)})
`);
"""


def main(root):
    root, verdicts = Path(root), {}
    for folder in sorted(root.glob("batch*/course/source/*")):
        work = shutil.copytree(folder, Path("/tmp", folder.parents[2].name))
        os.chdir(work)
        sys.path.insert(0, str(work))
        assignment = Assignment.load(work)
        suite, earlier = Suite(assignment), {}
        for name in assignment.questions:
            with imported(root / "answers" / f"{name}.py") as module:
                earlier[name] = suite.run(name, local_link(assignment, vars(module)), earlier)
            checks = earlier[name].checks
            failures = [failure_text(check) for check in checks if not check.passed]
            verdicts[name] = len(checks) - len(failures), len(failures), "\n".join(failures)
    (root / "verdicts.json").write_text(json.dumps(verdicts))
