import pytest

from autograder.files import decode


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
