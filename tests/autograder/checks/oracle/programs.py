"""Random checks that compose calls, changes and comparisons over values that share their parts.

Each step is run in plain Python as it is drawn, and what it gave is written into the check as an
assert. So a check passes only if every one of its observations is the same.
"""

import random
from textwrap import indent
from types import SimpleNamespace

from .pairs import Pair, as_suite

ANSWER = """\
kept = []
class Box:
    def __init__(self, item): self.item = item
def same(x): return x
def twice(x): return [x, x]
def pair(x, y): return (x, y)
def table(x): return {"a": x}
def numbers(): return {1, 2}
def copy(x): return x.copy()
def keep(x): kept.append(x)
def last(): return kept[-1]
def grow(x, seen=[]):
    seen.append(x)
    return seen
def push(xs, x): xs.append(x)
def pop(xs): return xs.pop()
def get(xs, key): return xs[key]
def put(xs, key, x): xs[key] = x
def add(xs, n): xs.add(n)
def fill(box, x): box.item = x
def unpack(box): return box.item
def identical(x, y): return x is y
def equal(x, y): return x == y
def walk(xs):
    for x in xs: yield x
def step(it): return next(it, None)
def call(f, x): return f(x)
def getter(x): return lambda: x
"""

BUGS = [
    ("def same(x): return x", "def same(x): return x[:] if type(x) is list else x"),
    ("[x, x]", "[x, x.copy() if hasattr(x, 'copy') else x]"),
    ("def copy(x): return x.copy()", "def copy(x): return x"),
    ("return seen", "return seen[:]"),
    ("xs.append(x)", "xs = xs + [x]"),
    ("xs.pop()", "xs[-1]"),
    ("in xs: yield", "in list(xs): yield"),
    ("return x is y", "return x == y"),
    ("return f(x)", "return x"),
]

HEADING = """\
class Crate:
    def __init__(self, item): self.item = item

def shape(x, seen):
    '''All that can be seen of a value. A part that was met before is given as its number.'''
    if x is None or isinstance(x, int): return x
    if isinstance(x, tuple): return tuple(shape(item, seen) for item in x)
    for number, other in enumerate(seen):
        if other is x: return f"#{number}"
    seen.append(x)
    if isinstance(x, list): return [shape(item, seen) for item in x]
    if isinstance(x, dict): return {key: shape(x[key], seen) for key in x}
    if isinstance(x, set): return ["set", *sorted(x)]
    if hasattr(x, "item"): return ["box", shape(x.item, seen)]
    return "function" if callable(x) else "iterator"
"""

# A word in braces stands for a variable of that kind, and `new` for a variable not yet used.
STEPS = """\
{new} = [{any}, {n}]
{new} = dict(a={any})
{new} = set([{n}])
{new} = ({any}, {any})
{new} = Crate({any})
{new} = iter({list})
{new} = (x for x in {list})
{new} = student.Box({any})
{new} = student.same({any})
{new} = student.twice({any})
{new} = student.pair({any}, {any})
{new} = student.table({any})
{new} = student.numbers()
{new} = student.copy({list})
{new} = student.copy({dict})
{new} = student.grow({any})
{new} = student.walk({list})
{new} = student.getter({any})
{new} = student.kept
{new} = student.last()
{new} = student.pop({list})
{new} = student.get({list}, 0)
{new} = student.get({tuple}, 1)
{new} = student.get({dict}, "a")
{new} = student.unpack({box})
{new} = student.step({iterator})
{new} = student.call(lambda x: [x, {any}], {any})
{new} = student.call(lambda x: student.twice(x), {any})
{new} = {list}[-1]
{new} = {box}.item
{new} = {function}()
{new} = next({iterator}, None)
student.keep({any})
student.push({list}, {any})
student.put({list}, 0, {any})
student.put({dict}, "b", {any})
student.add({set}, {n})
student.fill({box}, {any})
student.call({list}.append, {any})
student.call(lambda x: x.append({n}), {list})
{list}.append({any})
{list}.reverse()
{dict}["a"] = {any}
{set}.add({n})
{box}.item = {any}
{new} = {any} == {any}
{new} = {list} == {list}
{new} = {mutable} is {mutable}
{new} = student.equal({any}, {any})
{new} = student.identical({mutable}, {mutable})
""".splitlines()


def _kinds(value):
    if value is None or isinstance(value, int):
        return set()
    if isinstance(value, tuple):
        return {"any", "tuple"}
    if isinstance(value, list | dict | set):
        return {"any", "mutable", type(value).__name__}
    other = "box" if hasattr(value, "item") else "function" if callable(value) else "iterator"
    return {"any", "mutable", other}


def _fresh_scope(answer):
    names, scope = {}, {}
    exec(answer, names)
    exec(HEADING, scope)
    return scope | {"student": SimpleNamespace(**names)}


class _Blanks:
    def __init__(self, chance, scope, variables):
        self.chance, self.scope, self.variables = chance, scope, variables

    def __getitem__(self, kind):
        if kind == "new":
            return f"v{len(self.variables)}"
        if kind == "n":
            return self.chance.randrange(4)
        return self.chance.choice([v for v in self.variables if kind in _kinds(self.scope[v])])


def _program(chance, length):
    scope, variables, lines = _fresh_scope(ANSWER), ["v0"], ["v0 = [1, 2]"]
    exec(lines[0], scope)
    while len(lines) < 2 * length:
        try:
            line = chance.choice(STEPS).format_map(_Blanks(chance, scope, variables))
            exec(line, scope)
        except (IndexError, RecursionError):  # nothing of that kind yet, an empty list, or a cycle
            continue
        if (new := f"v{len(variables)}") in scope:
            variables.append(new)
        # Looking at everything after every step could hide a change that arrives late.
        watched = chance.sample(variables, min(2, len(variables))) + variables[-1:]
        lines += [line, _observation(watched, scope)]
    return "\n".join([*lines, _observation(variables, scope)])


def _observation(variables, scope):
    look = f"shape([{', '.join(variables)}], [])"
    return f"assert {look} == {eval(look, scope)!r}"


def _catches(program, answer):
    try:
        exec(f"def check():\n{indent(program, '    ')}\ncheck()", _fresh_scope(answer))
    except Exception:
        return True
    return False


def generated_pairs(seeds=range(20), length=25):
    """Each program with the model answer, and with a bug that it catches if there is one."""
    pairs = []
    for seed in seeds:
        chance = random.Random(seed)
        program = _program(chance, length)
        suite = f"{HEADING}\n{as_suite(program)}"
        pairs.append(Pair(f"program_{seed:02}_right", "right", suite, ANSWER, ANSWER))
        answers = (ANSWER.replace(*bug) for bug in chance.sample(BUGS, len(BUGS)))
        if wrong := next((answer for answer in answers if _catches(program, answer)), None):
            pairs.append(Pair(f"program_{seed:02}_wrong", "wrong", suite, wrong, ANSWER))
    return pairs
