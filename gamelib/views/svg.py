"""The name under which released assignments import `gamelib.svg`."""

from gamelib.svg import tag

__all__ = ["tag"]
