"""Work that was handed in as a `.py` file. It is put into the released notebook, and graded so."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import dropwhile
from pathlib import PurePosixPath

from autograder.cells import Cell, is_notebook
from autograder.checks.assignment.programs import (
    LABEL,
    cut_into_cells,
    file_written_by,
    label,
    program_in,
)
from autograder.checks.report.cell_names import cell_name
from autograder.errors import Unreadable
from autograder.files import Files, decode
from autograder.model import Master

from .finding import Found, find_notebooks
from .first_cell import without_first_cell
from .statements import names_made


def find_work(files: Files, master: Master) -> dict[str, Found]:
    """Beside a notebook, a script counts only in place of a blank `%%writefile` cell."""
    scripts = {
        path: decode(data).replace("\r\n", "\n")
        for path, data in sorted(files.items())
        if path.lower().endswith(".py") and _may_be_theirs(path, data, master)
    }
    if not scripts or any(map(is_notebook, files)):
        found = find_notebooks(files, master.released)
        return {
            name: _with_files(it, master.released[name].cells, scripts)
            for name, it in found.items()
        }
    return {name: _found(name, scripts, master) for name in master.released}


def _with_files(found: Found, released: list[Cell], scripts: dict[str, str]) -> Found:
    cells, notes = list(found.notebook.cells), list(found.notes)
    for blank in filter(_is_for_code, released):
        file = file_written_by(blank.source)
        if not file or file not in scripts or _with_its_file(blank, scripts).text == blank.text:
            continue
        writers = [n for n, cell in enumerate(cells) if file_written_by(cell.source) == file]
        if writers and all(cells[n].text == blank.text for n in writers):
            for n in writers:
                cells[n] = replace(cells[n], source=_with_its_file(blank, scripts).source)
            notes.append(f"{file} was graded in place of its blank cell")
    return found._replace(notebook=found.notebook._replace(cells=cells), notes=notes)


def _may_be_theirs(path: str, data: bytes, master: Master) -> bool:
    *folders, file = path.split("/")
    is_a_suite = file.startswith(("test_", "conftest")) and file[:-3] not in master.released
    is_the_kit = any(f"{folder}/__init__.py" in master.kit for folder in folders)
    return bool(data.strip()) and not (is_a_suite or is_the_kit or master.data.get(file) == data)


def _found(name: str, scripts: dict[str, str], master: Master) -> Found:
    released = master.released[name]
    files = [file_written_by(cell.source) for cell in released.cells if _is_for_code(cell)]
    doubts: list[str] = []
    given = [file for file in files if file and file in scripts]
    has_no_other = given == files or not any(_is_named(path, name) for path in scripts)
    if given and all(files) and has_no_other:  # it asks for just these files
        path = " with ".join(given)
        doubts = [f"{other} may be meant as an answer" for other in scripts if other not in given]
        cells = [_with_its_file(cell, scripts) for cell in released.cells]
    else:
        path = _choose(name, scripts, master)
        cells, doubts = _placed(path, without_first_cell(scripts[path]), name, master)
    cells = [_left_for_the_marker(cell, path) for cell in cells]
    unseen = [
        f"{cell_name(cell, released.cells)} is a written answer, and {path} has no place for one"
        for cell in released.cells
        if cell.is_answer and cell.has_points and not cell.is_code
    ]
    notes = [f"{path} was graded as {name}.ipynb"]
    return Found(path, released._replace(cells=cells), [], notes, unseen, doubts)


def _is_for_code(cell: Cell) -> bool:
    return cell.is_answer and cell.is_code


def _with_its_file(cell: Cell, scripts: dict[str, str]) -> Cell:
    file = cell.is_answer and file_written_by(cell.source)
    if not file or file not in scripts:
        return cell
    return replace(cell, source=f"%%writefile {file}\n{scripts[file]}")


def _left_for_the_marker(cell: Cell, path: str) -> Cell:
    """A blank would score 0."""
    is_written = cell.is_answer and not cell.is_code
    return replace(cell, source=f"Look for this answer in `{path}`.") if is_written else cell


def _choose(name: str, scripts: dict[str, str], master: Master) -> str:
    """By its name, or else by what it defines. There must be no other that might be meant."""
    asked = _asked_for(name, master)
    options = [path for path in scripts if _is_named(path, name)]
    options = options or [path for path in scripts if asked & _made_by(scripts[path])]
    if not options and len(master.released) == 1 and _only_program(master.released[name].cells):
        options = list(scripts)
    if len({scripts[path] for path in options}) != 1:
        raise Unreadable(
            f"there is no notebook, and it is not clear which file stands for {name}.ipynb, "
            f"among: {', '.join(options or scripts)}; keep one, and name it {name}.py"
        )
    return min(options, key=len)


def _is_named(path: str, name: str) -> bool:
    named = rf"(?i)(?<![a-z0-9]){re.escape(name)}(?![a-z0-9])"
    return bool(re.search(named, PurePosixPath(path).stem))


def _asked_for(name: str, master: Master) -> set[str]:
    """The notebook's programs, and the names that its checks need."""
    cells = master.model[name]
    made = {each for cell in cells if _is_for_code(cell) for each in _made_by(cell.source)}
    if not master.has_suites:
        return made
    questions = (master.questions[c.grade_id] for c in cells if c.grade_id in master.questions)
    provided = {each.rpartition(".")[2] for question in questions for each in question.provides}
    return {each for each in made if each in provided or LABEL.match(each)}


def _made_by(script: str) -> set[str]:
    """Its names, and the lines that name its programs."""
    names = {name for piece in cut_into_cells(script) for name in names_made(piece)}
    return names | set(map(label, LABEL.findall(script)))


def _only_program(cells: list[Cell]) -> str | None:
    answers = list(filter(_is_for_code, cells))
    return program_in(answers[0].source) if len(answers) == 1 else None


def _placed(path: str, script: str, name: str, master: Master) -> tuple[list[Cell], list[str]]:
    """The released cells with the script among them, and why a lost point may be our fault."""
    released = master.released[name].cells
    if (program := _only_program(released)) and not LABEL.search(script):
        whole = f"{script}\n{label(program)}"  # at the end, so that no line changes its number
        cells = [replace(cell, source=whole) if _is_for_code(cell) else cell for cell in released]
        is_surely_it = _is_named(path, name) or _is_named(path, program) or "input(" in script
        return cells, [] if is_surely_it else [f"{path} may not be the program {program}"]
    stretches = _stretches_of_an_export(script, released)
    asked = _asked_for(name, master)
    doubts = [] if stretches else list(_clashes(path, script, released, asked))
    lacking = asked - _made_by(script)
    # A file of the right name may just be unfinished. But a program is found only by its line.
    if lacking == asked or not _is_named(path, name) or any(map(LABEL.match, lacking)):
        doubts += [f"{path} may not be all the work: it lacks {it}" for it in sorted(lacking)[:3]]
    filled = (_filled(cells, text, path) for cells, text in stretches or [(released, script)])
    return [cell for cells in filled for cell in cells], doubts


def _stretches_of_an_export(script: str, released: list[Cell]) -> list[tuple[list[Cell], str]]:
    """Each run of cells up to a given one, with the text that stands for them.

    There are none unless it has every test cell, as a script that was exported does.
    """
    stretches, start = [], 0
    for end, cell in enumerate(released, start=1):
        if not (cell.is_code and cell.text) or cell.is_answer:
            continue
        if found := re.search(rf"(?m)^{re.escape(cell.text)}[ \t]*$", script):
            text = script[: found.start()]
            # If a test comes first, this is some later line that only reads the same.
            later = (test.text for test in released[end - 1 :] if test.is_test)
            if cell.is_test or next(later, "\0") not in text:
                stretches.append((released[start:end], text))
                start, script = end, script[found.end() :]
        elif cell.is_test:
            return []
    return [*stretches, (released[start:], script)] if stretches else []


def _filled(cells: list[Cell], text: str, path: str) -> list[Cell]:
    """Each program goes into its own cell. All else keeps its order, above the first test."""
    ours = {program_in(cell.source) for cell in cells if _is_for_code(cell)} - {None}
    pieces = cut_into_cells(text)
    programs = {program_in(piece): piece for piece in pieces}
    rest = [piece for piece in pieces if program_in(piece) not in ours]
    answers = [place for place, cell in enumerate(cells) if _is_for_code(cell)]
    tests = (place for place, cell in enumerate(cells) if cell.is_test and answers[:1] < [place])
    end = next(tests, len(cells))
    last = max((place + 1 for place in answers if place < end), default=max(len(cells) - 1, 0))
    filled = list(cells)
    for place in answers:
        if program := program_in(cells[place].source):
            source = programs.get(program, cells[place].source)
        else:
            source = rest.pop(0) if rest and place < end else f"# See the rest of {path}."
        filled[place] = replace(cells[place], source=source)
    filled[last:last] = [Cell("code", piece) for piece in rest]
    return filled


def _clashes(path: str, script: str, released: list[Cell], asked: set[str]) -> Iterator[str]:
    """Nothing in a plain file says where a program ends, or which given cells it stands among."""
    for program in filter(program_in, cut_into_cells(script)):
        for name in sorted(asked & names_made(program))[:1]:
            yield f"{path} defines {name} inside a program"
    theirs = _made_by(script)
    for cell in dropwhile(lambda cell: not _is_for_code(cell), released):
        if cell.is_code and not (cell.is_answer or cell.is_test):
            for name in sorted(theirs & names_made(cell.source))[:1]:
                yield f"{path} defines {name}, and {cell_name(cell, released)} then does so again"
