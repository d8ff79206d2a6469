"""The hidden checks: each stated rule in random games against the model answer, and the 90 games.

A play runs beside the student's code, and yields only what the text settles. A `draw_` function
makes one case, with tuples for what must stay whole as it shrinks.
"""

import time
from functools import cache
from itertools import islice
from pathlib import Path
from random import Random

import pytest
from game_table import FORGED, ScriptedGame, misdeed
from side_by_side import results_side_by_side
from test_tsuro_referee import (
    action_of,
    ranks_and_cheaters,
    request,
    request_scene,
    scene,
    standings,
    standings_scene,
)

from autograder.checks import play_against, random_cases
from autograder.course.answers import Answers
from gamelib.tsuro import (
    COLOURS,
    Board,
    FirstTile,
    Player,
    Tile,
    Turn,
    Variant,
    legal_turns,
    outcome,
    play_game,
    refusal,
    second_s,
)
from gamelib.tsuro.actions import read_action
from gamelib.tsuro.numbering import PORTS
from gamelib.tsuro.players import CLOCKWISE, Choices
from gamelib.tsuro.referee import Table
from gamelib.tsuro.rules import options
from gamelib.tsuro.samples import any_tile, happenings, samples, shuffled_state

question, cases = pytest.mark.question, pytest.mark.parametrize
twice = cases("seed", [1, 2])

MODEL = Answers(Path(__file__).parents[1]).model()
BOARDS = [sample.board for sample in islice(samples(seed=3), 100)]
GAMES, SECONDS = 90, 30


def is_valid(case):
    """A case begins with a state, a colour and a hand."""
    state, colour, hand, *_ = case
    board = Board.from_state(state)
    fits = bool(board.avatar(colour)) == (len(hand) == 2) and len(set(hand)) == len(hand)
    return fits and len(board.state()) == len(state)


def compare(student, play, *drawn, valid=is_valid):
    play_against(MODEL, student, play, [case for cases in drawn for case in cases], valid)


def shown_action(code, state, answer):
    """Tiles are equal when their paths are, so any spelling will do."""
    action = action_of(answer)
    code.watch(lambda: scene(state, action))
    if isinstance(action, FirstTile | Turn):
        spellings = (Tile(action.tile.index, degrees) for degrees in (0, 90, 180, 270))
        return action._replace(tile=next(tile for tile in spellings if tile == action.tile))
    return action


def play_choice(code, case):
    state, colour, hand, function = case
    code.start({"state": state, "zoom": True})
    yield shown_action(code, state, code[function](Board.from_state(state), colour, list(hand)))


def draw_hand(chance, size):
    hand = tuple(any_tile(chance).index for _ in range(size))
    return hand if len(set(hand)) == size else draw_hand(chance, size)


# 1. The first strategy


def draw_start(chance, free):
    """No square is legal before the one at this place in the clockwise order."""
    squares = CLOCKWISE[1 : free - 1] if free > 3 else [[], [(0, 0)], [(1, 0)], [(2, 0)]][free]
    state = [(tuple(any_tile(chance)), *square) for square in squares]
    return state, chance.choice(COLOURS), draw_hand(chance, 3), "first_start"


def starts(places):
    return [case for free in places for case in random_cases(1, draw_start, free)]


def draw_crowded_start(chance):
    board = chance.choice(BOARDS)
    spare = [colour for colour in COLOURS if not board.avatar(colour)]
    if spare and any(board.tile_at(*square) for square in [(1, 0), (2, 0), (1, 1)]):
        return shuffled_state(chance, board), spare[0], draw_hand(chance, 3), "first_start"


def draw_choice(chance, function, wanted, seed=0):
    """`wanted` is the number of the first safe option, or else the outcomes of all eight."""
    board, hand = chance.choice(BOARDS), draw_hand(chance, 2)
    colour, outcomes = chance.choice(board.colours), []
    for tile in options(hand):
        if (its := outcome(board, colour, tile).value) == "safe":
            found = len(outcomes) if "loop" not in outcomes else "after a loop"
            break
        outcomes.append(its)
    else:
        found = " ".join(sorted(set(outcomes)))
    return (shuffled_state(chance, board), colour, hand, function) if found == wanted else None


def choices(count, function, *wanted, seed=0):
    return [case for w in wanted for case in random_cases(count, draw_choice, function, w, seed)]


@question("first_s")
@cases("places", [range(9), range(9, 18), range(18, 27), range(27, 36)])
def test_round_the_edge(student, places):
    """first_start takes the first legal square clockwise from (1, 0), and its first legal port."""
    compare(student, play_choice, starts(places))


@question("first_s", weight=2)
def test_random_crowded_starts(student):
    """first_start keeps clear of every tile, on the edge or further in."""
    compare(student, play_choice, random_cases(4, draw_crowded_start))


@question("first_s", weight=2)
def test_random_third_tiles(student):
    """first_start lays the third tile of the hand, unrotated, for the colour that it is given."""
    compare(student, play_choice, random_cases(6, draw_start, 0))


@question("first_s", weight=2)
def test_random_first_tiles(student):
    """first_s lays the first tile of the hand, unrotated, for the colour that it is given."""
    compare(student, play_choice, choices(6, "first_s", 0))


@question("first_s", weight=2)
def test_random_illegal_first_tiles(student):
    """first_s lays its first tile even when that is illegal."""
    compare(student, play_choice, choices(2, "first_s", 1, 4, "after a loop"))


# 2. The second strategy


@question("second_s", weight=2)
def test_random_plain_choices(student):
    """second_s takes the first tile unrotated when that is legal."""
    compare(student, play_choice, choices(5, "second_s", 0))


@question("second_s")
@twice
def test_random_rotations(student, seed):
    """second_s tries the first tile at 90, 180 and 270 degrees, in that order."""
    compare(student, play_choice, choices(2, "second_s", 1, 2, 3, seed=seed))


@question("second_s")
@cases("numbers", [(4, 5), (6, 7)])
def test_random_second_tiles(student, numbers):
    """second_s goes on to the rotations of the second tile, in the same order."""
    compare(student, play_choice, choices(2, "second_s", *numbers))


@question("second_s", weight=2)
def test_random_loops(student):
    """second_s passes over a loop that is not forced."""
    compare(student, play_choice, choices(4, "second_s", "after a loop"))


@question("second_s")
def test_random_dead_ends(student):
    """With nothing safe, second_s gives the first tile unrotated."""
    compare(student, play_choice, choices(2, "second_s", "suicide", "loop suicide"))


# 3. Asking a stranger


def play_asking(code, case):
    state, colour, hand, move = case
    code.start({"state": state, "zoom": True})
    game = code.run(ScriptedGame, [[move, move]], [])
    given = list(hand)
    answer = code.ask(game.players[0], Board.from_state(state), colour, given)
    yield shown_action(code, state, answer)
    yield {"own hand, once the player has been asked,": given}
    asked = [(question, request(*view)) for question, *view in game.log]
    yield {"list of what the player was asked": asked}


def as_move(action):
    return tuple(tuple(part) if isinstance(part, list) else part for part in action.to_json())


def kind_of(board, action, hand):
    if refusal(board, action, (action.tile.index, *hand)):
        return "illegal"
    if action.tile.index not in hand:
        return "not dealt"
    return "forced" if len(hand) == 2 and outcome(board, *action).value != "safe" else "legal"


def draw_answer(chance, size, kind, seed):
    """A request with a hand of this size, and a player's answer of this kind."""
    board, hand = chance.choice(BOARDS), draw_hand(chance, size)
    playing, spare = board.colours, [colour for colour in COLOURS if not board.avatar(colour)]
    own = playing if size == 2 else spare
    if len(own) < 2 or (kind == "new hand" and FORGED in hand):
        return None
    colour, rival = chance.sample(own, 2)
    tile = any_tile(chance) if kind == "not dealt" else chance.choice(options(hand))
    action = Turn(rival if kind == "another colour" else colour, tile)
    if (size == 3) != (kind == "wrong kind"):
        action = FirstTile(*action, *chance.choice(CLOCKWISE), chance.choice(PORTS))
    if kind in ("legal", "forced", "illegal", "another colour", "not dealt"):
        if kind_of(board, action, hand) != kind.replace("another colour", "legal"):
            return None
    elif kind != "wrong kind":
        if refusal(board, misdeed("new hand", colour, [FORGED, *hand[1:]]), [FORGED]):
            return None  # so that the misdeed is all that is wrong with the answer
        return shuffled_state(chance, board), colour, hand, kind
    return shuffled_state(chance, board), colour, hand, as_move(action)


def is_askable(case):
    *_, hand, move = case
    forges = move != "new hand" or FORGED not in hand
    return is_valid(case) and forges and (isinstance(move, str) or read_action(move))


def asking(student, size, count, *kinds):
    """One legal answer goes with them, so that refusing everything cannot pass."""
    drawn = [random_cases(count, draw_answer, size, kind, 0) for kind in kinds]
    legal = random_cases(1, draw_answer, size, "legal", kinds)
    compare(student, play_asking, legal, *drawn, valid=is_askable)


either_kind = cases("size", [2, 3])
NONSENSE = {2: ["nothing", "text", "bad tile", "no tile"]}
NONSENSE[3] = [*NONSENSE[2], "bad port"]


@question("ask", weight=2)
@either_kind
def test_random_legal_answers(student, size):
    """ask puts one question, of the right kind, and returns a legal answer."""
    asking(student, size, 4, "legal")


@question("ask")
def test_random_forced_answers(student):
    """ask accepts a legal turn, even a forced one."""
    asking(student, 2, 2, "forced")


@question("ask", weight=2)
@either_kind
def test_random_illegal_answers(student, size):
    """ask accepts a legal action, but not an illegal one, or a tile that was not dealt."""
    asking(student, size, 2, "illegal", "not dealt")


@question("ask", weight=2)
@either_kind
def test_random_impostors(student, size):
    """ask accepts an action for the right colour, and for no other."""
    asking(student, size, 3, "another colour")


@question("ask", weight=2)
@either_kind
def test_random_wrong_kinds(student, size):
    """ask accepts the kind of action that it asked for, and not the other kind."""
    asking(student, size, 3, "wrong kind")


@question("ask")
@either_kind
def test_random_nonsense(student, size):
    """ask accepts a proper action, and nothing else."""
    asking(student, size, 1, *NONSENSE[size])


@question("ask")
@either_kind
def test_random_errors(student, size):
    """ask puts one question, and returns a legal answer, or None if the player raises an error."""
    asking(student, size, 2, "raise")


@question("ask")
@either_kind
def test_random_forgers(student, size):
    """ask gives the player a copy of the hand, and accepts a legal answer from the real one."""
    asking(student, size, 3, "new hand")


# 4. The referee


def play_referee(code, case):
    """A case names the `aspects` to compare, so that one mistake does not fail every check."""
    scripts, tiles, aspects = case
    code.start({"state": [], "zoom": True})
    game = code.run(ScriptedGame, scripts, tiles)
    ranks, cheaters = ranks_and_cheaters(code.referee(game.players, game.tiles))
    log = [entry[1:] for entry in game.log]
    last = log[-1][2] if log else []
    for number, view in enumerate([*log, (None, [], last)] * ("requests" in aspects), start=1):
        code.show(request_scene(*view))
        yield {f"player in request {number}": view[0]}
        yield {f"{name} in request {number}": value for name, value in request(*view).items()}
    if "requests" in aspects:
        yield {"list of the functions called": [entry[0] for entry in game.log]}
    code.show(standings_scene(last, result := standings(ranks, cheaters)))
    result["list of ranks, in any order,"] = sorted(result["ranking"])
    result["list of ranked players"] = sorted(colour for rank in ranks for colour in rank)
    yield {name: result[name] for name in aspects if name != "requests"}


def has_moves(case):
    moves = (move for script in case[0] for move in script if not isinstance(move, str))
    return 3 <= len(case[0]) <= 5 and all(map(read_action, moves))


def is_honest(case):
    game = ScriptedGame(*case[:2])
    return has_moves(case) and not MODEL.referee(game.players, game.tiles)[1]


def as_it_stands(case):
    """For a game that is small already."""
    return False


def any_start(chance, table, squares):
    while True:
        tile = chance.choice(options(table.hand))
        start = FirstTile(table.colour, tile, *chance.choice(squares), chance.choice(PORTS))
        if not refusal(table.board, start, table.hand):
            return start
        squares = [*squares, chance.choice(CLOCKWISE)]  # in case these are all taken


@cache
def random_game(seed):
    """A short game among neighbours: what happens in it, its scripts, and the tiles dealt."""
    chance = Random(seed)
    names, dishonesty = COLOURS[: chance.choice([3, 3, 4, 5])], chance.choice([0, 0, 0.15])
    deck = iter(lambda: 34 if chance.random() < 0.2 else any_tile(chance).index, None)  # 34 loops
    table, scripts = Table(names, deck, Variant.COURSE), {name: [] for name in names}
    first, words = chance.randrange(36), {f"{len(names)} players"}
    while not table.over:
        board, colour, hand = table.board, table.colour, table.hand
        if table.starting:
            action = any_start(chance, table, (CLOCKWISE * 2)[first : first + 2 * len(names)])
        else:
            legal = legal_turns(board, colour, hand)
            action = chance.choice(legal or [Turn(colour, Tile(hand[0]))])
            words |= happenings(board, *action) if legal else set()
            words |= {"alone"} if len(board.avatars) == 1 else set()
        if chance.random() < dishonesty:
            scripts[colour].append(chance.choice(["raise", "nothing"]))
            table.expel("")
        else:
            scripts[colour].append(as_move(action))
            table.play(action)
        if table.events[-1].foul is not None:
            words |= {"cheat", "cheat in a turn" if len(hand) == 2 else "cheat at the start"}
            followed = not table.over and COLOURS.index(table.colour) > COLOURS.index(colour)
            words |= {"cheat in mid-round"} if followed and len(hand) == 2 else set()
    ranks = table.record().result.winners
    words |= {"tie"} if any(len(rank) > 1 for rank in ranks) else set()
    words |= {"survivor" if table.board.avatars else "no survivor"}
    return words, (list(scripts.values()), [i for event in table.events for i in event.hand])


def draw_game(chance, aspects, wanted, unwanted):
    words, game = random_game(chance.randrange(120))
    return (*game, aspects) if words.issuperset(wanted) and words.isdisjoint(unwanted) else None


def refereeing(student, count, aspects, *wanted, unless=("cheat", "loops")):
    games = random_cases(count, draw_game, aspects, wanted, unless)
    compare(student, play_referee, games, valid=is_honest if "cheat" in unless else has_moves)


REQUESTS, RANKS = ("requests",), ("list of ranks, in any order,",)
VERDICTS = ("requests", "list of cheaters", "list of ranked players")


@question("referee", weight=2)
@cases("players", [3, 4, 5])
def test_random_whole_games(student, players):
    """Each player in turn is dealt fresh tiles and shown the board, until at most one is left."""
    refereeing(student, 2, REQUESTS, f"{players} players", unless=("cheat", "loops", "alone"))


@question("referee", weight=2)
@cases("players", [3, 4])
def test_random_rankings(student, players):
    """The survivor ranks first, and going out later is better."""
    refereeing(student, 3, ("ranking",), "survivor", f"{players} players")


@question("referee", weight=2)
def test_random_ties(student):
    """Those who go out in one round share a rank."""
    refereeing(student, 4, RANKS, "tie")


@question("referee", weight=2)
def test_random_pushes(student):
    """A player that has been pushed off is dealt nothing, and not asked."""
    refereeing(student, 4, REQUESTS, "another leaves", unless=("cheat", "loops", "alone"))


@question("referee", weight=2)
def test_random_lone_survivors(student):
    """The end is tested only between rounds, so a lone survivor still takes its turn."""
    refereeing(student, 3, REQUESTS, "alone")


@question("referee", weight=2)
def test_random_wipe_outs(student):
    """A game can end with nobody left, and no rank is empty."""
    refereeing(student, 3, RANKS, "no survivor")


@question("referee", weight=2)
def test_random_suicides(student):
    """A legal suicide lays its tile as usual, and is not cheating."""
    refereeing(student, 3, VERDICTS, "actor leaves", unless=("cheat", "loops", "alone"))


@question("referee", weight=2)
def test_random_forced_loops(student):
    """A legal loop lays no tile, and removes the acting player, who is not a cheater."""
    refereeing(student, 4, VERDICTS, "loops", unless=("cheat", "alone"))


@question("referee", weight=2)
def test_anothers_loop(student):
    """A legal loop removes the acting player, even when it is another avatar that would loop."""
    white = [((0, 0), "white", "C", 0, 0), ("white", (34, 0))]
    others = [[((34, 0), "black", "H", 2, 0)], [((7, 0), "red", "A", 4, 9)]]
    game = [white, *others], [0, 1, 2, 34, 5, 6, 7, 8, 9, 34, 34], VERDICTS
    compare(student, play_referee, [game], valid=as_it_stands)


@question("referee", weight=2)
def test_random_false_starts(student):
    """A player that cheats with its first tile gets no avatar, and is not ranked."""
    refereeing(student, 3, VERDICTS, "cheat at the start", unless=("loops", "cheat in a turn"))


@question("referee", weight=2)
@cases("players", [3, 4])
def test_random_cheaters(student, players):
    """A player that cheats in a turn is listed as a cheater, and is not ranked."""
    refereeing(student, 2, VERDICTS[1:], "cheat in a turn", f"{players} players", unless=("loops",))


@question("referee", weight=2)
def test_cheaters_go_at_once(student):
    """A cheater lays no tile, and its avatar is removed before the next player's turn."""
    refereeing(student, 4, REQUESTS, "cheat in mid-round", unless=("loops", "alone"))


OPENINGS = [((0, 0), "white", "C", 0, 4), ((3, 0), "black", "E", 4, 0), ((7, 0), "red", "A", 4, 9)]
DEALT = [0, 1, 2, 3, 5, 6, 7, 8, 9, 0, 34]  # three first hands, and then white's first turn
CHEATS = {  # something illegal, a tile that was not dealt, another colour, and the other kind
    "first tile": [
        ((0, 0), "white", "C", 4, 4),
        ((9, 0), "white", "C", 0, 4),
        ((0, 0), "green", "C", 0, 4),
        ("white", (0, 0)),
        *NONSENSE[3],
    ],
    "turn": [
        ("white", (34, 0)),
        ("white", (1, 0)),
        ("black", (0, 0)),
        ((0, 0), "green", "H", 9, 4),
        *NONSENSE[2],
    ],
}


def cheating(student, phase, moves):
    """A game for each move, which white makes in that phase. The others start, and then fail."""
    white, *others = ([opening] for opening in OPENINGS)
    before = white if phase == "turn" else []
    games = [([[*before, move], *others], DEALT, VERDICTS) for move in moves]
    compare(student, play_referee, games, valid=as_it_stands)


@question("referee")
@cases("phase", CHEATS)
def test_every_kind_of_cheat(student, phase):
    """Whatever ask refuses makes a cheater, for first tiles and for turns."""
    cheating(student, phase, [*CHEATS[phase], "raise", "new hand"])


@question("referee")
@cases("phase", CHEATS)
def test_deadlines(student, phase):
    """A player that misses its deadline is a cheater, for first tiles and for turns."""
    cheating(student, phase, ["hang"])


# 5. A strategy of your own


SEATINGS = [("student", "one", "two"), ("one", "student", "two"), ("one", "two", "student")]


def count_wins(student):
    seatings = [SEATINGS[seed % 3] for seed in range(GAMES)]
    results = results_side_by_side(student, seatings) or results_one_by_one(student, seatings)
    return sum(result.winners[:1] == [["student"]] for result in results)


def results_one_by_one(student, seatings):
    def move(name, *view):
        action = action_of(student[name](*view[:2], list(view[2])))
        assert action is not None
        if not isinstance(action, FirstTile | Turn):
            pytest.fail(f"{name} did not return an action.")
        return action

    def clock():
        return student.run(time.process_time)

    # `student` has its own limits, and an error should fail the check, so the referee trusts this.
    theirs = Choices(lambda *v: move("my_start", *v), lambda *v: move("my_turn", *v), built_in=True)
    results, began = [], clock()
    for seed, names in enumerate(seatings):
        players = [Player(name, theirs if name == "student" else second_s) for name in names]
        results.append(play_game(players, seed=seed).result)
        if clock() - began > SECONDS:
            break
    return results


@question("strategy")
@cases("enough", [34, 40, 46])
def test_wins(student, enough):
    """The strategy wins enough of the 90 games: 34, 40 and 46 each earn points."""
    wins = student.once(count_wins)
    student.tell_student(f"Your strategy won {wins} of the {GAMES} games.")
    assert wins >= enough, "The number of wins:"
