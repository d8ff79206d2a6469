"""The oracle: pytest and nothing of ours, with the answer imported as the module `student`.

Run as a script on a folder of `suites/test_NAME.py`, `answers/NAME.py` and `given/`, it writes
`reports.json`: for each NAME, what each check said when it failed, or null.
"""

import gc
import importlib.util
import json
import shutil
import sys
from contextlib import chdir, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from _pytest.runner import runtestprotocol


@contextmanager
def imported(path):
    spec = importlib.util.spec_from_file_location("student", path)
    module = sys.modules["student"] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
        yield module
    finally:
        del sys.modules["student"]


class EachAlone:
    def __init__(self, folder):
        self.folder, self.name, self.reports = folder, None, {}

    @pytest.fixture(scope="session")
    def student(self):
        with imported(self.folder / "answers" / f"{self.name}.py") as module:
            yield module

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item):
        self.name = item.path.stem.removeprefix("test_")
        with TemporaryDirectory() as work, chdir(work):
            shutil.copytree(self.folder / "given", work, dirs_exist_ok=True)
            runtestprotocol(item, nextitem=None)  # which ends the fixtures of every scope
        return True

    def pytest_runtest_logreport(self, report):
        checks = self.reports.setdefault(self.name, {})
        failure = None if report.passed else report.longreprtext or report.outcome
        checks[report.nodeid] = checks.get(report.nodeid) or failure


def main(folder):
    gc.set_threshold(20_000)  # sweeping the suites as they pile up is slow
    sys.path.append(str(folder / "given"))
    plugin, suites = EachAlone(folder), str(folder / "suites")
    options = ["-q", "--tb=native", "--disable-plugin-autoload", "-pno:cacheprovider"]
    options += ["-o", "markers=question", f"--rootdir={suites}", f"--basetemp={folder / 'tmp'}"]
    status = pytest.main([*options, suites], [plugin])
    (folder / "reports.json").write_text(json.dumps(plugin.reports))
    return 0 if status in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED) else status


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
