"""Building a site. tests/browser/test_site.py works in one."""

import io
import json
import os
import re
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

from autograder.course.answers import Answers
from autograder.course.master import load_master
from autograder.errors import KitError
from autograder.files import read_folder, write_files, zipped
from autograder.site.building import folders_of, given_away
from autograder.site.contents import contents
from autograder.site.folders import SiteFolder
from autograder.site.output import other_files, write_site
from autograder.site.pyodide import PYODIDE_VERSION
from autograder.site.search import site_leaks
from autograder.site.wheels import Packages, packages_for, pure_wheel
from tests.helpers import asserts, autograder, cell, edit, notebook, solution
from tests.lite import served


def runtime(version=PYODIDE_VERSION):
    """A tarball with the names of npm's, and nothing in them."""
    names = "pyodide.mjs pyodide.asm.mjs pyodide.asm.wasm python_stdlib.zip pyodide-lock.json"
    with tarfile.open("pyodide.tgz", "w:gz") as tar:
        for name in [*names.split(), "package.json"]:
            data = json.dumps({"version": version}).encode()
            member = tarfile.TarInfo(f"package/{name}")
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return "pyodide.tgz"


def test_a_site_has_the_releases_and_what_they_need(course, monkeypatch):
    answer = solution("total", "total = numpy.arange(4).sum()")
    book = notebook(cell("import numpy"), answer, asserts("six", "assert total == 6", 1))
    write_files(Path("source/sums"), {"sums & co.ipynb": book})
    autograder("release", "sums", "--unproven")
    edit(Path("source/bounty/bounty.ipynb"), "A player walks", "An unreleased player walks")
    Path("release/bounty/bounty.ipynb").write_text("the instructor has been trying it")

    said = autograder("site", "bounty", "sums", "--explore", "--output", "out")
    assert "bounty or the kit has changed since its release" in said
    assert "explore/gamelib holds the answers to bounty, tsuro-board" in said
    assert "will take numpy from Pyodide" in said
    site = read_folder(Path("out"), [])
    with zipfile.ZipFile("release/bounty.zip") as release:
        given = {f"files/{name}": release.read(name) for name in release.namelist()}
    assert {n: data for n, data in site.items() if n.startswith("files/bounty/")} == given
    links = re.findall(r'[?]path=([^"]+)', site["index.html"].decode())
    assert links[:3] == [
        "bounty/bounty.ipynb",
        "sums/sums%20%26%20co.ipynb",
        "explore/bounty.ipynb",
    ]
    assert ".nojekyll" in site

    settings = json.loads(site["jupyter-lite.json"])["jupyter-config-data"]
    assert not any("nbgrader" in each["name"] for each in settings["federated_extensions"])
    (kernel,) = settings["litePluginSettings"].values()
    *wheels, installer, compiled = kernel["loadPyodideOptions"]["packages"]
    assert (installer, compiled) == ("micropip", "numpy") and "pyodideUrl" not in kernel
    assert {url.lstrip("./") for url in wheels} == {n for n in site if n.startswith("wheels/")}
    names = {Path(url).name.partition("-")[0] for url in wheels}
    assert {"anywidget", "psygnal", "pytest", "pluggy", "ipython"} <= names
    assert not names & {"pexpect", "psutil", "jupyterlab"}

    found_above = Packages({}, [compiled])  # so that pip need not run again
    monkeypatch.setattr("autograder.site.building.packages_for", lambda folders: found_above)
    refusal = autograder("site", "sums", "--pyodide", runtime(), "-o", "bare", status=1)
    assert "need numpy, which npm's pyodide does not have" in refusal
    assert not Path("bare").exists()


def test_what_cannot_be_built_says_why(course, monkeypatch):
    def refusal(*arguments):
        return autograder("site", *arguments, status=1)

    assert "Run: autograder release tsuro-board" in refusal("tsuro-board")
    assert "something other than a site" in refusal("nim", "-o", "source")
    assert "is pyodide 0.1, which" in refusal("nim", "--pyodide", runtime("0.1"))
    assert "npm pack pyodide@" in refusal("nim", "--pyodide", "release/nim.zip")
    Path("release/nim.zip").write_bytes(zipped({"nim/gamelib/timelimit.py": b""}))
    assert "cannot run in a browser" in refusal("nim")
    Path("release/nim.zip").write_bytes(b"PK")
    assert "damaged" in refusal("nim")
    monkeypatch.setitem(sys.modules, "jupyterlite_pyodide_kernel", None)
    assert 'pip install ".[site]"' in refusal("nim")
    assert not Path("site").exists()


@pytest.mark.parametrize(
    "line, why", [("-r other.txt", "a package's name"), ("not_here>=1 # ours", "install not-here")]
)
def test_a_requirement_that_cannot_be_met(line, why):
    listed = {"requirements.txt": f"\r\n{line}\r\n".encode("utf-16")}
    with pytest.raises(KitError, match=why):
        packages_for([SiteFolder("a", "A", listed, frozenset())])


@pytest.mark.slow
def test_only_an_index_that_answers_can_say_that_there_is_no_wheel(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_NO_CACHE_DIR", "1")
    monkeypatch.setenv("PIP_RETRIES", "0")
    pages = {
        "compiled/index.html": b'<a href="compiled-1.tar.gz">source</a>',
        "lost/index.html": b'<a href="lost-1-py3-none-any.whl">not there</a>',
    }
    write_files(tmp_path, pages)
    with served(tmp_path) as index:
        monkeypatch.setenv("PIP_INDEX_URL", index.url)
        assert pure_wheel("compiled", "1") == {}
        for name in "lost", "unknown":
            with pytest.raises(KitError, match="pip could not fetch"):
                pure_wheel(name, "1")
    with pytest.raises(KitError, match="Is it online"):
        pure_wheel("compiled", "1")


def test_an_answer_is_found_anywhere_in_the_site(course):
    masters = [load_master(course, name) for name in ("bounty", "nim")]
    clean = contents(folders_of(course, masters, True, print))
    known = list(given_away(course, masters, True))
    answer = re.sub("###.*", "", Answers(course.source("bounty")).cells["moving-answer"]).encode()
    planted = {
        "files/bounty/notes.txt": answer,
        "files/nim/old.py": answer,
        "files/explore/mine.ipynb": notebook(cell(f"# mine\n{answer.decode()}")),
        "wheels/helper-1-py3-none-any.whl": zipped({"helper.py": b"import os\n" + answer}),
        "README.md": b"# Hints\n" + answer,
    }

    def refusals(site, known, allowed=()):
        found = site_leaks(masters, site, known, allowed)
        return " ".join(finding.words for finding in found if finding.refused)

    assert refusals(clean, known) == ""
    assert "files/explore/gamelib/bounty/" in refusals(clean, [])
    found = refusals(clean | planted, known, ["README.md"])
    assert [name for name in planted if Path(name).name not in found] == ["README.md"]
    assert "README.md holds" in refusals({"README.md": planted["README.md"]}, known)
    short = {"best.py": Answers(course.source("nim")).cells["best_move-answer"].encode()}
    for named, unnamed in (masters, []), (masters[:1], masters[1:]):
        assert any("best.py" in f.words for f in site_leaks(named, short, [], [], short, unnamed))


def test_publishing_again_replaces_only_our_files(tmp_path):
    theirs = {"CNAME": b"course.example", ".git/HEAD": b"main"}
    write_files(tmp_path, theirs)
    assert other_files(tmp_path) == {"CNAME": b"course.example"}
    write_site(tmp_path, {"index.html": b"1", "files/old/a.py": b""})
    write_site(tmp_path, {"index.html": b"2"})
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        ".git", "CNAME", "index.html", "site.json"
    ]  # fmt: skip
    assert (tmp_path / "index.html").read_text() == "2"
    assert other_files(tmp_path) == {"CNAME": b"course.example"}
    edit(tmp_path / "site.json", '"format": 1', '"format": 2')
    with pytest.raises(KitError, match="newer kit"):
        other_files(tmp_path)
