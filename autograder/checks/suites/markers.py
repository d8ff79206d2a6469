"""Read a check's `@pytest.mark.question`. Whatever could be meant in two ways is refused."""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import pytest

from autograder.errors import KitError

HELP = "question(name, weight=1, gate=False): the question that this check counts towards"


class Worth(NamedTuple):
    question: str
    weight: float  # its shares of the question's points
    gate: bool  # the question earns nothing unless it passes


def parameters_of(item: pytest.Function) -> dict[str, Any]:
    return item.callspec.params if hasattr(item, "callspec") else {}


@lru_cache(maxsize=1024)
def worth_of(item: pytest.Function) -> Worth:
    """The nearest marker counts, so one case of a `parametrize` may have its own."""
    marker = item.get_closest_marker("question")
    if not (marker and marker.args):
        raise KitError(f'Mark {item.nodeid} with its question: @pytest.mark.question("NAME").')
    cases = item.callspec.marks if hasattr(item, "callspec") else []
    own = [each for each in item.own_markers if each.name == "question"]
    of_the_case = [each for each in cases if each.name == "question"]
    if len(own) - len(of_the_case) > 1 or len(of_the_case) > 1:
        raise KitError(f"{item.nodeid} is marked for two questions. A check counts towards one.")
    marker = of_the_case[0] if of_the_case else marker
    try:
        return _worth(*marker.args, **marker.kwargs)
    except TypeError:
        problem = "it takes the question's name, and then weight= or gate="
    except ValueError as error:
        problem = str(error)
    raise KitError(f"Correct the @pytest.mark.question of {item.nodeid}: {problem}.")


def _worth(question: str, /, *, weight: Any = None, gate: Any = False) -> Worth:
    if type(gate) is not bool:
        raise ValueError(f"gate is {gate!r}, and must be True or False")
    if weight is None:
        return Worth(question, 0 if gate else 1, gate)
    if type(weight) not in (int, float) or not 0 <= weight < math.inf:
        raise ValueError(f"weight is {weight!r}, and must be a number, 0 or more")
    if gate and weight:
        raise ValueError("a gate pays nothing, so it cannot have a weight")
    return Worth(question, weight, gate)
