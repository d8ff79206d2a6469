"""numpy's and pandas's values, taken apart and put together. Neither is imported until needed."""

import sys
from collections.abc import Callable, Mapping
from datetime import timezone
from importlib import import_module
from typing import Any
from zoneinfo import ZoneInfo

from .origins import module_of

Parts = tuple[Any, ...]  # a tag of BUILDERS, then that builder's arguments


def _is(value: object, module: str, *names: str) -> bool:
    return issubclass(type(value), _classes(module, *names))


def _classes(module: str, *names: str) -> tuple[type, ...]:
    library = sys.modules.get(module)
    return tuple(getattr(library, name) for name in names if hasattr(library, name))


def zone_of(moment: Any) -> Any:
    """A zone of another library, such as dateutil's, is taken as its offset at that moment."""
    if type(moment.tzinfo) is ZoneInfo and moment.tzinfo.key:
        return moment.tzinfo
    return None if (offset := moment.utcoffset()) is None else timezone(offset)


def is_numpy(value: object) -> bool:
    return _is(value, "numpy", "ndarray", "generic")


def is_table(kind: type) -> bool:
    """An array, a frame or a series. A subclass may behave in any way, so it is not one."""
    if kind.__name__ not in ("ndarray", "MaskedArray", "DataFrame", "Series"):
        return False
    arrays = *_classes("numpy", "ndarray"), *_classes("numpy.ma", "MaskedArray")
    return kind in (*arrays, *_classes("pandas", "DataFrame", "Series"))


def is_data_class(kind: type) -> bool:
    """One of these libraries' own classes for data, which it is harmless to call."""
    data = *_classes("numpy", "generic"), *_classes("pandas", "Timestamp", "Timedelta", "Index")
    return is_table(kind) or issubclass(kind, data)


def copy_of(table: Any) -> Any:
    return table.copy()


def is_unchanged(table: Any, copy: Any) -> bool:
    if is_numpy(table):
        facts = [(each.shape, each.dtype, each.tobytes()) for each in (table, copy)]
        return facts[0] == facts[1]
    names = [
        ([axis.names for axis in each.axes], each.ndim == 1 and each.name) for each in (table, copy)
    ]
    return names[0] == names[1] and bool(table.equals(copy))


def refill(table: Any, new: Any) -> None:
    """Make a table equal to another, in place."""
    if not is_numpy(table):
        table.__init__(new.copy())
        return
    if table.size != new.size:  # its views would be left pointing at nothing
        raise ValueError("an array was resized in place")
    if table.shape != new.shape:
        table.shape = new.shape
    writeable, table.flags.writeable = table.flags.writeable, True
    table[...] = new
    table.flags.writeable = writeable


def base_of_view(array: Any) -> Any:
    """The array whose memory this one looks at, if a copy of that can be looked at as well."""
    base: Any = array.base if type(array).__name__ == "ndarray" else None
    if type(base) is not type(array) or base.dtype != array.dtype or base.dtype.hasobject:
        return None
    return base if base.flags.c_contiguous and array.size else None


def place_of_view(array: Any, base: Any) -> list[Any]:
    start, origin = (each.__array_interface__["data"][0] for each in (array, base))
    return [list(array.shape), start - origin, list(array.strides)]


def view(base: Any, shape: list[int], offset: int, strides: list[int]) -> Any:
    if type(base) is not _np().ndarray or base.dtype.hasobject:
        raise TypeError("that is no array of numbers")
    return _np().ndarray(shape, base.dtype, base, offset, strides)  # which checks the bounds


def take_apart(value: Any) -> Parts | None:
    kind = type(value)
    if not (is_table(kind) or module_of(kind).startswith(("numpy", "pandas"))):
        return None
    if is_numpy(value):
        exact = is_table(kind) or _is(value, "numpy", "generic")
        return _numpy_parts(value, sys.modules["numpy"]) if exact else None
    return _pandas_parts(value, sys.modules["pandas"]) if "pandas" in sys.modules else None


def _numpy_parts(value: Any, np: Any) -> Parts:
    if isinstance(value, np.generic):
        return "numpy scalar", np.asarray(value)
    if _is(value, "numpy.ma", "MaskedArray"):
        return "masked array", np.asarray(value.data), np.ma.getmaskarray(value)
    array = np.asarray(value)
    if array.dtype.names:
        return "record array", array.shape, {name: array[name] for name in array.dtype.names}
    if array.dtype.hasobject:
        return "object array", array.shape, array.ravel().tolist()
    return "array", array.shape, array.dtype.str, array.tobytes()


def _column(values: Any) -> Any:
    """The array inside a series or an index."""
    return values.to_numpy() if _is(values.dtype, "numpy", "dtype") else values.array


def _pandas_parts(value: Any, pd: Any) -> Parts | None:
    if value is pd.NA or value is pd.NaT:
        return "missing", value is pd.NA
    if isinstance(value, pd.DataFrame):
        return "frame", [_column(series) for _, series in value.items()], value.index, value.columns
    if isinstance(value, pd.Series):
        return "series", _column(value), value.index, value.name
    if isinstance(value, pd.MultiIndex):
        return "levels", list(value.levels), list(value.codes), list(value.names)
    if isinstance(value, pd.RangeIndex):
        return "range index", range(value.start, value.stop, value.step), value.name
    if isinstance(value, pd.Index):
        step = value.freqstr if isinstance(value, pd.DatetimeIndex | pd.TimedeltaIndex) else None
        return "index", _column(value), value.name, step
    if isinstance(value, pd.Categorical):
        return "categorical", value.codes, value.categories, bool(value.ordered)
    if isinstance(value, pd.api.extensions.ExtensionArray):
        return "extension array", list(value), str(value.dtype)
    if isinstance(value, pd.Timestamp):
        return "timestamp", value.asm8, zone_of(value)
    if isinstance(value, pd.Timedelta):
        return "time span", value.asm8
    if isinstance(value, pd.Period):
        return "period", value.ordinal, value.freqstr
    if isinstance(value, pd.Interval):
        return "interval", value.left, value.right, value.closed
    return None


def _np() -> Any:
    return import_module("numpy")


def _pd() -> Any:
    return import_module("pandas")


def _array(shape: tuple[int, ...], dtype: str, data: bytes) -> Any:
    if not data:  # which frombuffer refuses for an empty string
        return _np().zeros(shape, dtype)
    return _np().frombuffer(data, dtype).reshape(shape).copy()  # this refuses a dtype of objects


def _record_array(shape: tuple[int, ...], fields: Mapping[str, Any]) -> Any:
    layout = [(name, part.dtype, part.shape[len(shape) :]) for name, part in fields.items()]
    array = _np().empty(shape, layout)
    for name, part in fields.items():
        array[name] = part
    return array


def _series(values: Any, index: Any = None, name: Any = None) -> Any:
    return _pd().Series(values, index=index, name=name, dtype=values.dtype)


def _frame(columns: list[Any], index: Any, headings: Any) -> Any:
    frame = _pd().DataFrame(dict(enumerate(map(_series, columns))), index=range(len(index)))
    frame.index, frame.columns = index, headings
    return frame


def _index(values: Any, name: Any, step: str | None) -> Any:
    index = _pd().Index(values, name=name, dtype=values.dtype, tupleize_cols=False)
    return type(index)(index, freq=step) if step else index


def _timestamp(moment: Any, zone: Any) -> Any:
    return _pd().Timestamp(moment, tz="UTC").tz_convert(zone)


BUILDERS: dict[str, Callable[..., Any]] = {
    "array": _array,
    "object array": lambda shape, items: _np().fromiter(items, object).reshape(shape),
    "record array": _record_array,
    "masked array": lambda data, mask: _np().ma.array(data, mask=mask),
    "numpy scalar": lambda array: array[()],
    "frame": _frame,
    "series": _series,
    "index": _index,
    "range index": lambda steps, name: _pd().RangeIndex(steps, name=name),
    "levels": lambda levels, codes, names: _pd().MultiIndex(levels, codes, names=names),
    "categorical": lambda *parts: _pd().Categorical.from_codes(*parts),
    "extension array": lambda items, dtype: _pd().array(items, dtype=dtype),
    "missing": lambda any_kind: _pd().NA if any_kind else _pd().NaT,
    "timestamp": _timestamp,
    "time span": lambda span: _pd().Timedelta(span),
    "period": lambda ordinal, step: _pd().Period(ordinal=ordinal, freq=step),
    "interval": lambda *parts: _pd().Interval(*parts),
}
