"""Make random numbers repeat, so that a mark does.

The global generators of `random` and numpy start from 0. One that is given no seed, such as
`Random()` or `default_rng()`, gets the next of a fixed series, so that no two are alike.
What asks the system itself, as `secrets`, `uuid4` and `tempfile` do, is left alone.
"""

import _random
import ctypes
import os
import random
import sys
from collections import Counter
from collections.abc import Callable
from functools import cache, lru_cache, wraps
from hashlib import sha256
from importlib.machinery import ModuleSpec, PathFinder
from types import FrameType, ModuleType
from typing import Any

from . import import_time

_BITS = 128  # as many as numpy asks for
_system = random.SystemRandom()


class _Seeds:
    """Each asker has a series of its own, so it does not matter when a package was imported."""

    def __init__(self, origin: int = 0) -> None:
        self._origin = origin
        self._given: Counter[str] = Counter()
        self.overruled = False  # the code has since given `random` a seed of its own
        self.before_import: Any = None  # the state of `random`

    def next_for(self, asker: str) -> int:
        self._given[asker] += 1
        digest = sha256(f"{self._origin} {asker} {self._given[asker]}".encode()).digest()
        return int.from_bytes(digest[: _BITS // 8])


_seeds: _Seeds | None = None  # with none, seeds come from the system as usual


def seed_everything() -> None:
    """numpy is not imported for this. If it is imported later, it is seeded then."""
    global _seeds
    _install()
    _seeds = None  # so that this seed does not overrule the last series
    random.seed(0)
    _seeds = _Seeds()
    _seed_numpy()


def put_aside() -> Callable[[], None]:
    """Call this before `seed_everything`. The function that it gives undoes that."""
    seeds, pythons, numpy = _seeds, random.getstate(), _numpy()
    numpys = numpy.get_state(legacy=False) if numpy else None

    def put_back() -> None:
        global _seeds
        _seeds = seeds
        random.setstate(pythons)
        if numpy:
            numpy.set_state(numpys)
        else:
            _seed_numpy()  # as if it had been imported only now

    return put_back


def state_of_random() -> Any:
    """As `random.getstate()`, but far quicker if that has not changed."""
    shared = vars(random)["_inst"]
    return _state_at(_memory_of(shared).raw, shared.gauss_next)


@lru_cache(maxsize=1)
def _state_at(*fingerprint: object) -> Any:
    return random.getstate()


@cache
def _memory_of(generator: random.Random) -> Any:
    """All of it but the header that each object has. It is only ever read."""
    size = _random.Random.__basicsize__ - object.__basicsize__
    return (ctypes.c_char * size).from_address(id(generator) + object.__basicsize__)


def _numpy() -> Any:
    return sys.modules.get("numpy.random.mtrand")


def _seed_numpy() -> None:
    if numpy := _numpy():
        vars(sys.modules["numpy.random.bit_generator"])["randbits"] = _new_seed
        numpy.seed(0 if _seeds else None)


def _new_seed(bits: int = _BITS) -> int:
    asker = _asker(sys._getframe(1))
    if _seeds is None or asker.startswith("tempfile "):  # processes share its folders
        return _system.getrandbits(bits)
    return _seeds.next_for(asker)


def _asker(frame: FrameType) -> str:
    """A library's function. All other code counts as one, whatever it is called."""
    while frame.f_back and frame.f_globals.get("__name__") in (__name__, "random"):
        frame = frame.f_back
    module, code = str(frame.f_globals.get("__name__")), frame.f_code
    is_library = module == "tempfile" or "-packages" in code.co_filename
    return f"{module} {code.co_name}" if is_library else ""


class _NumpyFinder:
    """Python has no hook for the end of an import, so this wraps the loader of one."""

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name == "numpy.random" else None
        if spec and spec.loader:
            load = spec.loader.exec_module

            def load_and_seed(module: ModuleType) -> None:
                load(module)
                _seed_numpy()

            vars(spec.loader)["exec_module"] = load_and_seed
        return spec


@cache
def _install() -> None:
    usual, shared = random.Random.seed, vars(random)["_inst"]

    @wraps(usual)
    def seed(self: random.Random, a: Any = None, version: int = 2) -> None:
        usual(self, _new_seed() if a is None and _seeds else a, version)
        if _seeds and self is shared:
            _seeds.overruled = a is not None

    random.Random.seed = seed  # type: ignore[method-assign]
    random.seed = shared.seed
    import_time.listeners.append(_around_an_import)
    sys.meta_path.insert(0, _NumpyFinder())
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_parent=_count_a_fork, after_in_child=_part_from_the_parent)


def _around_an_import(begun: bool) -> None:
    """Some packages draw numbers as they are imported, which in a fork was done beforehand."""
    if not _seeds or _seeds.overruled:
        return
    if begun:
        _seeds.before_import = random.getstate()
    elif state := _seeds.before_import:
        _seeds.before_import = None
        random.setstate(state)


def _count_a_fork() -> None:
    if _seeds:
        _seeds.next_for("a fork")


def _part_from_the_parent() -> None:
    """Each fork gets numbers of its own, as it would from the system."""
    global _seeds
    if _seeds:
        _seeds = _Seeds(_seeds.next_for("a fork"))
        random.seed()
