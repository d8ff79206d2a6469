"""Simulated answers to bounty that owe nothing to each other, and ways to disguise a copy."""

import ast
import builtins
import re
import tomllib
from pathlib import Path
from random import Random

from autograder.course.answers import Cells

WRITTEN = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
WAYS = {"left": "-1, 0", "right": "1, 0", "up": "0, -1", "down": "0, 1"}
GIVEN = """
    def check_bounty(self):
        "Does nothing until question 3."

    def check_bounties(self):
        "Does nothing until question 4."
"""
KEPT = {*dir(builtins), *WAYS, *"""self Game GameProducer SIZE add keeps_methods method_of
    check_bounty check_bounties save move step suggest_move max_bounty suggest_solution game1 game2
    game3 __init__ walls bounties player_x player_y times itertools copy deepcopy re reduce
    permutations""".split()}  # fmt: skip  # noqa: SIM905


def independent_answers(chance: Random) -> Cells:
    """Earlier forms are likelier, as in a class that was taught one way. Some stop early."""

    def pick(options: list[str]) -> str:
        return chance.choices(options, [1 / (at + 1) for at in range(len(options))])[0]

    habits = {name: pick(forms) for name, forms in WRITTEN["habits"].items()}
    cells = {}
    for question, structures in WRITTEN["answers"].items():
        text = pick(structures)
        for name, piece in WRITTEN["pieces"].items():
            text = text.replace(name, piece)
        while "«" in text:
            text = re.sub("«([^«»]*)»", lambda choice: pick(choice[1].split("¦")), text)
        text = re.sub(
            rf"\b({'|'.join(habits)})\(([^()]*)\)",
            lambda use: habits[use[1]].format(*use[2].split(", ")),
            text,
        )
        text, _, body = text.partition("WAYS ")
        for name, way in WAYS.items() if body else ():
            text += f"\n\n@method_of(Game)\ndef {name}(self, n=1):\n    {body.replace('WAY', way)}"
        cells[f"{question}-answer"] = text + GIVEN * (question == "start")
    return dict(list(cells.items())[: len(cells) - chance.choice([0, 0, 0, 0, 1, 1, 2, 4, 7])])


def renamed(tree: ast.Module, chance: Random) -> None:
    """Every variable and helper, with a docstring in each function and other messages."""
    nodes = list(ast.walk(tree))
    helpers = {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    for node in nodes:
        for field in {"id", "arg", "name", "attr"} & set(node._fields):
            name = getattr(node, field)
            if name not in KEPT and (field in ("id", "arg") or name in helpers):
                setattr(node, field, f"my_{name[::-1]}")
        if isinstance(node, ast.FunctionDef):
            node.body.insert(0, ast.Expr(ast.Constant(f"My own work, part {chance.random()}.")))
        elif isinstance(node, ast.Raise):
            for words in (it for it in ast.walk(node) if isinstance(it, ast.Constant)):
                words.value = words.value and f"Sorry: {words.value}"


def _blocks(tree: ast.Module) -> list[list[ast.stmt]]:
    nodes = [
        node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef | ast.For | ast.If)
    ]
    return [node.body for node in nodes]


def reordered(tree: ast.Module, chance: Random) -> None:
    """The functions of a cell, and neighbouring assignments that do not use each other."""
    functions = [node for node in tree.body if isinstance(node, ast.FunctionDef)]
    tree.body = [node for node in tree.body if node not in functions] + functions[::-1]
    for block in _blocks(tree):
        for at in range(len(block) - 1):
            a, b = block[at : at + 2]
            if isinstance(a, ast.Assign) and isinstance(b, ast.Assign):
                written = [
                    set(re.findall(r"\w+", ast.unparse(s.targets[0]))) - {"self"} for s in (a, b)
                ]
                used = [set(re.findall(r"\w+", ast.unparse(s))) for s in (b, a)]
                if not any(map(set.intersection, written, used)) and chance.random() < 0.7:
                    block[at : at + 2] = b, a


def reworded(tree: ast.Module, chance: Random) -> None:
    """Comparisons turned round, and an idle statement after one in four."""
    turned = {ast.Lt: ast.Gt, ast.Gt: ast.Lt, ast.LtE: ast.GtE, ast.GtE: ast.LtE, ast.Eq: ast.Eq}
    for node in ast.walk(tree):
        if isinstance(node, ast.Compare) and len(node.ops) == 1 and type(node.ops[0]) in turned:
            node.left, node.comparators = node.comparators[0], [node.left]
            node.ops = [turned[type(node.ops[0])]()]
    for block in _blocks(tree):
        for at in reversed(range(len(block))):
            if chance.random() < 0.25:
                block.insert(at, ast.parse(f"unused = {chance.randrange(1000)}").body[0])


def restructured(tree: ast.Module, chance: Random) -> None:
    """Held out: conditions, loops' ranges and results get names, and branches change places."""
    for block in _blocks(tree):
        for at, node in reversed(list(enumerate(block))):
            field = {ast.If: "test", ast.For: "iter", ast.Return: "value"}.get(type(node))
            if field and getattr(node, field) and chance.random() < 0.7:
                name = ast.Name(f"value_{chance.randrange(1000)}")
                block.insert(at, ast.Assign([name], getattr(node, field), lineno=0))
                setattr(node, field, name)
            if isinstance(node, ast.If) and node.orelse:
                node.test = ast.UnaryOp(ast.Not(), node.test)
                node.body, node.orelse = node.orelse, node.body


def disguised(cells: Cells, steps: list, chance: Random) -> Cells:
    trees = {name: ast.parse(source) for name, source in cells.items()}
    for tree in trees.values():
        for step in steps:
            step(tree, chance)
    return {name: ast.unparse(tree) for name, tree in trees.items()} if steps else cells
