"""Lay out otter's cells as ours: a heading with points, the answers, and a check."""

import re
from dataclasses import replace

from autograder.cells import Cell
from autograder.checks.assignment.outline import BEGIN, headings

from .cases import as_points, cases_of, shares_of
from .marker_lines import commented, converted_code, hidden, without_ignored, without_markers
from .reading import Placed, QuestionBlock
from .suites import Suites


def loose_cells(placed: Placed, notes: list[str]) -> list[Cell]:
    """For a cell that is in no question."""
    cell = _converted(placed, notes)
    if not _is_answer(cell):
        return [cell] if cell.text else []
    notes.append(f"Cell {placed.number} has a solution and no question, so it is worth 0 points.")
    return [_heading(f"Exercise {placed.number}", 0), cell]


def question_cells(
    question: QuestionBlock, suites: Suites, are_functions: bool, notes: list[str]
) -> list[Cell]:
    name = question.name
    cases = cases_of(question, are_functions, notes)
    if question.settings.get("manual") or not cases:
        if cases:
            notes.append(f"{name} is manual, so a person marks it, and its tests are left out.")
        elif not question.settings.get("manual"):
            notes.append(f"{name} has no tests, so a person marks it.")
        points = question.settings.get("points")
        if cases and not isinstance(points, int | float):
            points = sum(shares_of(question, cases, notes))
        return _by_hand(name, as_points(points, name), _answered(question, False, notes), notes)
    shares = shares_of(question, cases, notes)
    suites.add(name, cases, shares, bool(question.settings.get("all_or_nothing")))
    cells = _answered(question, True, notes)
    first = next(place for place, cell in enumerate(cells) if _is_answer(cell))
    below = [_reworded(cell, may_head=False) for cell in cells[first:]]
    return [*cells[:first], _heading(name, sum(shares)), *below, Cell("code", f'check("{name}")')]


def _by_hand(name: str, points: float | None, cells: list[Cell], notes: list[str]) -> list[Cell]:
    if points is None:
        points = 1
        notes.append(f"{name} states no points, so it has 1.")
    answers = [place for place, cell in enumerate(cells) if _is_answer(cell)]
    if len(answers) > 1:
        notes.append(f"{name} has {len(answers)} answer cells, which share its points.")
    share, laid_out = round(points / len(answers), 2), list(cells)
    for part, place in reversed(list(enumerate(answers, start=1))):
        title = f"{name}, part {part}" if len(answers) > 1 else name
        worth = share if part > 1 else points - share * (len(answers) - 1)
        laid_out[place : place + 1] = [_heading(title, worth), _reworded(cells[place], False)]
    return laid_out


def _answered(question: QuestionBlock, is_checked: bool, notes: list[str]) -> list[Cell]:
    """Its cells, of which at least one is an answer. Students can write only in those."""
    cells: list[Cell] = []
    prompts: list[Cell] = []
    converted = [(placed, _converted(placed, notes)) for placed in question.cells]
    has_markers = any(cell.is_code and _is_answer(cell) for _, cell in converted)
    # With no sign of a solution, whatever code makes the tests pass must be it.
    is_unmarked = not has_markers and all(it.block != "solution" for it in question.cells)
    for (original, number, block), cell in converted:
        is_included = "otter_include" in str(original.metadata.get("tags"))
        is_solution = block == "solution" and not is_included
        is_solution |= is_unmarked and is_checked and cell.is_code
        if not cell.text:
            continue
        if block == "prompt" and not _is_answer(cell) and (cell.is_code or not is_checked):
            prompts.append(cell)
        elif not is_solution or (cell.is_code and _is_answer(cell)):
            cells.append(cell)
        elif cell.is_code and has_markers:
            notes.append(f"Cell {number} marks no solution, so students get it, as with otter.")
            cells.append(cell)
        elif cell.is_code:
            notes.append(f"Cell {number} marks no solution, so all of it is kept from students.")
            cells.append(replace(cell, source=hidden(cell.source)))
        elif is_checked:
            notes.append(f"Cell {number} is left out: it is text in the solution of checked code.")
        else:
            _add_written(cells, cell)
    if not any(map(_is_answer, cells)):
        notes.append(f"{question.name} has no solution, so it is given an empty answer cell.")
        cells.append(Cell("code", hidden("pass")) if is_checked else Cell("markdown", hidden("")))
    for prompt in reversed(prompts):
        _add_prompt(cells, prompt)
    return cells


def _add_written(cells: list[Cell], cell: Cell) -> None:
    """One written answer may run over several cells."""
    pieces = [cell]
    if cells and _is_answer(cells[-1]) and not cells[-1].is_code:
        pieces.insert(0, cells.pop())
    text = "\n\n".join(without_markers(piece.source).strip() for piece in pieces)
    pictures = {name: it for piece in pieces for name, it in piece.attachments.items()}
    cells.append(Cell("markdown", hidden(text), attachments=pictures))


def _add_prompt(cells: list[Cell], prompt: Cell) -> None:
    """At the top of the first answer of its kind. Code that has none needs a cell to run in."""
    answers = [place for place, cell in enumerate(cells) if _is_answer(cell)]
    place = next((it for it in answers if cells[it].is_code == prompt.is_code), None)
    text = commented(prompt.source) if prompt.is_code else prompt.source
    if place is None:
        blank = hidden("pass" if prompt.is_code else "")
        cells.insert(answers[0], replace(prompt, source=f"{text}\n\n{blank}"))
    else:
        answer = cells[place]
        pictures = answer.attachments | prompt.attachments
        cells[place] = replace(answer, source=f"{text}\n\n{answer.source}", attachments=pictures)


def _converted(placed: Placed, notes: list[str]) -> Cell:
    """With no outputs, which may hold answers."""
    cell, number, _ = placed
    source = without_ignored(cell.source, number, notes)
    if not cell.is_code:
        return _reworded(Cell(cell.kind, source, attachments=cell.attachments), may_head=True)
    is_skipped = "otter_ignore" in str(cell.metadata.get("tags")) or cell.is_skipped
    metadata = {"tags": ["skip-execution"]} if is_skipped else {}
    return Cell("code", converted_code(source, number, notes), metadata)


def _reworded(cell: Cell, may_head: bool) -> Cell:
    """So that the author's own headings neither begin a question of ours, nor end one."""
    real = set(headings(cell))

    def reworded(line: str) -> str:
        heading = next(headings(Cell("markdown", line)), None)
        if heading is None or heading not in real:
            return line
        if not may_head:
            return f"**{line.strip().strip('#* ')}**"
        return line if heading.points is None else f"{line.rstrip()}:"

    return replace(cell, source="\n".join(map(reworded, cell.source.split("\n"))))


def _heading(title: str, points: float) -> Cell:
    number = re.sub(r"\.?0+$", "", f"{points:.5f}")
    return Cell("markdown", f"#### {title} ({number} {'point' if number == '1' else 'points'})")


def _is_answer(cell: Cell) -> bool:
    return BEGIN in cell.source
