"""Do what the other side of the boundary asks of one of our objects."""

import copy
import inspect
from collections.abc import Callable
from types import new_class
from typing import Any

from .boundary import End
from .protocol import Operation


def _subclass(name: str, bases: tuple[type, ...], members: Any, **options: Any) -> type:
    return new_class(name, bases, options, lambda namespace: namespace.update(members))


_OF_VALUES: dict[Operation, Callable[..., Any]] = {
    Operation.REPR: repr,
    Operation.DIR: dir,
    Operation.COPY: copy.copy,
    Operation.DEEPCOPY: copy.deepcopy,
    Operation.SIGNATURE: inspect.signature,
    Operation.ISINSTANCE: isinstance,
}
_BY_NAME: dict[Operation, Callable[..., Any]] = {
    Operation.GET: getattr,
    Operation.SET: setattr,
    Operation.DELETE: delattr,
}


def prepare(
    end: End, operation: Operation, name: str, values: list[Any]
) -> tuple[Callable[..., Any], list[Any]]:
    """The function that does it, and what to call that with."""
    if operation is Operation.CALL:
        return values[0], values[1:]
    if operation is Operation.METHOD:
        owner, subject, *others = values
        return _bound(end, owner, name, subject), others
    if operation in _BY_NAME:
        return _BY_NAME[operation], [values[0], name, *values[1:]]
    if operation is Operation.SUBCLASS:
        return _subclass, [name, *values]
    return _OF_VALUES[operation], values


def _bound(end: End, owner: type | None, name: str, subject: Any) -> Any:
    """The method as the owner had it when its twin was made. With no owner, as it is now."""
    members = end.members.get(end.key_of(owner) or 0, {})
    member = members[name] if name in members else inspect.getattr_static(type(subject), name)
    bind = getattr(type(member), "__get__", None)
    return bind(member, subject, type(subject)) if bind else member
