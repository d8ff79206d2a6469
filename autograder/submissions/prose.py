"""A written answer that was handed in as a function which returns it."""

import ast
from dataclasses import replace
from inspect import cleandoc

from autograder.cells import Cell, parse

FEWEST_WORDS = 20  # fewer may be the answer to a question on strings


def as_prose(cell: Cell) -> Cell:
    """For a person to read. Any other cell is as it was."""
    tree = parse(cell.source) if cell.is_answer and cell.has_points else None
    match getattr(tree, "body", None):
        case [ast.FunctionDef(body=[ast.Return(ast.Constant(str(text)))]) as function] if (
            not function.args.args and len(text.split()) >= FEWEST_WORDS
        ):
            return replace(cell, kind="markdown", source=cleandoc(text), outputs=[])
    return cell
