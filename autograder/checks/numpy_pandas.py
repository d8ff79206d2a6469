"""numpy's and pandas's values, taken apart and put together. Neither is imported until needed."""

import sys
from collections.abc import Callable, Mapping
from datetime import timezone
from importlib import import_module
from typing import Any
from zoneinfo import ZoneInfo

Parts = tuple[Any, ...]  # a tag of BUILDERS, then that builder's arguments


def _is(value: object, module: str, *names: str) -> bool:
    library = sys.modules.get(module)
    return library is not None and any(isinstance(value, getattr(library, n, ())) for n in names)


def zone_of(moment: Any) -> Any:
    """A zone of another library, such as dateutil's, is taken as its offset at that moment."""
    if type(moment.tzinfo) is ZoneInfo and moment.tzinfo.key:
        return moment.tzinfo
    return None if (offset := moment.utcoffset()) is None else timezone(offset)


def is_numpy(value: object) -> bool:
    return _is(value, "numpy", "ndarray", "generic")


def is_mutable(value: object) -> bool:
    return _is(value, "numpy", "ndarray") or _is(value, "pandas", "DataFrame", "Series")


def refill(table: Any, new: Any) -> None:
    """Make a table equal to another, in place."""
    if not is_numpy(table):
        table.__init__(new)
        return
    if table.shape != new.shape:
        table.resize(new.shape, refcheck=False)
    table[...] = new


def take_apart(value: Any) -> Parts | None:
    if is_numpy(value):
        return _numpy_parts(value, sys.modules["numpy"])
    if any(kind.__module__.startswith("pandas") for kind in type(value).__mro__):
        return _pandas_parts(value, sys.modules["pandas"])
    return None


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
