"""`autograder tournament`: the strategies of this assignment play one another."""

from test_tsuro_referee import action_of

from gamelib.tsuro import Board, Player, make_strategy, play_game, second_s
from gamelib.views.tsuro_film import as_reel

SEATS = 3


def try_out(student):
    """Raises if this submission has no strategy to enter."""
    board = Board().start(*action_of(student.my_start(Board(), "white", [0, 1, 2])))
    student.my_turn(board, "white", [3, 4])


def _strategy(student):
    if student is None:
        return second_s

    def asking(name):
        return lambda board, colour, hand: action_of(student[name](board, colour, list(hand)))

    return make_strategy(asking("my_turn"), asking("my_start"))


def play(students, seed):
    """One game between these names, oldest first. None stands for a house player."""
    players = [Player(name, _strategy(student)) for name, student in students.items()]
    record = play_game(players, seed=seed, deadline=600)  # `student` sets the real limit
    return {"ranks": record.result.winners, "expelled": record.result.cheaters, **as_reel(record)}
