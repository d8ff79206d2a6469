"""Windows's rules on files that are open or read-only."""

import pytest

START = """\
from pathlib import Path
from autograder.files import *
"""


def test_a_file_that_is_open_is_named_and_kept(system, tmp_path):
    if not system.is_windows:
        pytest.skip("only Windows locks an open file")
    (tmp_path / "marks.csv").write_text("old")
    code = START + "with open('marks.csv'): save(Path('marks.csv'), 'new')"
    said = system.run(tmp_path, "-c", code, status=1).splitlines()[-1]
    assert "open in another program" in said and said.endswith("'marks.csv'")
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("marks.csv", "old")]


def test_a_file_that_is_open_for_a_moment_is_replaced(system, tmp_path):
    (tmp_path / "marks.csv").write_text("old")
    code = "import threading; threading.Timer(0.2, open('marks.csv').close).start()\n"
    system.run(tmp_path, "-c", START + code + "save(Path('marks.csv'), 'new')")
    assert (tmp_path / "marks.csv").read_text() == "new"


def test_a_folder_of_read_only_files_is_replaced_again_and_again(system, tmp_path):
    code = "for n in b'123': replace_folder(Path('f'), {'a': bytes([n])}); Path('f/a').chmod(0o444)"
    system.run(tmp_path, "-c", START + code)
    assert [p.read_text() for p in tmp_path.glob("*/a")] == ["3"]
