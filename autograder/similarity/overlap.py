"""How much each set of fingerprints shares with each other one."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float64]


def overlaps(weighted: Sequence[Mapping[int, float]]) -> Matrix:
    """The weight of the keys that each two have in common. The diagonal has each one's whole."""
    having = defaultdict(list)
    for row, weights in enumerate(weighted):
        for key in weights:
            having[key].append(row)
    rows = {key: np.array(each) for key, each in having.items()}
    matrix = np.zeros((len(weighted), len(weighted)))
    for row, weights in enumerate(weighted):
        if others := [rows[key] for key in weights]:
            amounts = np.repeat(list(weights.values()), list(map(len, others)))
            matrix[row] = np.bincount(np.concatenate(others), amounts, len(weighted))
    return matrix


def shares(matrix: Matrix) -> Matrix:
    """Each overlap, as a share of the mean of the two wholes."""
    wholes = matrix.diagonal()
    result: Matrix = 2 * matrix / np.maximum(wholes[:, None] + wholes, 1e-9)
    return result
