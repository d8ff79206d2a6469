import json
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gamelib.tsuro import (
    Malformed,
    Player,
    Record,
    Tile,
    Turn,
    Variant,
    first_s,
    look_ahead,
    make_strategy,
    play_game,
    play_tournament,
    random_player,
    replay,
    second_s,
    third_s,
    win_rate,
)
from gamelib.tsuro.fouls import explain_fouls
from gamelib.tsuro.tournament import WinRate, seatings

strategies = st.sampled_from([first_s, second_s, third_s, random_player(1), look_ahead])


def against_two(turn):
    players = [Player("odd", make_strategy(turn)), Player("b", second_s), Player("c", third_s)]
    return play_game(players, deadline=0.1)


@settings(max_examples=40)
@given(st.lists(strategies, min_size=3, max_size=5), st.integers(0, 999), st.sampled_from(Variant))
def test_every_game_places_everyone_and_replays_exactly(table, seed, variant):
    players, seen = [Player(f"p{i}", strategy) for i, strategy in enumerate(table)], []
    record = play_game(players, seed=seed, variant=variant, observers=[lambda _, b: seen.append(b)])
    placed = [name for rank in record.result.winners for name in rank] + record.result.cheaters
    assert sorted(placed) == record.names
    assert replay(Record.from_json(json.loads(json.dumps(record.to_json())))) == seen
    assert play_game(players, seed=seed, variant=variant) == record


def stubborn(*view):
    while True:
        with suppress(BaseException):
            while True:
                pass


def interrupt(*view):
    raise KeyboardInterrupt


@pytest.mark.parametrize(
    ("turn", "foul"),
    [
        (lambda *view: 1 / 0, "ZeroDivisionError"),
        (lambda *view: sys.exit(), "exit"),
        (interrupt, "KeyboardInterrupt"),
        (stubborn, "out of time"),
        (lambda *view: "north", "not an action"),
        (lambda board, colour, hand: Turn(colour, (hand[0], 45)), "rotation"),
        (lambda board, colour, hand: Turn("black", Tile(hand[0])), "white's turn"),
        (lambda board, colour, hand: Turn(colour, Tile(0)), "offered"),
        (lambda board, *rest: object.__setattr__(board, "avatars", ()), "AttributeError"),
        (lambda board, colour, hand: hand.append(0), "AttributeError"),
    ],
)
def test_a_bad_player_is_removed_and_the_game_goes_on(turn, foul):
    record = against_two(turn)
    assert foul in record.events[3].foul
    assert record.result == against_two(lambda *view: None).result
    assert len(replay(record)) > 10


def misspelt(board, colour, hand):
    print("thinking")
    return Trun(colour, hand)  # noqa: F821


FIELD = [Player("odd", make_strategy(misspelt)), Player("b", first_s), Player("c", first_s)]


@pytest.mark.parametrize(
    "play",
    [
        lambda: play_game(FIELD).to_json(),
        lambda: play_tournament(FIELD),
        lambda: win_rate(FIELD[0].strategy, games=5),
    ],
)
def test_a_typo_is_explained_once_and_only_in_a_notebook(play, monkeypatch, capsys):
    monkeypatch.delattr("builtins.__IPYTHON__", raising=False)
    result = json.dumps(play())
    assert capsys.readouterr() == ("", "")
    assert "thinking" not in result
    monkeypatch.setattr("builtins.__IPYTHON__", True, raising=False)
    assert json.dumps(play()) == result
    told = capsys.readouterr().err
    for words in ["Expelled", "NameError", "return Trun(colour, hand)", "thinking"]:
        assert told.count(words) == 1


def test_an_illegal_turn_is_explained_unless_none_was_legal():
    def expelled(turn):
        players = [Player(name, make_strategy(turn)) for name in "abc"]
        games = (play_game(players, seed=seed) for seed in range(300))
        return [next(game for game in games if game.result.cheaters)]

    assert "is safe" in explain_fouls(expelled(first_s.turn))
    assert explain_fouls(expelled(second_s.turn)) == ""


def test_a_stored_record_of_format_1_still_replays():
    stored = json.loads((Path(__file__).parent / "record-format-1.json").read_text())
    record = Record.from_json(stored)
    assert len(replay(record)) == len(stored["events"])
    assert record.to_json() == stored


def test_a_changed_or_newer_record_is_refused():
    stored = against_two(second_s.turn).to_json()
    with pytest.raises(Malformed, match="format 2"):
        Record.from_json(stored | {"format": 2})
    with pytest.raises(Malformed, match="result"):
        replay(Record.from_json(stored | {"result": {"winners": [], "cheaters": []}}))


@pytest.mark.parametrize(
    ("count", "sizes"), [(4, [4]), (6, [3, 3]), (7, [4, 3]), (8, [5, 3]), (11, [5, 3, 3])]
)
def test_seatings(count, sizes):
    assert [len(table) for table in seatings(range(count))] == sizes


def test_the_interval_is_wilsons():
    assert WinRate(50, 100).interval == pytest.approx((0.4038, 0.5962), abs=1e-4)
