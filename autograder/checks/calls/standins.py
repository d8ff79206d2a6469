"""An object that stays in one process is seen from the other as a stand-in, which forwards to it.

A class that stays has a twin: a real class with the same bases and operators, whose instances
are the stand-ins. So `isinstance`, `except` and Python's rules for operators work by themselves.
"""

from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import suppress
from types import FunctionType
from typing import Any, NamedTuple, Protocol

from autograder.errors import KitError

from .protocol import Operation
from .values import base_of

_ARITHMETIC = "add sub mul matmul truediv floordiv mod divmod pow and or xor lshift rshift"
_OTHERS = """eq ne lt le gt ge hash bool str format bytes int float complex index round floor ceil
    trunc neg pos abs invert len iter next reversed contains getitem setitem delitem missing call
    enter exit get set delete await aiter anext aenter aexit fspath array init"""
OPERATORS = frozenset(
    [f"__{way}{name}__" for name in _ARITHMETIC.split() for way in ("", "r", "i")]
    + [f"__{name}__" for name in _OTHERS.split()]
)
# Python and pytest keep their own accounts in these. The last two would hand numpy an address.
_AT_HOME = frozenset(
    [
        "__traceback__",
        "__cause__",
        "__context__",
        "__suppress_context__",
        "with_traceback",
        "__copy__",
        "__deepcopy__",
        "__reduce_ex__",
        "__array_interface__",
        "__array_struct__",
    ]
)
_FACTS = "facts of a twin"  # no attribute can have this name
_of_class = type.__getattribute__


class Over(BaseException):
    """The other side can no longer be asked."""


class Refusal(KitError):
    """A check cannot do this as plain pytest would, so it gives no verdict."""


class Peer(Protocol):
    def ask(self, operation: Operation, name: str, /, *values: Any, **keywords: Any) -> Any: ...

    def attribute(self, owner: Any, name: str) -> Any: ...


class Facts(NamedTuple):
    peer: Peer
    real: type | None  # this process's own copy of the class, if it has one
    real_metaclass: type | None
    methods: frozenset[str]


def is_twin(value: Any) -> bool:
    return issubclass(type(value), Twin)


def is_stand_in(value: Any) -> bool:
    return issubclass(type(value), StandIn | Twin)


def is_opaque(value: Any) -> bool:
    """Whether this is a stand-in that holds no copy of any contents."""
    return is_stand_in(value) and not base_of(type(value))


def facts_of(value: Any) -> Facts:
    facts: Facts = _of_class(value if is_twin(value) else type(value), _FACTS)
    return facts


def class_of(value: Any) -> Any:
    """What `type` would give for the object itself."""
    if is_twin(value):
        return facts_of(value).real_metaclass or type
    return facts_of(value).real or type(value) if is_stand_in(value) else type(value)


def _attribute(owner: Any, name: str, at_home: Callable[[Any, str], Any]) -> Any:
    try:
        return facts_of(owner).peer.attribute(owner, name)
    except Over:  # pytest looks a value over as it reports a failure
        return at_home(owner, name)


def _tidily(operation: Operation) -> Callable[..., None]:
    """Once the check is over, all is put back anyway, and a patch must be able to end."""

    def change(self: Any, name: str, *value: Any) -> None:
        with suppress(Over):
            facts_of(self).peer.ask(operation, name, self, *value)

    return change


def _asking(operation: Operation) -> Callable[..., Any]:
    return lambda self, *unused: facts_of(self).peer.ask(operation, "", self)


def _text(self: Any) -> Any:
    with suppress(Over):
        return facts_of(self).peer.ask(Operation.REPR, "", self)
    return f"<a {_of_class(type(self), '__name__')}>"


def _no_such(self: Any, name: str) -> Any:
    """In place of a base's `__getattr__`. The object's own has had its say."""
    kind = _of_class(self if is_twin(self) else type(self), "__name__")
    raise AttributeError(f"{kind!r} object has no attribute {name!r}", name=name)


class StandIn:
    def __getattribute__(self, name: str) -> Any:
        if name == "__class__" and name not in facts_of(self).methods:  # as it is for a Mock
            return class_of(self)
        if name in _AT_HOME or name in object.__getattribute__(self, "__dict__"):
            return object.__getattribute__(self, name)
        return _attribute(self, name, object.__getattribute__)

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in _AT_HOME:
            with suppress(Over):
                facts_of(self).peer.ask(Operation.SET, name, self, value)
                return
        object.__setattr__(self, name, value)

    __delattr__ = _tidily(Operation.DELETE)
    __repr__ = _text
    __dir__ = _asking(Operation.DIR)
    __copy__ = _asking(Operation.COPY)
    __deepcopy__ = _asking(Operation.DEEPCOPY)

    # A base's own versions of these two must not run on what the other side says.
    def __init_subclass__(cls) -> None:
        pass

    def __del__(self) -> None:
        pass

    def __reduce_ex__(self, protocol: object) -> Any:
        raise Refusal("An object of the other process cannot be pickled. Do that in student.run.")


class Twin(type):
    def __new__(
        cls, name: str, bases: tuple[type, ...], members: dict[str, Any], **options: Any
    ) -> Any:
        """A subclass of a twin is made where the class is. Its methods stay here."""
        cell, peer = members.pop("__classcell__", None), facts_of(next(filter(is_twin, bases))).peer
        made = peer.ask(Operation.SUBCLASS, name, bases, members, **options)
        if cell:
            cell.cell_contents = made
        return made

    def __init__(cls, *made: Any, **options: Any) -> None:
        pass

    @classmethod
    def __prepare__(cls, /, *made: Any, **options: Any) -> dict[str, Any]:
        return {}

    def __call__(cls, /, *values: Any, **keywords: Any) -> Any:
        return facts_of(cls).peer.ask(Operation.CALL, "", cls, *values, **keywords)

    def __getattribute__(cls, name: str) -> Any:
        if name == "__class__":
            return class_of(cls)
        if name in ("__name__", "__qualname__", "__copy__"):
            return _of_class(cls, name)
        return _attribute(cls, name, _of_class)

    __setattr__ = _tidily(Operation.SET)
    __delattr__ = _tidily(Operation.DELETE)
    __repr__ = _text
    __dir__ = _asking(Operation.DIR)

    def __eq__(cls, other: object) -> bool:
        return cls is other or (other is not None and facts_of(cls).real is other)

    def __hash__(cls) -> int:
        return type.__hash__(facts_of(cls).real or cls)

    def __subclasscheck__(cls, other: type) -> bool:
        return type.__subclasscheck__(cls, other)

    def __instancecheck__(cls, value: Any) -> bool:
        facts = facts_of(cls)
        if type.__subclasscheck__(cls, type(value)):
            return True
        if facts.real:
            return isinstance(value, facts.real)
        if facts.real_metaclass is type:
            return False
        return bool(facts.peer.ask(Operation.ISINSTANCE, "", value, cls))  # such as a Protocol


class Method:
    """A method that is known to be there, so that calling it takes one trip and not two."""

    def __init__(self, owner: Any, name: str) -> None:
        self.parts = owner, name

    def __call__(self, /, *values: Any, **keywords: Any) -> Any:
        owner, name = object.__getattribute__(self, "parts")
        ask = facts_of(owner).peer.ask
        return ask(Operation.METHOD, name, type(owner), owner, *values, **keywords)

    def __getattribute__(self, name: str) -> Any:
        return getattr(real_method(self), name)

    def __eq__(self, other: object) -> Any:
        return real_method(self) == other

    def __hash__(self) -> int:
        return hash(real_method(self))

    def __repr__(self) -> str:
        return repr(real_method(self))


def real_method(method: Method) -> Any:
    owner, name = object.__getattribute__(method, "parts")
    with suppress(Over):
        return facts_of(owner).peer.ask(Operation.GET, name, owner)
    return None


def members_of(kind: type) -> dict[str, Any]:
    """The operators and methods that a twin of this class must forward, by name."""
    base = base_of(kind) or object
    built_in = (dict if base in (Counter, defaultdict) else base).__mro__  # these need no help
    owners = {name: each for each in reversed(kind.__mro__) for name in vars(each)}
    members = {name: vars(each)[name] for name, each in owners.items() if each not in built_in}
    forwarded = {
        name: member
        for name, member in members.items()
        if name in OPERATORS
        or name == "__class__"
        or (type(member) is FunctionType and not name.startswith("__"))
    }
    return {"__init__": vars(owners["__init__"])["__init__"]} | forwarded


def new_twin(
    name: str, bases: list[type], facts: Facts, members: dict[str, bool], operators: list[str]
) -> type:
    """`members` is true for those that are not None. `operators` are those of the class itself."""
    if facts.real:
        with suppress(TypeError):  # many of Python's own classes cannot be made from outside
            twin = _new_class(name, [StandIn, facts.real], facts, members, operators)
            new_stand_in(twin, ())
            return twin
    bases = [] if facts.real else bases
    return _new_class(name, bases or [StandIn], facts, members, operators)


def _new_class(
    name: str, bases: list[type], facts: Facts, members: dict[str, bool], operators: list[str]
) -> type:
    def forward(name: str, owner: Callable[[], Any]) -> Callable[..., Any]:
        def member(self: Any, /, *values: Any, **keywords: Any) -> Any:
            return facts.peer.ask(Operation.METHOD, name, owner(), self, *values, **keywords)

        return member

    own: dict[str, Any] = {
        name: forward(name, lambda: twin) if present else None
        for name, present in members.items()
        if name in OPERATORS or not (facts.real or name.startswith("__"))
    }
    if facts.real and hasattr(facts.real, "__getattr__"):
        own["__getattr__"] = _no_such
    special = OPERATORS.intersection(operators) - {"__init__", "__call__", "__eq__", "__hash__"}
    metaclass = _metaclass(bases, {name: forward(name, lambda: None) for name in special})
    twin: type = type.__new__(metaclass, name, tuple(bases), own | {_FACTS: facts})
    return twin


def _metaclass(bases: list[type], operators: dict[str, Any]) -> type:
    needed = list(dict.fromkeys([Twin, *map(type, bases)]))
    parents = [a for a in needed if not any(a is not b and issubclass(b, a) for b in needed)]
    if len(parents) == 1 and not operators:
        return parents[0]
    parents.sort(key=lambda parent: not issubclass(parent, Twin))
    shield = {"__getattr__": _no_such} if hasattr(parents[-1], "__getattr__") else {}
    return type("Twin", tuple(parents), operators | shield)


def new_stand_in(twin: Any, held: Any) -> Any:
    """`held` are its contents, if its class inherits from a string, a number or a tuple."""
    if issubclass(twin, BaseException):
        lineage = _of_class(twin, "__mro__")
        error = next(k for k in lineage if not is_twin(k) and k.__module__ == "builtins")
        if issubclass(error, BaseExceptionGroup):
            return error.__new__(twin, "", [Exception()])
        return error.__new__(twin)
    base = base_of(twin) or object
    if base in (tuple, frozenset, str, int, float) and held != ():
        return base.__new__(twin, held)
    return base.__new__(twin)
