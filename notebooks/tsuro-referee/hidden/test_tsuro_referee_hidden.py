"""The hidden checks: whole games from the reference, and the strategy's 90 games."""

import time
from itertools import islice

import pytest
from test_tsuro_referee import (
    GOOD_START,
    PAIR,
    action_of,
    expect_asking,
    expect_choice,
    expect_game,
)

from gamelib.tsuro import (
    COLOURS,
    Board,
    FirstTile,
    Player,
    Turn,
    first_s,
    play_game,
    random_player,
    replay,
    second_s,
    third_s,
)
from gamelib.tsuro.players import CLOCKWISE, Choices
from gamelib.tsuro.samples import samples

question, cases = pytest.mark.question, pytest.mark.parametrize

CROWDED = list(islice(samples(seed=3, most_tiles=11), 30))
GAMES, SECONDS = 90, 30


@question("first_s")
def test_round_the_whole_edge(student):
    """first_start finds the first free square, however much of the edge is taken."""
    for taken in range(2, 35):
        state = [[[1, 0], x, y] for x, y in CLOCKWISE[1:taken]]
        start = first_s.first_tile(Board.from_state(state), "blue", [taken, 0, 19])
        expect_choice(student, "first_start", state, [taken, 0, 19], start.to_json())


@question("second_s")
@cases("group", [CROWDED[:15], CROWDED[15:]])
def test_crowded_choices(student, group):
    """second_s chooses rightly on crowded boards."""
    for board, colour, hand in group:
        turn = second_s.turn(board, colour, hand)
        expect_choice(student, "second_s", board.state(), hand, turn.to_json())


@question("ask")
def test_wrong_kind(student):
    """ask refuses the wrong kind of action, and a first tile that raises."""
    expect_asking(student, PAIR, "white", [3, 4, 5], GOOD_START, True)
    expect_asking(student, PAIR, "white", [3, 4, 5], "raise", False)
    expect_asking(student, PAIR, "white", [3, 4, 5], ["white", [3, 0]], False)
    expect_asking(student, PAIR, "red", [4, 5], GOOD_START, False)


@question("referee")
@cases("seed", range(5))
def test_whole_game(student, seed):
    """The referee agrees with the reference on whole game {seed}."""
    mix = [second_s, third_s, first_s, random_player(seed), second_s][: 3 + seed % 3]
    record = play_game([Player(*pair) for pair in zip(COLOURS, mix, strict=False)], seed=seed)
    scripts = [[e.action.to_json() for e in record.events if e.colour == c] for c in record.names]
    boards = zip(record.events, [Board(), *replay(record)], strict=False)
    asked = [[event.colour, list(event.hand), len(board.tiles)] for event, board in boards]
    expect_game(student, scripts, asked, *record.result)


def count_wins(student):
    def move(name, *view):
        action = action_of(student[name](*view[:2], list(view[2])))
        if not isinstance(action, FirstTile | Turn):
            pytest.fail(f"{name} did not return an action.")
        return action

    def clock():
        return student.run(time.process_time)

    # `student` has its own limits, and an error should fail the check, so the referee trusts this.
    theirs = Choices(lambda *v: move("my_start", *v), lambda *v: move("my_turn", *v), built_in=True)
    wins, began = 0, clock()
    for seed in range(GAMES):
        players = [Player("one", second_s), Player("two", second_s)]
        players.insert(seed % 3, Player("student", theirs))
        wins += play_game(players, seed=seed).result.winners[:1] == [["student"]]
        if clock() - began > SECONDS:
            break
    return wins


@question("strategy")
@cases("enough", [34, 40, 46])
def test_wins(student, enough):
    """The strategy wins at least {enough} of the 90 games."""
    assert student.once(count_wins) >= enough
