"""Harness start-up, games a second, and the look-ahead player's win rate."""

import statistics
import subprocess
import sys
import time
from pathlib import Path

from gamelib.tsuro import Player, first_s, look_ahead, play_game, second_s, third_s, win_rate

INPUTS = {
    "xtiles": '[0, 90, "A"]',
    "xboard": '[[[0,0],"red","E",4,0]] ["red",[2,0]]',
    "xrules": '[[[0,0],"red","E",4,0]] [["red",[2,0]],2,7]',
}
TABLES = {
    "first-s, second-s, third-s": [first_s, second_s, third_s],
    "three second-s": [second_s] * 3,
    "five second-s and third-s": [second_s, third_s, second_s, third_s, second_s],
}


def seconds(command: list[str], text: str = "") -> float:
    began = time.perf_counter()
    subprocess.run(command, input=text, text=True, capture_output=True, check=True)
    return time.perf_counter() - began


def main() -> None:
    for name, text in INPUTS.items():
        command, bare = [str(Path(sys.executable).with_name(name))], [sys.executable, "-c", "pass"]
        ratio = statistics.median(seconds(command, text) / seconds(bare) for _ in range(30))
        print(f"{name} takes {ratio:.1f} times as long as python -c pass")
    for name, strategies in TABLES.items():
        players = [Player(str(seat), strategy) for seat, strategy in enumerate(strategies)]
        began = time.perf_counter()
        moves = sum(len(play_game(players, seed=seed).events) for seed in range(3000))
        rate = 3000 / (time.perf_counter() - began)
        print(f"{name}: {rate:.0f} games a second, of {moves / 3000:.0f} moves each")
    result = win_rate(look_ahead, [second_s, second_s], games=1000)
    low, high = result.interval
    print(
        f"look-ahead wins {result.rate:.1%} of 1,000 games (95% interval {low:.1%} to {high:.1%})"
    )


if __name__ == "__main__":
    main()
