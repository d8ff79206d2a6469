"""What the commands share: the group, its options, and how errors are shown."""

import logging
import traceback
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from autograder.errors import KitError, show_log

from .console import printable, progress_bar, warn

if TYPE_CHECKING:
    from autograder.course.folder import Course

F = TypeVar("F", bound=Callable[..., Any])

_SETTINGS = {"help_option_names": ["-h", "--help"]}
_SHARING_THE_TERMINAL = ("check", "harness", "mark", "push", "serve")  # with other programs

log = logging.getLogger(__name__)


def _verbose_option() -> click.Option:
    return click.Option(
        ["--verbose"], is_flag=True, expose_value=False, help="Show what is being done.",
        callback=lambda context, option, on: show_log(True) if on else None,
    )  # fmt: skip


def _with_a_progress_bar(command: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(command)
    def run(**options: Any) -> Any:
        with progress_bar("Working", after=1.5):
            return command(**options)

    return run


class _Group(click.Group):
    def add_command(self, cmd: click.Command, name: str | None = None) -> None:
        cmd.params.append(_verbose_option())
        if cmd.callback and cmd.name not in _SHARING_THE_TERMINAL:
            cmd.callback = _with_a_progress_bar(cmd.callback)
        super().add_command(cmd, name)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KitError as error:
            log.debug("The command stopped", exc_info=True)
            raise click.ClickException(printable(error)) from None
        except BrokenPipeError:
            raise
        except OSError as error:
            log.debug("The command stopped", exc_info=True)
            last = traceback.extract_tb(error.__traceback__)[-1]
            where = f" ({error.filename or f'in {last.name}, of {last.filename}'})"
            raise click.ClickException(
                f"{error.strerror or error}{where}. What was stored before is kept. "
                "Put that right, and run the command again."
            ) from None
        except KeyboardInterrupt:
            warn("Stopped. What was stored is kept; run the command again to go on.")
            ctx.exit(130)
        finally:
            show_log(False)


@click.group(cls=_Group, params=[_verbose_option()], context_settings=_SETTINGS)
@click.version_option(package_name="jupyter-game-kit")
def group() -> None:
    """Release, grade and report on Jupyter assignments. Run it in a course folder.

    \b
    A week goes: release, import, grade, report, export.
    Example: autograder demo
    """


def page_path(name: str, anonymous: bool) -> Path:
    """Two names, so that nobody shows a class the page that names them by mistake."""
    return Path("reports", f"{name}{'-anonymous' * anonymous}.html")


def here() -> "Course":
    """The course in the working folder, in today's format."""
    from autograder.course.folder import Course
    from autograder.migration.opening import open_course, open_for_a_dry_run

    course, context = Course(Path()), click.get_current_context(silent=True)
    if context and (context.params.get("dry_run") or context.params.get("diff")):
        return context.with_resource(open_for_a_dry_run(course))
    return open_course(course)


def output_option(default: str) -> Callable[[F], F]:
    path = click.Path(dir_okay=False, path_type=Path)
    return click.option(
        "--output", "-o", type=path, help=f"The file to write.  [default: {default}]"
    )


def require_csv(output: Path, what: str) -> None:
    if output.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise KitError(f"{what} are written as CSV. Use --output {output.with_suffix('.csv')}")


zone_option = click.option(
    "--timezone",
    metavar="ZONE",
    help="For times that name none, such as Europe/London. The first given becomes the course's."
    "  [default: the course's]",
)
