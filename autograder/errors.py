"""How the kit says what is wrong, and what it is doing."""

import logging


class KitError(Exception):
    """A problem for a person to put right. The message says how."""

    def _render_traceback_(self) -> list[str]:
        """What a notebook shows of it."""
        return str(self).splitlines()


class Unreadable(Exception):
    """There is no notebook here that can fairly be marked."""


def show_log(on: bool) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(name)s: %(message)s"))
    log = logging.getLogger("autograder")
    log.handlers[:], log.propagate = [handler], False
    log.setLevel(logging.DEBUG if on else logging.WARNING)
