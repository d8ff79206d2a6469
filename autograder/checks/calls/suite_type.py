"""What a suite's modules know as `type`. It sees through a stand-in, as Python's own cannot."""

from typing import Any

from .standins import Method, class_of


class _LikeType(type):
    def __call__(cls, /, *arguments: Any, **options: Any) -> Any:
        if cls is not SuiteType:  # a metaclass of the suite's own
            return super().__call__(*arguments, **options)
        if len(arguments) != 1:
            return type(*arguments, **options)
        (value,) = arguments
        kind = value.__class__ if type(value) is Method else class_of(value)
        return SuiteType if kind is type else kind

    def __instancecheck__(cls, value: Any) -> bool:
        return isinstance(value, type) if cls is SuiteType else super().__instancecheck__(value)

    def __subclasscheck__(cls, kind: type) -> bool:
        return issubclass(kind, type) if cls is SuiteType else super().__subclasscheck__(kind)

    def __eq__(cls, other: object) -> bool:
        return other is cls or (other is type and cls is SuiteType)

    def __hash__(cls) -> int:
        return hash(type)


class SuiteType(type, metaclass=_LikeType):
    pass


SuiteType.__name__ = "type"
