"""All that the notebook says, in text or code, that depends on `[rules]`, and how to draw them.

To change one of these sentences in the notebook, change it here too.
"""

import json
from math import ceil

from gamelib.bounty.rules import RECTANGLES, SIZES, USUAL, Rules

IN_WORDS = ["ten", "eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen"]
# With no vowel, moves spell no word. The other letters mean something else here: l, r, u and d are
# the public moves, s, w, p and f are in pictures, n, x and y are arguments, and t is in "\t".
# Nobody wants k three times in a row.
FREE_LETTERS = "bcghjmqvz"


def draw(chance):
    """One student's `[rules]`, if `vary_rules` is set. The public answer fits none of them."""
    size = chance.choice(SIZES)
    rectangles = [n for n in RECTANGLES if n != USUAL.rectangle and Rules(size).shapes(n)]
    return {
        "size": size,
        "rectangle": chance.choice(rectangles),
        "letters": "".join(chance.sample(FREE_LETTERS, 4)),
        "levels": chance.randint(1, 9999),
    }


def phrases(table):
    size, rectangle, letters, _ = rules = Rules.from_table(table)
    changed = {name: it for name, it in rules._asdict().items() if it != getattr(USUAL, name)}
    arguments = ", ".join(f"{name}={json.dumps(it)}" for name, it in changed.items())
    return [
        f"require_rules({arguments})",
        f"SIZE = {size}",
        f"a {size} by {size} grid",
        f"a list of {size} lists",
        f"`[[False] * {size}] * {size}` is one column {IN_WORDS[size - 10]} times over",
        f"{IN_WORDS[size - 10]} columns",
        growing_rectangle(ceil(rectangle / 2)),
        f"{rectangle} squares",
        f"height >= {rectangle}",
        "each letter: `{}` for left, `{}` for right, `{}` for up and `{}` for down".format(
            *letters
        ),
        *(f'"{rules.spell(moves)}"' for moves in ["l", "r", "u", "d", "rrd", "rrrddd", "dddrrr"]),
    ]


def growing_rectangle(rows):
    """Two pictures: one step before a rectangle that is 2 wide is big enough, and after it."""
    top = ["s . w", *[". . w"] * (rows - 3)]
    before, after = [*top, "+5 p .", ". . ."], [*top, "+5 . .", ". p ."]
    notes = [
        "",
        f"On the left, 2 × {rows - 1} = {2 * rows - 2} squares: nothing happens yet.",
        f"One more step down makes 2 × {rows} = {2 * rows} squares,",
        "so the +5 is collected, though nobody stood on it.",
        *[""] * (rows - 4),
    ]
    lines = zip(before, after, notes, strict=True)
    return "\n".join(f"{left:13}{right:14}{note}".rstrip() for left, right, note in lines)
