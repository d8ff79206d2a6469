"""Where two texts first differ, in words that show spaces and the ends of lines."""

from itertools import takewhile

from .showing import short

_NAMED = {" ": "a space", "\t": "a tab", "\n": "a new line", "": "nothing more"}
_BEFORE = 20  # characters, to find the place by


def needs_pointing_out(actual: str, expected: str) -> bool:
    """Whether a reader could miss the difference, with the two side by side."""
    only_in_spaces = actual.split() == expected.split()
    return only_in_spaces or "\n" in actual + expected or min(len(actual), len(expected)) > 25


def first_difference(actual: str, expected: str, name: str) -> str:
    agreeing = takewhile(lambda pair: pair[0] == pair[1], zip(actual, expected, strict=False))
    same = "".join(character for character, _ in agreeing)
    theirs, ours = actual[len(same) : len(same) + 1], expected[len(same) : len(same) + 1]
    number, before = same.count("\n"), same.rpartition("\n")[2]
    place = f"After {before[-_BEFORE:]!r}" if before else "At the start"
    pointer = f"{place} yours has {_named(theirs)}, where there should be {_named(ours)}."
    their_lines, our_lines = actual.splitlines(), expected.splitlines()
    if len(their_lines) <= 1 and len(our_lines) <= 1:
        return f"{name} is {short(actual)}. It should be {short(expected)}. {pointer}"
    if len(their_lines) == len(our_lines):
        opening = f"{name} first differs in line {number + 1}."
    else:
        opening = f"{name} has {_lines(their_lines)}. It should have {len(our_lines)}."
    if number >= len(their_lines):
        return f"{opening} Line {number + 1} should be {short(our_lines[number])}."
    if number >= len(our_lines):
        return f"{opening} Line {number + 1}, {short(their_lines[number])}, should not be there."
    both = f"is {short(their_lines[number])}. It should be {short(our_lines[number])}."
    return f"{opening} Line {number + 1} {both} {pointer}"


def _named(character: str) -> str:
    return _NAMED.get(character) or repr(character)


def _lines(lines: list[str]) -> str:
    return "1 line" if len(lines) == 1 else f"{len(lines)} lines"
