"""Every time limit on student code, in seconds. All follow from the assignment's `seconds`."""

from gamelib.timelimit import PATIENCE

ROOM = 4  # times the limit, for code that is not seen to be in an endless loop
IMPORTING = 300  # installed packages, in the life of one process; this is on top of the rest
STARTING = 120  # a real kernel
BACKSTOP = 30  # times the limit, by the wall clock, however busy the machine is
LEAST_IDLE = 2  # on the busiest machine, a process that could run has had a turn by then


def for_a_statement(call: float | None, nbgraders: float | None = None) -> float:
    """From the limit on a call. An assignment with no suites has nbgrader's limit on a cell."""
    if call is not None:
        return 10 * call
    return nbgraders if nbgraders and nbgraders > 0 else 600


def for_a_notebook(statement: float, cells: int) -> float:
    """By the wall clock. To pass it is a grader error, and no mark."""
    return max(900, 2 * with_room(statement) * cells)


def for_a_rehearsed_cell(statement: float) -> float:
    """There, a cell also runs its checks."""
    return max(120, with_room(statement))


def with_room(limit: float) -> float:
    return ROOM * limit


def asleep(limit: float) -> float:
    return PATIENCE * limit


def from_outside(limit: float) -> float:
    """A process stops itself at its limit if it can. At this, it is ended."""
    return with_room(limit) + 0.5 * limit + 0.2
