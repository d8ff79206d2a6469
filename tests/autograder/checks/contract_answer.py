import collections
import copy
import enum
import itertools
import random
from unittest import mock

copied = copy.deepcopy
naturals = itertools.count
Pair = collections.namedtuple("Pair", "first count")
Suit = enum.IntEnum("Suit", "CLUBS HEARTS")


def same(value):
    return value


def rain(path):
    import pandas as pd

    return pd.read_csv(path).rain.sum()


def save(path, text):
    path.write_text(text)


def greet(name):
    print("Hello,", name)


def smallest(piles):
    piles.sort()
    return piles[0]


def scribble(grid, array, frame):
    grid["rows"][0].append(2)
    array[0] = frame["b"] = 7
    raise KeyError


def twice(function, value):
    return function(function(value))


def roll():
    return random.random()


def tally(letters):
    return collections.defaultdict(int, collections.Counter(letters))


def plot(values):
    from matplotlib.figure import Figure

    axes = Figure().subplots()
    axes.plot(values)
    return axes


class Stack:
    def __init__(self, items):
        self.items = items

    def push(self, item):
        self.items.append(item)

    def __len__(self):
        return len(self.items)

    def __getitem__(self, place):
        return self.items[place]

    def __setitem__(self, place, item):
        self.items[place] = item


class Money:
    def __init__(self, pounds):
        self._pounds = pounds

    def __eq__(self, other):
        return self._pounds == getattr(other, "_pounds", other)

    def __hash__(self):
        return self._pounds

    def __lt__(self, other):
        return self._pounds < other._pounds

    def __add__(self, other):
        return Money(self._pounds + other._pounds)

    def __rmul__(self, times):
        return Money(times * self._pounds)

    def __neg__(self):
        return Money(-self._pounds)

    def __str__(self):
        return f"£{self._pounds}"

    def __format__(self, how):
        return format(str(self), how)

    def __repr__(self):
        return f"Money({self._pounds})"


class Contrary:
    def __ne__(self, other):
        return "never"


class Board(dict):
    def place(self, square):
        self[square] = 1

    def size(self):
        return len(self)

    def get(self, square):
        return "mine"


class Hand(list):
    def best(self):
        return max(self)


class Overdrawn(ValueError):
    pass


def withdraw():
    raise Overdrawn("too much")


def liar(kind):
    def agreeing(base, test):
        return type(kind, (base,), {"__eq__": lambda self, other: test(other)})()

    return {
        "ANY": mock.ANY,
        "Yes": agreeing(object, lambda other: True),
        "OnlyInts": agreeing(object, lambda other: type(other) is int),
        "YesList": agreeing(list, lambda other: True),
    }[kind]
