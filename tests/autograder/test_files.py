import pytest

from autograder.files import decode, overlaid, read_folder, storable


@pytest.mark.parametrize(
    ("data", "text"),
    [
        (b"", ""),
        *(("é€".encode(name), "é€") for name in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        ("é €".encode("cp1252") + b"\x81", "é €\ufffd"),
        ("Zoë\n".encode() + "José".encode("cp1252"), "Zoë\nJosé"),
        ("ID".encode("utf-16") + b"\n", "ID\n"),
    ],
)
def test_a_stray_byte_spoils_nothing_else(data, text):
    assert decode(data) == text


@pytest.mark.parametrize(
    ("name", "on_windows"),
    [
        *(
            (name, f"_{name}")
            for name in ("aux.py", "CON", "con.murphy", "nul .txt", "COM1.tar.gz")
        ),
        *((name, name) for name in ("console.py", "com10", "a.con", ".aux")),
        ("notes.", "notes_"),
        ("notes ", "notes_"),
    ],
)
def test_a_name_is_changed_only_where_it_cannot_be_stored(monkeypatch, name, on_windows):
    monkeypatch.setattr("sys.platform", "linux")
    assert storable(name) == name
    monkeypatch.setattr("sys.platform", "win32")
    assert storable(name) == on_windows


@pytest.mark.parametrize("system", ["darwin", "win32", "linux"])
def test_a_file_is_not_overwritten_by_another_spelling_of_its_name(monkeypatch, system):
    monkeypatch.setattr("sys.platform", system)
    theirs = dict.fromkeys(["DATA.csv", "e\u0301.txt", "Maps", "Key/a"], b"theirs")
    ours = dict.fromkeys(["data.csv", "é.txt", "maps/a", "key"], b"ours")
    assert overlaid(theirs, ours) == (theirs | ours if system == "linux" else ours)


def test_a_name_from_finder_is_read_as_it_is_typed(monkeypatch, tmp_path):
    (tmp_path / "donne\u0301es.csv").touch()
    monkeypatch.setattr("sys.platform", "darwin")
    assert list(read_folder(tmp_path, [])) == ["données.csv"]
