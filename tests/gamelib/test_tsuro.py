import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gamelib.tsuro import (
    TILES,
    Board,
    FirstTile,
    InfiniteLoop,
    InvalidState,
    Outcome,
    Rule,
    Tile,
    Turn,
    Variant,
    derive_tiles,
    legal_turns,
    outcome,
    refusal,
)
from gamelib.tsuro.rules import options
from gamelib.tsuro.samples import samples, turned

positions = st.integers(0, 10**6).map(lambda seed: next(samples(seed, most_tiles=12)))
PAIR = Board.from_state([[[33, 90], "red", "G", 2, 0], [[33, 0], "blue", "C", 0, 0]])


def test_the_derived_tiles_are_the_courses():
    numbered = [{tile.rotated(degrees).paths for degrees in (0, 90, 180, 270)} for tile in TILES]
    assert sorted(map(numbered.index, derive_tiles())) == list(range(35))


def test_tiles_compare_by_paths_and_keep_their_spelling():
    assert len({Tile(2, 0), Tile(2, 90)}) == 1
    assert Tile(19, 0) != Tile(19, 90)
    assert str(pickle.loads(pickle.dumps(Tile(2, 90)))) == "Tile(2, 90): AF BE CH DG"


@given(positions)
def test_play_gives_valid_states_that_agree_with_the_routes(position):
    board, colour, hand = position
    for tile in options(hand):
        try:
            after = board.place(colour, tile)
        except InfiniteLoop:
            continue
        assert Board.from_state(after.state()) == after
        for name, start in board.avatars:
            end = [start, *after.route(start)][-1]
            assert after.avatar(name) == (None if {-1, 10} & set(end.across()) else end)


@given(positions)
def test_turning_the_whole_board_changes_no_outcome(position):
    board, colour, hand = position
    other = Board.from_state(turned(board.state()))
    for tile in options(hand):
        assert outcome(board, colour, tile) == outcome(other, colour, tile.rotated())


@given(positions)
def test_legal_turns_follow_the_rule(position):
    board, colour, hand = position
    kinds = [outcome(board, colour, tile) for tile in options(hand)]
    safe = kinds.count(Outcome.SAFE)
    assert len(legal_turns(*position)) == (safe or 8 * (len(set(kinds)) == 1))
    assert len(legal_turns(*position, Variant.MERCIFUL)) == (safe or 8)


def test_a_mixed_hand_is_hopeless_except_in_the_variant():
    board = Board.from_state([[[33, 90], "red", "E", 0, 8], [[7, 90], "green", "D", 1, 9]])
    assert legal_turns(board, "red", [16, 29]) == []
    assert len(legal_turns(board, "red", [16, 29], Variant.MERCIFUL)) == 8


@pytest.mark.parametrize(
    ("action", "rule", "reason"),
    [
        (Turn("red", Tile(0)), Rule.OFFERED, "tile 0"),
        (Turn("red", Tile(32)), Rule.NO_SUICIDE, "[6, 0] is safe"),
        (FirstTile("red", Tile(6), 9, 5, "H"), Rule.ONE_AVATAR, "red"),
        (FirstTile("green", Tile(6), 5, 5, "H"), Rule.EDGE, "(5, 5)"),
        (FirstTile("green", Tile(6), 2, 0, "E"), Rule.EMPTY, "(2, 0)"),
        (FirstTile("green", Tile(6), 3, 0, "E"), Rule.APART, "(2, 0)"),
        (FirstTile("green", Tile(6), 9, 5, "C"), Rule.INWARD, "port C"),
    ],
)
def test_a_refusal_says_which_rule_and_why(action, rule, reason):
    refused = refusal(PAIR, action, [32, 6])
    assert refused.rule is rule
    assert reason in refused.reason


@pytest.mark.parametrize("form", [list, tuple])
def test_a_tile_may_be_written_as_a_tile_pat(form):
    assert refusal(PAIR, FirstTile("green", form((5, 0)), 9, 4, "H"), [3, 4, 5]) is None
    assert refusal(PAIR, Turn("red", form((6, 90))), [32, 6]) is None
    assert refusal(PAIR, Turn("red", form((32, 0))), [32, 6]).rule is Rule.NO_SUICIDE
    assert outcome(PAIR, "red", form((32, 180))) is Outcome.LOOP


@pytest.mark.parametrize("tile", [6, None, "banana"])
def test_anything_else_is_said_to_be_no_tile(tile):
    with pytest.raises(ValueError, match=r"a tile is Tile\(index, degrees\)"):
        refusal(PAIR, Turn("red", tile), [32, 6])
    with pytest.raises(ValueError, match=r"a tile is Tile\(index, degrees\)"):
        PAIR.place("red", tile)


@pytest.mark.parametrize("state", [[], PAIR.state(), tuple(PAIR.state())])
def test_a_state_given_to_the_class_is_sent_to_from_state(state):
    with pytest.raises(TypeError, match=r"Use Board\.from_state"):
        Board(state)


def test_an_absent_colour_cannot_act():
    with pytest.raises(InvalidState, match="green is not on the board"):
        PAIR.place("green", Tile(0))


def test_a_board_prints_and_draws_itself():
    assert "33@90" in str(PAIR)
    assert 'aria-label="2 tiles; red at (2, 0) G, blue at (0, 0) C."' in PAIR._repr_svg_()
