"""Play many games at once, so that one trip to the student's process brings a move for each.

That changes the order of the calls, so it is only for a strategy that keeps no state.
The referee and the opponents stay here: they are answers to other questions.
"""

import dis
import json
import math
import sys
import types

from test_tsuro_referee import action_of

from gamelib.guard import attempt
from gamelib.tsuro import Board, FirstTile, Spot, Tile, Variant, geometry, second_s, tiles
from gamelib.tsuro.actions import read_action
from gamelib.tsuro.numbering import SIZE
from gamelib.tsuro.referee import Table, ask, deck

# For one move in every game. Nobody has 60 moves in a game, so this is far inside the 30 seconds.
SECONDS = 0.25

KINDS = (Board, FirstTile, Spot, Tile, list, dict, set, str, math)
ATTRIBUTES = frozenset(name for kind in KINDS for name in dir(kind) if not name.startswith("__"))
BUILTINS = (
    "abs all any bool dict divmod enumerate filter float frozenset int isinstance iter len list "
    "map max min next range reversed round set sorted str sum tuple zip "
    "Exception IndexError KeyError TypeError ValueError"
)


def results_side_by_side(student, seatings):
    """The result of each game, or None if they must be played one by one."""
    strategy = student.my_start, student.my_turn
    if not student.run(keeps_no_state, *strategy):
        return None
    tables = [Table(names, deck(seed), Variant.COURSE) for seed, names in enumerate(seatings)]
    while waiting := [table for table in tables if play_up_to_the_student(table)]:
        moves = student.run(moves_for, *strategy, json.dumps([view_of(it) for it in waiting]))
        if moves is None:
            return None
        for table, move in zip(waiting, json.loads(moves), strict=True):
            table.play(read_action(move))
    return [table.record().result for table in tables]


def play_up_to_the_student(table):
    """Whether the student has another move in this game."""
    while not table.over and table.names[table.colour] != "student":
        ask(table, second_s, deadline=1)
    return not table.over


def view_of(table):
    """What a player is shown, as plain values, which cross far more quickly than a Board."""
    squares = [tile and 4 * tile.index + tile.degrees // 90 for tile in table.board.squares]
    return squares, table.board.avatars, table.colour, table.hand


# The rest runs in the student's process.


def moves_for(my_start, my_turn, views):
    """None if anything goes wrong, or is slow. One by one, that is then judged and explained."""
    numbered = dict(enumerate(tile for rotations in tiles.ROTATIONS for tile in rotations))

    def move(squares, avatars, colour, hand):
        spots = [(sys.intern(c), geometry.SPOTS[y * SIZE + x][port]) for c, (x, y, port) in avatars]
        board = Board(tuple(map(numbered.get, squares)), tuple(spots))
        choose = my_start if len(hand) == 3 else my_turn
        return action_of(choose(board, sys.intern(colour), hand)).to_json()  # `is` works as ever

    return attempt(lambda: json.dumps([move(*view) for view in json.loads(views)]), SECONDS).value


def keeps_no_state(*functions):
    return attempt(lambda: is_constant(functions, set()), SECONDS).value


def is_constant(value, seen):
    """Whether this can neither change, nor lead to anything that can. If in doubt, it is not."""
    kind = type(value)
    if kind in (tuple, frozenset, Tile, Spot):
        return all(is_constant(item, seen) for item in value)
    if kind is types.FunctionType:
        if value in seen or value.__globals__.get("__name__", "").startswith("gamelib.tsuro."):
            return True
        kept = value.__defaults__, value.__kwdefaults__, value.__closure__, *vars(value).values()
        seen.add(value)
        return is_constant(kept, seen) and only_computes(value.__code__, value.__globals__, seen)
    if kind is type:
        return value.__module__.startswith("gamelib.tsuro.")
    return value is None or value is math or kind in (bool, int, float, str, range)


def only_computes(code, names, seen):
    """Whether it assigns only its own variables, and names only what is known to keep no state."""
    for step in dis.get_instructions(code):
        if step.opname == "LOAD_GLOBAL" and step.argval in names:
            is_harmless = is_constant(names[step.argval], seen)
        elif step.opname == "LOAD_GLOBAL":
            is_harmless = step.argval in BUILTINS.split()
        elif step.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            is_harmless = step.argval in ATTRIBUTES
        else:
            is_harmless = step.opcode not in dis.hasname  # the rest import, assign or delete
        if not is_harmless:
            return False
    inner = (constant for constant in code.co_consts if isinstance(constant, types.CodeType))
    return all(only_computes(each, names, seen) for each in inner)
