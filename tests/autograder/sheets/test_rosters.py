import openpyxl
import pytest

from autograder.errors import KitError
from autograder.sheets.reading import read_sheet
from autograder.sheets.roster import Roster

CLEAN = "ID,First name,Last name\n007,Zoë,Simulée\n12,Test_Two,O'Example\n"
PEOPLE = [("007", "Zoë Simulée"), ("12", "Test_Two O'Example")]


def people(path, content=None):
    if content is not None:
        path.write_bytes(content)
    return [(person.id, person.name) for person in Roster(read_sheet(path)).people]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
def test_however_it_was_saved(tmp_path, encoding, delimiter):
    text = "Class list, spring\n\n" + CLEAN.replace("ID,First", " id ,FIRST").replace(
        "\n1", "\n,,\n1"
    )
    content = text.replace(",", delimiter).replace("\n", "\r\n").encode(encoding)
    assert people(tmp_path / "roster.csv", content) == PEOPLE


def test_a_workbook_keeps_the_zeros_that_it_shows(tmp_path):
    workbook = openpyxl.Workbook()
    for row in [
        ["Class list"],
        ["Name", "Student ID"],
        ["Simulée, Zoë", 7],
        ["Test_Two O'Example", 12.0],
    ]:
        workbook.active.append(row)
    workbook.active["B3"].number_format = "000"
    workbook.save(tmp_path / "roster.xlsx")
    assert people(tmp_path / "roster.xlsx") == PEOPLE


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (CLEAN + "12,Another,Example", "rows 3 and 4 differ"),
        (CLEAN + "1.23E+08,A,B", "row 4: a spreadsheet has turned"),
        (CLEAN + "13,Example, Jr,B", "row 4 has more cells"),
        (CLEAN.replace("Zoë", '"Zoë'), "quote mark left open"),
        ("ID,Name,id\n1,A,2", "two columns headed"),
        ("Who\nA B", "no heading that identifies"),
        ("PK\x03\x04", "not a readable .xlsx"),
    ],
)
def test_an_ambiguity_is_named(tmp_path, text, words):
    with pytest.raises(KitError, match=words):
        people(tmp_path / "roster.csv", text.encode())
