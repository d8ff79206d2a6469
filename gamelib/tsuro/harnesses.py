"""The course's test harnesses: JSON values in, one JSON value a line out."""

import json
import os
import sys
from collections.abc import Callable
from typing import Any

from gamelib.jsonstream import MOST_BYTES, BadStream, read_values

from . import players
from .actions import FirstTile, Turn, read_action
from .board import Board, InfiniteLoop, InvalidState
from .notation import Malformed, at, brief, read_index, read_port, read_tile
from .players import Player, Strategy
from .referee import play_game
from .rules import refusal
from .tournament import play_tournament

Values = list[tuple[str, Any]]  # each with the words that say where it stood
MOST_PLAYERS = 1_000


def answer_tiles(values: Values) -> list[Any]:
    """Read any number of [index, degrees, port], and say where each path comes out.

    Example: echo '[0, 90, "A"]' | xtiles
    """
    answers = []
    for place, value in values:
        with at(place):
            if not (isinstance(value, list) and len(value) == 3):
                raise Malformed(f"expected [index, degrees, port], not {brief(value)}")
            tile, port = read_tile(value[:2]), read_port(value[2])
        answers.append(["if ", port, " is the entrance, ", tile.exit(port), " is the exit."])
    return answers


def answer_board(values: Values) -> list[Any]:
    """Read a state array, then any number of [colour, tile-pat], and say what becomes of red.

    Example: echo '[[[0,0],"red","E",4,0]] ["red",[2,0]]' | xboard
    """
    board = _opening_state(values)
    turns = [(place, _read_turn(place, value)) for place, value in values[1:]]
    if not board.avatar("red"):
        return ["red never played"]
    for place, turn in turns:
        if board.has_collision() or not board.avatar("red"):
            break
        try:
            with at(place):
                board = board.place(*turn)
        except InfiniteLoop:
            return ["infinite"]
    if board.has_collision():
        return ["collision"]
    return [board.place_of("red") if board.avatar("red") else "red died"]


def answer_rules(values: Values) -> list[Any]:
    """Read a state array, then [action, index, ...], and say "legal" or "cheating".

    Example: echo '[[[0,0],"red","E",4,0]] [["red",[2,0]],2,7]' | xrules
    """
    board = _opening_state(values)
    place, request = _only(values[1:], "one [action, index, ...] after the state")
    with at(place):
        if not (isinstance(request, list) and request):
            raise Malformed(f"expected [action, index, ...], not {brief(request)}")
        action, hand = read_action(request[0]), [read_index(index) for index in request[1:]]
        size = 3 if isinstance(action, FirstTile) else 2
        if len(hand) != size:
            raise Malformed(f"this action comes with {size} tile indexes, not {len(hand)}")
        return ["cheating" if refusal(board, action, hand) else "legal"]


def answer_referee(values: Values) -> list[Any]:
    """Read an array of 3 to 5 names, and referee one game in which all play first-s.

    Example: echo '["a", "b", "c"]' | xref
    """
    place, names = _only(values, "one array of names")
    with at(place):
        if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
            raise Malformed(f"expected an array of names, not {brief(names)}")
        return [play_game([Player(name, players.first_s) for name in names]).result.to_json()]


def answer_admin(values: Values) -> list[Any]:
    """Read an array of {"name", "strategy"}, and run a tournament.

    A strategy is first-s, second-s, third-s, random, look-ahead, or a Python file that defines
    first_tile(board, colour, hand) and turn(board, colour, hand).

    Example: echo '[{"name": "a", "strategy": "second-s"}]' | xadmin
    """
    place, entries = _only(values, "one array of players")
    with at(place):
        if not isinstance(entries, list):
            raise Malformed(f"expected an array of players, not {brief(entries)}")
        if len(entries) > MOST_PLAYERS:
            raise Malformed(f"more than the limit of {MOST_PLAYERS:,} players")
        field = [_read_player(number, entry) for number, entry in enumerate(entries, start=1)]
        return [play_tournament(field).to_json()]


def _only(values: Values, wanted: str) -> tuple[str, Any]:
    if len(values) != 1:
        raise Malformed(f"{values[1][0] if values else 'end of input'}: expected exactly {wanted}")
    return values[0]


def _opening_state(values: Values) -> Board:
    place, state = _only(values[:1], "one state array first")
    with at(place):
        return Board.from_state(state)


def _read_turn(place: str, value: object) -> Turn:
    with at(place):
        turn = read_action(value)
        if not isinstance(turn, Turn):
            raise Malformed(f"expected [colour, tile-pat], not {brief(value)}")
        return turn


def _read_player(number: int, entry: object) -> Player:
    with at(f"player {number}"):
        match entry:
            case {"name": str(name), "strategy": str(strategy)}:
                return Player(name, _find_strategy(strategy))
        raise Malformed(f'expected {{"name": text, "strategy": text}}, not {brief(entry)}')


def _find_strategy(path: str) -> Strategy:
    if path.endswith(".py") and os.path.isfile(path):
        return _load_strategy(path)
    file = path.replace("\\", "/").rpartition("/")[2]  # the course wrote such as Player/First-S.rkt
    wanted = _letters(os.path.splitext(file)[0])
    built_in = {
        "first_s": players.first_s,
        "second_s": players.second_s,
        "third_s": players.third_s,
        "look_ahead": players.look_ahead,
        "random": players.random_player(),
        "random_player": players.random_player(),
    }
    for name, strategy in built_in.items():
        if _letters(name) == wanted:
            return strategy
    raise Malformed(f"{brief(path)} is neither a Python file nor one of: {', '.join(built_in)}")


def _letters(name: str) -> str:
    return "".join(letter for letter in name.lower() if letter.isalnum())


def _load_strategy(path: str) -> Strategy:
    from runpy import run_path

    from gamelib.guard import attempt, describe

    names, error, _ = attempt(lambda: run_path(path), seconds=5)
    if error:
        raise Malformed(f"{brief(path)} did not load: {describe(error)}")
    if not (callable(names.get("first_tile")) and callable(names.get("turn"))):
        raise Malformed(f"{brief(path)} must define the functions first_tile and turn")
    return players.make_strategy(names["turn"], names["first_tile"])


def _command(name: str, answer: Callable[[Values], list[Any]]) -> Callable[[], int]:
    def main() -> int:
        if sys.argv[1:] in (["-h"], ["--help"]):
            print(f"Usage: {name} < INPUT\n\n    {answer.__doc__}".rstrip())
            return 0
        try:
            if sys.argv[1:]:
                raise Malformed(f"arguments: there are none; use {name} < FILE")
            answers = answer(read_values(sys.stdin.buffer.read(MOST_BYTES + 1)))
        except (BadStream, Malformed, InvalidState) as error:
            print(f"{name}: {' '.join(str(error).splitlines())}", file=sys.stderr)
            return 2
        try:
            lines = (json.dumps(value, separators=(",", ":")) + "\n" for value in answers)
            print("".join(lines), end="", flush=True)
        except BrokenPipeError:  # the reader has seen enough, as `head` does
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0

    return main


xtiles = _command("xtiles", answer_tiles)
xboard = _command("xboard", answer_board)
xrules = _command("xrules", answer_rules)
xref = _command("xref", answer_referee)
xadmin = _command("xadmin", answer_admin)
