"""What the commands print."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from threading import Timer
from typing import TYPE_CHECKING

from rich.console import Console
from rich.table import Table
from rich.text import Text

from autograder.checks.report.symbols import readable
from autograder.model import Progress

if TYPE_CHECKING:
    from rich import progress as bars

console = Console(highlight=False, soft_wrap=True)


def printable(words: object) -> str:
    """A student's text must not be able to steer the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "?", readable(str(words)))


def one_line(words: object) -> str:
    """Nor to start a line that looks like ours."""
    return "?".join(str(words).splitlines())


def say(words: object = "", style: str = "") -> None:
    console.print(Text(printable(words), style=style))


def warn(words: object) -> None:
    say(f"Warning: {one_line(words)}", "bold yellow")


def show_outcome(claim: str, problems: Sequence[str]) -> None:
    say(f"{'FAILED' if problems else 'ok':6} {claim}", "red" if problems else "green")
    for problem in problems:
        say(f"         {problem}")


def some(names: Sequence[str], most: int = 12) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def show_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=None, header_style="bold", pad_edge=False)
    for column in columns:
        table.add_column(column, overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(one_line(cell))) for cell in row))
    (console if console.is_terminal else Console(highlight=False, width=200)).print(
        table, soft_wrap=False
    )


def shown(path: Path) -> str:
    here = Path.cwd().resolve()
    return str(path.resolve().relative_to(here) if path.resolve().is_relative_to(here) else path)


@cache
def _bars() -> "bars.Progress":
    from rich import progress as bars

    count = bars.TaskProgressColumn("{task.completed}/{task.total}")
    columns = (
        bars.TextColumn("{task.description}"),
        bars.BarColumn(),
        count,
        bars.TimeElapsedColumn(),
    )
    return bars.Progress(*columns, console=console, transient=True, refresh_per_second=4)


@contextmanager
def progress_bar(words: str, after: float = 0) -> Iterator[Progress]:
    """In a terminal, once so many seconds have passed. It takes the place of any other."""
    if not console.is_terminal:
        yield Progress(say, warn)
        return
    outer = _bars().tasks[-1:]
    task = _bars().add_task(words, total=None, visible=not after)
    timer = Timer(after, lambda: _bars().update(task, visible=_bars().task_ids[-1] == task))
    timer.start()
    for other in outer:
        other.visible = False
    _bars().start()
    try:
        yield Progress(
            say, warn, lambda n: _bars().update(task, total=n), lambda: _bars().advance(task)
        )
    finally:
        timer.cancel()
        timer.join()
        _bars().remove_task(task)
        for other in outer:
            other.visible = True
        if not outer:
            _bars().stop()
