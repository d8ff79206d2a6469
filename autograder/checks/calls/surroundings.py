"""What a check and the student's code share without passing it, as they would in one process:
patches, printing, warnings, random numbers, environment variables, and the working folder.

Each side has a half. It is told when its own code stops running, and when that goes on.
"""

import builtins
import io
import os
import random
import sys
import warnings
from collections.abc import Collection
from types import ModuleType
from typing import Any, NamedTuple

from gamelib.guard import no_keyboard

from . import patches, watching
from .borrowing import resolve
from .chance import state_of_random
from .origins import address_of, loaded
from .patches import Patches, Place, install, present
from .shared_files import SharedFiles

News = dict[str, Any]  # JSON. The values that go with "names" and "warnings" travel beside it
_STREAMS = ((sys, "stdout"), (sys, "stderr"))


class Chance:
    """The states of `random` and of numpy's global generator."""

    def __init__(self) -> None:
        self.last_seen = self.read()

    def read(self) -> News:
        states: News = {"random": state_of_random()}
        if "numpy" in sys.modules and (get_state := loaded("numpy.random", "get_state")):
            kind, key, *rest = get_state()
            states["numpy"] = (kind, key.tobytes().hex(), *rest)
        return states

    def changes(self) -> News:
        before, self.last_seen = self.last_seen, self.read()
        if self.last_seen == before:
            return {}
        return {name: state for name, state in self.last_seen.items() if state != before.get(name)}

    def apply(self, states: News) -> None:
        if "random" in states:
            version, key, gauss = states["random"]
            random.setstate((version, tuple(key), gauss))
        if "numpy" in states and "numpy" in sys.modules:
            kind, key, *rest = states["numpy"]
            numbers = resolve("numpy", "frombuffer")(bytes.fromhex(key), "uint32")
            resolve("numpy.random", "set_state")((kind, numbers, *rest))
        if states:
            self.last_seen = self.read()


def _settings() -> News:
    """Those that decide how arithmetic and recursion end."""
    found: News = {"recursion": sys.getrecursionlimit()}
    if "numpy" in sys.modules and (geterr := loaded("numpy", "geterr")):
        found["numpy"] = geterr()
    if getcontext := loaded("decimal", "getcontext"):
        context = getcontext()
        found["decimal"] = [context.prec, context.rounding]
    return found


def _use_settings(settings: News) -> None:
    if "recursion" in settings:
        sys.setrecursionlimit(settings["recursion"])
    if "numpy" in settings and "numpy" in sys.modules:
        resolve("numpy", "seterr")(**settings["numpy"])
    if "decimal" in settings:
        context = resolve("decimal", "getcontext")()
        context.prec, context.rounding = settings["decimal"]


class Setting(NamedTuple):
    """What a check has changed about its process. It holds while the student's code runs."""

    environment: dict[str, str | None]
    folder: str
    settings: News

    def to_replace(self) -> "Setting":
        environment = {name: os.environ.get(name) for name in self.environment}
        return Setting(environment, self.folder and os.getcwd(), self.settings and _settings())

    def enter(self) -> None:
        for name, value in self.environment.items():
            os.environ.pop(name, None)
            if value is not None:
                os.environ[name] = value
        if self.folder:
            os.chdir(self.folder)
        _use_settings(self.settings)


def _news_of(places: Collection[Place], chance: Chance, files: SharedFiles) -> News:
    """What both sides tell. At most crossings there is nothing, and that must cost little."""
    news: News = {}
    if places:
        news["names"] = [[address_of(owner), name] for owner, name in places]
    if states := chance.changes():
        news["chance"] = states
    if changes := files.changes():
        news["files"] = changes
    return news


class Surroundings:
    """None are shared: the student's code is only being called, as in a class event."""

    answering = 0  # calls from the student's code
    is_capturing = False

    def pause(self) -> None:
        pass

    def news(self) -> tuple[News, list[Any]]:
        return {}, []

    def take(self, news: News, values: list[Any]) -> None:
        pass

    def resume(self, printed: list[str]) -> None:
        pass

    def keep_chance_apart(self, apart: bool) -> None:
        pass

    def close(self) -> None:
        pass


class ChecksSurroundings(Surroundings):
    """`modules` are those that the check names. `temporary` is a folder that both sides reach."""

    def __init__(self, modules: list[ModuleType], temporary: str) -> None:
        self._home, self._temporary = os.getcwd(), os.path.join(temporary, "")
        self._patches, self._files = Patches(modules), SharedFiles(self._home)
        self._chance, self._filters = Chance(), warnings.filters
        self._settings = _settings()
        self._variables: set[str] = set()  # of the environment
        self._patched: dict[Place, Any] = {}
        self._assigned: dict[Place, Any] = {}  # by the student's code, since the last crossing
        self._warnings: list[Any] = []
        self._theirs: News | None = None  # their random numbers, while those are kept apart
        self._listen()

    def _listen(self) -> None:
        patches.current[:] = [self._patches]
        watching.listen(self._hear)

    def pause(self) -> None:
        self._patched = self._patches.lift()
        patches.current.clear()
        watching.listen(None)

    def news(self) -> tuple[News, list[Any]]:
        """While paused."""
        self.is_capturing = False
        for place in self._patched.keys() & _STREAMS:
            self.is_capturing = True
            if isinstance(self._patched[place], io.IOBase):
                del self._patched[place]  # text is brought back in one piece, which is quicker
        news = _news_of(self._patched, self._chance, self._files)
        if self._theirs:
            news["chance"] = self._theirs | news.get("chance", {})
        if setting := self._setting():
            news["setting"] = setting
        return news, list(self._patched.values())

    def _setting(self) -> Setting | None:
        folder, settings = os.getcwd(), _settings()
        if not self._variables and folder == self._home and settings == self._settings:
            return None
        return Setting(
            {name: os.environ.get(name) for name in self._variables},
            "" if folder == self._home else self._files.name_of(folder) or folder,
            {name: now for name, now in settings.items() if now != self._settings.get(name)},
        )

    def take(self, news: News, values: list[Any]) -> None:
        """While paused. Nothing here is taken on trust."""
        if not (news or values or self._theirs):
            return
        self._files.apply(news.get("files", {}))
        if self._theirs is None:
            self._chance.apply(news.get("chance", {}))
        else:
            self._theirs |= news.get("chance", {})
            self._chance.apply(self._chance.last_seen)  # in case both are in one process
        places = [(loaded(*address), name) for address, name in news.get("names", ())]
        self._assigned = dict(zip(places, values, strict=False))
        self._warnings = values[len(places) :]

    def resume(self, printed: list[str]) -> None:
        self._patches.resume(self._assigned)
        self._listen()
        warned, self._assigned, self._warnings = self._warnings, {}, []
        if self.is_capturing:
            for stream, text in zip((sys.stdout, sys.stderr), printed, strict=False):
                if text:
                    stream.write(text)
        for warning in warned if warnings.filters is not self._filters else ():
            warnings.warn(warning, stacklevel=1)

    def keep_chance_apart(self, apart: bool) -> None:
        """So that what the check draws does not depend on what the student's code has drawn."""
        self._theirs = self._chance.read() if apart else None
        self._chance.last_seen = self._chance.read() if apart else {}

    def close(self) -> None:
        self.pause()
        self._files.undo()
        if _settings() != self._settings:
            _use_settings(self._settings)
        os.chdir(self._home)

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in watching.VARIABLES:
            self._variables |= {os.fsdecode(arguments[0])} - {"PYTEST_CURRENT_TEST"}
            return
        self._patches.lift()
        try:
            paths = watching.paths_in(event, arguments)
            importing = sys._getframe(2).f_code.co_filename.startswith("<frozen importlib")
            if self.answering and not importing and not self._may_use(event, paths):
                raise PermissionError("a check's code may not do that for the student's")
            for path in paths if watching.is_a_change(event, arguments) else ():
                self._files.will_change(path)
        finally:
            self._patches.resume({})

    def _may_use(self, event: str, paths: list[str]) -> bool:
        """A spy on `open` would otherwise open any file, outside the student's confinement."""
        return event not in watching.PROGRAMS and all(
            path == self._home or self._files.name_of(path) or path.startswith(self._temporary)
            for path in paths
        )


class Transcript(io.TextIOBase):
    """A stream that keeps the start of what is written to it, and hands it over piece by piece."""

    encoding = "utf-8"

    def __init__(self) -> None:
        self._parts: list[str] = []
        self.room = 0

    def write(self, text: str) -> int:
        if self.room > 0:
            self._parts.append(str.__getitem__(text, slice(self.room)))
        self.room -= text.__len__()
        return text.__len__()

    def take(self) -> str:
        parts, self._parts = self._parts, []
        return "".join(parts)


class StudentsSurroundings:
    def __init__(self) -> None:
        self._home = os.getcwd()
        self.files, self._chance = SharedFiles(self._home), Chance()
        self.streams = Transcript(), Transcript()
        self._warnings: list[warnings.WarningMessage] = []
        self._own: dict[Place, Any] = {}  # the streams
        self._given: dict[Place, Any] = {}  # by the check
        self._left: dict[Place, Any] = {}  # as the student's code left both
        self._setting: Setting | None = None  # the check's
        self._ours: tuple[dict[Place, Any], Setting | None] | None = None  # while their code runs

    def begin(self, most_printed: int, warned: list[warnings.WarningMessage]) -> None:
        """A call from the check. Within it, the student's code may replace these for itself."""
        out, errors = self.streams
        self._own = {_STREAMS[0]: out, _STREAMS[1]: errors}
        self._warnings, out.room, errors.room = warned, most_printed, most_printed

    def take(self, news: News, values: list[Any]) -> None:
        self._given, self._setting = {(builtins, "input"): no_keyboard}, None
        if not news:
            return
        places = [(resolve(*address), name) for address, name in news.get("names", ())]
        if (sys, "stdin") in places:
            self._given[builtins, "input"] = _from_stdin
        self._given.update(zip(places, values, strict=True))
        self._chance.apply(news.get("chance", {}))
        self.files.apply(news.get("files", {}))
        if "setting" in news:
            self._setting = Setting(*news["setting"])

    @property
    def has_lost_output(self) -> bool:
        return any(stream.room < 0 for stream in self.streams)

    def resume(self) -> None:
        values = self._own | self._given
        self._ours = present(values), self._setting and self._setting.to_replace()
        if self._setting:
            self._setting.enter()
        watching.listen(self._hear)
        install(values)

    def pause(self) -> bool:
        """Whether it was running. A time limit may cut this short, and then it is called again."""
        if not self._ours:
            return False
        values, setting = self._ours
        self._left = present(values)
        install(values)
        watching.listen(None)
        for place in _STREAMS:
            if place not in self._given:
                self._own[place] = self._left[place]
        if setting:
            setting.enter()
        self._ours = None
        return True

    def news(self) -> tuple[News, list[Any]]:
        left, self._left = self._left, {}
        assigned = [p for p, value in self._given.items() if left.get(p, value) is not value]
        values = list(map(left.get, assigned))
        if self._warnings:
            values += [warning.message for warning in self._warnings[:20]]
            self._warnings.clear()
        return _news_of(assigned, self._chance, self.files), values

    def close(self) -> None:
        self.files.undo()
        os.chdir(self._home)

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if self._ours and watching.is_a_change(event, arguments):
            theirs = present(self._ours[0])
            install(self._ours[0])
            try:
                for path in watching.paths_in(event, arguments):
                    self.files.will_change(path)
            finally:
                install(theirs)


def _from_stdin(prompt: object = "") -> str:
    """Python's own `input`, which a notebook has replaced."""
    sys.stdout.write(str(prompt))
    line: str = sys.stdin.readline()
    if not line:
        raise EOFError("EOF when reading a line")
    return line.removesuffix("\n")
