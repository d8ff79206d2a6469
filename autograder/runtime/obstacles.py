"""Notice, inside a student's process, what fails here that might have worked for the student.

Code may swallow such a failure, so attempts are watched as well as errors.
"""

import errno
import os
import re
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from autograder.checks.calls import audit
from autograder.checks.calls.protocol import Cause, Obstacle
from gamelib.guard import is_own

from .kills import note_kills

_SYSTEM = ("/usr/", "/lib", "/bin/", "/etc/", "/proc/", "/sys/", "/dev/")  # libraries look around
_READS = {"os.listdir", "os.scandir", "sqlite3.connect"}
_WRITES = {"os.mkdir", "os.remove", "os.rename", "os.rmdir", "os.truncate"}
_MOVES = {"os.rename", "os.link"}
_LOOKUPS = {"socket.getaddrinfo", "socket.gethostbyname"}
_STARTS = {"subprocess.Popen", "os.system", "os.posix_spawn", "os.forkpty"}
_EVENTS = frozenset({"open", "socket.connect", *_READS, *_WRITES, *_MOVES, *_LOOKUPS, *_STARTS})
_KILL, _crash = 9, os._exit  # before a cell runner makes it harmless
_LOCAL = (None, "", "localhost", "127.0.0.1", "::1", "0.0.0.0")
_REFUSALS = (errno.EPERM, errno.EROFS, errno.EFBIG, errno.EAGAIN, errno.ECONNREFUSED, errno.ENOTSUP)
_NO_MOVE = Obstacle(Cause.REFUSED, "moving or linking a file into another folder")
_TRIAL_FILE = ".autograder-move"


def _crash_if_it_kills_itself(event: str, arguments: tuple[Any, ...]) -> None:
    """That is Colab's way to restart, and must not look like a kill from outside."""
    if arguments == (os.getpid(), _KILL):
        _crash(1)


class Lookout:
    def __init__(self, tell: Callable[[Obstacle], object], confined: bool) -> None:
        self._tell, self._confined = tell, confined
        self._own = tuple(f"{p}/" for p in (os.getcwd(), *map(os.getenv, ("HOME", "TMPDIR"))))
        self._libraries = (*_SYSTEM, sys.prefix, sys.base_prefix, *filter(None, sys.path))
        self.on_start: Callable[[], str] = lambda: ""  # gives any more text of the command
        sys.meta_path.append(self)
        audit.on(_EVENTS, self._attempted)
        audit.on(["os.kill"], _crash_if_it_kills_itself)
        note_kills(os.environ["IPYTHONDIR"])  # the session's temporary folder, on every system

    def find_spec(self, name: str, path: Any, target: Any = None) -> None:
        """Python asks this last, so nothing else has found the module."""
        callers = (frame for frame, _ in traceback.walk_stack(sys._getframe(1)))
        importer = next((f for f in callers if "importlib" not in f.f_code.co_filename), None)
        if path is None and importer and is_own(importer):
            self._tell(Obstacle(Cause.PACKAGE, name))

    def raised(self, error: BaseException | None) -> None:
        for _ in range(10):
            if error is None:
                return
            self._consider(error)
            error = error.__cause__ or error.__context__

    def _consider(self, error: BaseException) -> None:
        number = error.errno if isinstance(error, OSError) else None
        file = getattr(error, "filename", None) if number else None
        if isinstance(error, ModuleNotFoundError) and error.name and "." not in error.name:
            self._tell(Obstacle(Cause.PACKAGE, error.name))
        elif number in (errno.ENOSPC, errno.EDQUOT):
            self._tell(Obstacle(Cause.DISK, os.strerror(number)))
        elif not self._confined:
            return
        elif number in (errno.EACCES, errno.EROFS) and isinstance(file, str | os.PathLike):
            if not self._is_own(path := os.path.abspath(file)):
                self._tell(Obstacle(Cause.PATH, path))
        elif number == errno.EXDEV:
            self._tell(_NO_MOVE)
        elif number in (*_REFUSALS, errno.EACCES):
            self._tell(Obstacle(Cause.REFUSED, os.strerror(number or 0)))
        elif type(error) is RuntimeError and error.args == ("can't start new thread",):
            self._tell(Obstacle(Cause.REFUSED, "one more thread"))

    def _attempted(self, event: str, arguments: tuple[Any, ...]) -> None:
        text = f"{arguments[:2]} {self.on_start()}" if event in _STARTS else ""
        if not self._confined:
            return
        if event in _MOVES and self._is_a_barred_move(*arguments[:2]):
            self._tell(_NO_MOVE)
        if event in _STARTS:  # another program cannot be watched, but its command can be read
            for address in re.findall(r"\b(?:https?|ftp)://([\w.-]+)", text):
                self._reach_for(address)
            for path in re.findall(r"(?<![\w./:~*}])(?:\.\./|/)[\w.][\w./+@-]*", text)[:20]:
                self._try(path, writing=not os.path.exists(path) and path.count("/") > 1)
        elif event in _LOOKUPS or event == "socket.connect":
            address = arguments if event in _LOOKUPS else arguments[1]
            self._reach_for(address[0] if isinstance(address, tuple) else None)
        elif isinstance(arguments[0], str | bytes | os.PathLike):
            changes = os.O_WRONLY | os.O_RDWR
            writing = event in _WRITES or (event == "open" and bool(arguments[2] & changes))
            if event != "open" or arguments[2] != _PROBE:
                self._try(os.fsdecode(arguments[0]), writing)

    def _is_a_barred_move(self, source: Any, target: Any) -> bool:
        """Linux 5.13 to 5.18 bars them all, and a mount bars some. So try an empty file."""
        paths = [os.path.abspath(os.fsdecode(path)) for path in (source, target)]
        start, end = (os.path.join(os.path.dirname(path), _TRIAL_FILE) for path in paths)
        if start in (end, paths[0]) or not all(map(self._is_own, paths)):
            return False
        callers = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
        if any(frame.f_globals.get("__name__") == "shutil" for frame in callers):
            return False  # it copies what it cannot move
        try:
            os.close(os.open(start, os.O_CREAT | os.O_WRONLY))
            os.rename(start, end)
        except OSError as error:
            return error.errno == errno.EXDEV
        finally:
            for path in (start, end):
                with suppress(OSError):
                    os.remove(path)
        return False

    def _reach_for(self, host: object) -> None:
        if host not in _LOCAL:
            self._tell(Obstacle(Cause.NETWORK, str(host)))

    def _is_own(self, path: str) -> bool:
        return f"{path}/".startswith(self._own)

    def _try(self, name: str, writing: bool) -> None:
        """A path that is simply not there is the student's mistake, and no obstacle of ours."""
        try:
            path = os.path.abspath(name)
            if self._is_own(path) or path.startswith(self._libraries):
                return
            if writing and os.path.isdir(os.path.dirname(path)) and not os.path.isdir(path):
                raise PermissionError
            os.close(os.open(path, _PROBE))
        except PermissionError:
            self._tell(Obstacle(Cause.PATH, path))
        except (OSError, ValueError):
            pass


_PROBE = sum(getattr(os, flag, 0) for flag in ("O_NONBLOCK", "O_NOCTTY", "O_CLOEXEC"))
