"""Totals against a slow, separate calculation. The students are random."""

import math
from datetime import datetime, timedelta
from fractions import Fraction
from itertools import combinations
from random import Random

import pytest

from autograder.course.scheme import Category, Scheme
from autograder.term.arithmetic import Task, total_of
from autograder.term.gathering import Account, TermResult
from autograder.term.sheet import rounded, totals_table

START, HOUR = datetime(2027, 1, 1), timedelta(hours=1)


def after_penalty(raw, hours):
    while hours > 0:
        raw, hours = raw * 0.75, hours - 24
    return round(raw, 2)


def random_term(random):
    """Times are in hours from START."""
    work, categories = {}, []
    for category in range(random.randint(1, 3)):
        names = [f"a{category}{n}" for n in range(random.randint(1, 6))]
        equal = random.random() < 0.4
        shares = {name: 1 if equal else random.choice([1, 2, 3, 10, 40]) for name in names}
        categories.append((random.randint(1, 60), shares, random.randrange(len(names))))
        for name in names:
            points, due = random.choice([7, 20, 100]), 24 * random.randint(0, 20)
            work[name] = {
                "points": points,
                "raw": random.choice([0, points, *(random.randint(0, points) for _ in "1234")]),
                "due": due,
                "extension": random.choice([0, 0, 5, 48]),
                "at": due + random.choice([-30, -1, 0, 1, 5, 24, 25, 49, 120]),
                "state": random.choices(["in", "missing", "held"], [50, 10, 1])[0],
                "excused": random.random() < 0.15,
            }
    return work, categories, random.randint(0, 5), random.choice([500, 560, 2000])


def brute_force(work, categories, slip_days, now):
    percent = {}
    for name in sorted(work, key=lambda name: (work[name]["due"], name)):
        it = work[name]
        deadline = it["due"] + it["extension"]
        if it["excused"]:
            continue
        if it["state"] == "held" or (it["state"] == "missing" and now <= deadline + 24 * slip_days):
            return None
        while it["state"] == "in" and it["at"] > deadline and slip_days:
            deadline, slip_days = deadline + 24, slip_days - 1
        score = after_penalty(it["raw"], it["at"] - deadline) if it["state"] == "in" else 0
        percent[name] = 100 * score / it["points"]
    earned = weights = 0
    for weight, shares, drop in categories:
        if names := [name for name in shares if name in percent]:
            weights += weight
            earned += weight * max(
                sum(shares[n] * percent[n] for n in kept) / sum(shares[n] for n in kept)
                for kept in combinations(names, max(1, len(names) - drop))
            )
    return earned / weights if weights else None


def ours(work, categories, slip_days, now):
    left = slip_days

    def task(it):
        nonlocal left
        made = Task(it["points"], START + it["due"] * HOUR, it["extension"] * HOUR)
        if it["state"] != "in":
            return made._replace(unsettled="needs review" * (it["state"] == "held"))
        hours = it["at"] - it["due"] - it["extension"]
        days = max(0, math.ceil(hours / 24))
        spent = 0 if it["excused"] else min(days, left)
        left -= spent
        score = after_penalty(it["raw"], hours - 24 * spent)
        return made._replace(score=score, days_late=days, slip_days=spent)

    scheme = Scheme(
        [
            Category(f"c{n}", Fraction(weight), {a: Fraction(s) for a, s in shares.items()}, drop)
            for n, (weight, shares, drop) in enumerate(categories)
        ],
        {"s": {name for name in work if work[name]["excused"]}, "other": set(work)},
        slip_days // 2,
        {"s": slip_days - slip_days // 2, "other": 9},
    )
    tasks = {name: task(work[name]) for name in sorted(work, key=lambda n: (work[n]["due"], n))}
    total = total_of("s", tasks, scheme, START + now * HOUR)
    term = TermResult(scheme, [Account(("s", "", "", ""), {}, tasks, total, "UTC")], [])
    return total, dict(zip(*totals_table(term, False), strict=True))


def test_totals_agree_with_brute_force_and_can_be_checked_from_the_sheet():
    empty = 0
    for seed in range(1000):
        term = random_term(Random(seed))
        expected, (total, row) = brute_force(*term), ours(*term)
        if expected is None:
            assert row["total"] == "" and row["why empty"], seed
            empty += 1
            continue
        assert float(total.percent) == pytest.approx(expected, abs=1e-9), seed
        by_hand = sum(
            float(row[f"{n} counted"] or 0) / float(row[f"{n} out of"]) * float(row[f"{n} weight"])
            for n in term[0]
        )
        assert float(row["total"]) == pytest.approx(by_hand, abs=0.006), seed
    assert 100 < empty < 500


def test_the_lowest_percentage_is_not_always_the_one_to_drop():
    marks = {"a": 100, "b": 50, "c": 40}
    tasks = {n: Task(100, START, score=m) for n, m in marks.items()}
    shares = {"a": Fraction(1), "b": Fraction(10), "c": Fraction(1)}
    total = total_of("s", tasks, Scheme([Category("", Fraction(1), shares, 1)], {}, 0, {}), START)
    assert (total.percent, total.lines["b"].note) == (70, "dropped")


def test_a_half_goes_up():
    assert list(map(rounded, [Fraction(69995, 1000), 0.125, 100, 0])) == ["70", "0.13", "100", "0"]
