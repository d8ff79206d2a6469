"""What the commands share: the group, the console, and how errors are shown."""

import re
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click
from rich.console import Console
from rich.table import Table
from rich.text import Text

from autograder.checks.assignment import KitError

if TYPE_CHECKING:
    from autograder.course.course import Course
    from autograder.course.grading import Progress

F = TypeVar("F", bound=Callable[..., Any])

console = Console(highlight=False, soft_wrap=True)


class _Group(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KitError as error:
            raise click.ClickException(printable(error)) from None
        except BrokenPipeError:
            raise
        except OSError as error:
            last = traceback.extract_tb(error.__traceback__)[-1]
            where = f" ({error.filename or f'in {last.name}, of {last.filename}'})"
            raise click.ClickException(
                f"{error.strerror or error}{where}. What was stored before is kept. "
                "Put that right, and run the command again."
            ) from None
        except KeyboardInterrupt:
            warn("Stopped. What was stored is kept; run the command again to go on.")
            ctx.exit(130)


@click.group(cls=_Group, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="jupyter-game-kit")
def group() -> None:
    """Release, grade and report on Jupyter assignments. Run it in a course folder.

    \b
    A week goes: release, import, grade, report, export.
    Example: autograder demo
    """


def printable(words: object) -> str:
    """A student's text must not be able to steer the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "?", str(words))


def one_line(words: object) -> str:
    """Nor to start a line that looks like ours."""
    return "?".join(str(words).splitlines())


def figure(score: float | None) -> str:
    return "-" if score is None else f"{round(score, 2):g}"


def say(words: object = "", style: str = "") -> None:
    console.print(Text(printable(words), style=style))


def warn(words: object) -> None:
    say(f"Warning: {one_line(words)}", "bold yellow")


def some(names: Sequence[str], most: int = 12) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def show_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=None, header_style="bold", pad_edge=False)
    for column in columns:
        table.add_column(column, overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(one_line(cell))) for cell in row))
    Console(highlight=False, width=None if console.is_terminal else 200).print(table)


def shown(path: Path) -> str:
    here = Path.cwd().resolve()
    return str(path.resolve().relative_to(here) if path.resolve().is_relative_to(here) else path)


def page_path(name: str, anonymous: bool) -> Path:
    """Two names, so that nobody shows a class the page that names them by mistake."""
    return Path("reports", f"{name}{'-anonymous' * anonymous}.html")


def here() -> "Course":
    from autograder.course.course import Course

    return Course(Path())


@contextmanager
def progress_bar(words: str) -> Iterator["Progress"]:
    from rich import progress as bars

    from autograder.course.grading import Progress

    columns = bars.TextColumn(words), bars.BarColumn(), bars.MofNCompleteColumn()
    with bars.Progress(
        *columns, bars.TimeRemainingColumn(), console=console, transient=True,
        refresh_per_second=4, disable=not console.is_terminal,
    ) as bar:  # fmt: skip
        task = bar.add_task("", total=None)
        yield Progress(say, warn, lambda n: bar.update(task, total=n), lambda: bar.advance(task))


def confinement_option(function: F) -> F:
    return click.option(
        "--confinement",
        type=click.Choice(["auto", "require", "off"]),
        default="auto",
        show_default=True,
        help="auto warns when a protection is missing; require refuses to go on.",
    )(function)


def output_option(default: str) -> Callable[[F], F]:
    path = click.Path(dir_okay=False, path_type=Path)
    return click.option(
        "--output", "-o", type=path, help=f"The file to write.  [default: {default}]"
    )
