import io
import zipfile

import pytest

from autograder.files import zipped
from autograder.hub.web import uploads
from autograder.hub.web.uploads import Denial, UploadRate, checked_files, unzipped


def files_in(data):
    return checked_files(unzipped(data), "nim")


def with_member(**attributes):
    buffer, member = io.BytesIO(), zipfile.ZipInfo("a.py")
    for name, value in attributes.items():
        setattr(member, name, value)
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(member, b"content")
    return buffer.getvalue()


def named(*names):
    return zipped({name: name.encode() for name in names})


REFUSED = {
    "up": (named("a.py", "a/../../b"), 400, "leads out"),
    "up on Windows": (named("..\\b"), 400, "leads out"),
    "absolute": (named("/b"), 400, "leads out"),
    "drive": (named("C:b"), 400, "leads out"),
    "control": (named("a\nb"), 400, "no file can have it"),
    "long": (named("é" * 121), 400, "too long"),
    "twice": (named("a", "./a"), 400, "Two different files"),
    "file and folder": (named("a", "a/b"), 400, "both a file and a folder"),
    "only junk": (named(".DS_Store"), 400, "no file"),
    "only a PDF": (named("nim.pdf"), 400, "no notebook"),
    "nested": (zipped({"nim.zip": named("nim.ipynb")}), 400, "no notebook"),
    "empty notebook": (zipped({"nim.ipynb": b"\n"}), 400, "no notebook"),
    "deep": (named("a/" * 30_000 + ".git/a.py"), 400, "too long"),
    "link": (with_member(external_attr=0o120777 << 16), 400, "is a link"),
    "bzip2": (with_member(compress_type=zipfile.ZIP_BZIP2), 400, "Deflate"),
    "cut short": (named("a")[:-30], 400, "not a whole zip"),
    "damaged": (with_member().replace(b"content", b"CONTENT"), 400, "not a whole zip"),
    "many": (named(*"abcd"), 413, "3 files"),
    "large": (zipped({"a": bytes(2**19), "b": bytes(2**19 + 1)}), 413, "1 MB"),
}


@pytest.mark.parametrize(("data", "status", "words"), REFUSED.values(), ids=REFUSED)
def test_a_bad_upload_is_refused_whole(data, status, words, monkeypatch):
    monkeypatch.setattr(uploads, "MOST_FILES", 3)
    monkeypatch.setattr(uploads, "MOST_UNPACKED_MB", 1)
    with pytest.raises(Denial, match=words) as refusal:
        files_in(data)
    assert refusal.value.status == status


def test_the_folder_may_be_zipped_with_its_files():
    assert list(files_in(named("nim/é.py", "__MACOSX/nim/._é.py", "nim/Icon\r"))) == ["é.py"]
    assert list(files_in(named("nim.ipynb.txt", ".git/" + "a" * 300))) == ["nim.ipynb.txt"]
    assert list(files_in(named("nim.ipynb", "nim/a.py"))) == ["nim.ipynb", "nim/a.py"]


def test_the_rate_says_how_long_to_wait_and_then_lets_one_in():
    rate = UploadRate()
    for second in range(uploads.MOST_A_MINUTE):
        rate.count("ada", second)
    with pytest.raises(Denial) as refusal:
        rate.count("ada", 20)
    assert refusal.value.headers == {"Retry-After": "40"}
    rate.count("ada", 60)
    with pytest.raises(Denial):
        rate.count("ada", 60)
