"""Give student code a private /proc, /dev/shm, terminals and loopback, by Linux's namespaces.

Everything else is mounted read-only, which is what stops chmod and utime outside its own folders.
"""

import ctypes
import fcntl
import os
import socket
import struct
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

_NEW_MOUNTS, _NEW_IPC, _NEW_USER, _NEW_PIDS, _NEW_NETWORK = (1 << n for n in (17, 27, 28, 29, 30))
_MS_BIND, _MS_REC, _MS_PRIVATE, _MS_NO_SUID_DEV_EXEC = 0x1000, 0x4000, 0x40000, 0xE
_MOUNT_SETATTR, _AT_FDCWD, _AT_RECURSIVE, _READ_ONLY = 442, -100, 0x8000, 1
_SIOCSIFFLAGS, _UP_AND_RUNNING = 0x8914, 0x41
_UNAVAILABLE = 77

libc = ctypes.CDLL(None, use_errno=True)


def _checked(result: int) -> None:
    if result:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def _mount(source: object, target: object, kind: str = "", flags: int = 0, data: str = "") -> None:
    names = (os.fsencode(str(part)) for part in (source, target, kind))
    _checked(libc.mount(*names, ctypes.c_ulong(flags), data.encode()))


def _set_read_only(path: object, on: bool) -> None:
    change = struct.pack("QQQQ", _READ_ONLY * on, _READ_ONLY * (not on), 0, 0)
    where = os.fsencode(str(path))
    flags, size = _AT_RECURSIVE * on, ctypes.c_size_t(len(change))
    _checked(libc.syscall(_MOUNT_SETATTR, _AT_FDCWD, where, flags, change, size))


def _unshare() -> None:
    user, group = os.getuid(), os.getgid()
    _checked(
        libc.unshare(_NEW_MOUNTS | _NEW_IPC | _NEW_PIDS | _NEW_NETWORK | _NEW_USER * bool(user))
    )
    if user:
        maps = {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}
        for name, text in maps.items():
            Path("/proc/self", name).write_text(text)


def _furnish(writable: Sequence[Path], shared_memory: Path, accounts: Path) -> None:
    Path(os.__file__).read_bytes()  # a user namespace takes away any special right to Python
    _mount("none", "/", flags=_MS_REC | _MS_PRIVATE)
    for folder in writable:
        _mount(folder, folder, flags=_MS_BIND)
    _mount(shared_memory, "/dev/shm", flags=_MS_BIND)
    _mount(accounts, "/etc/passwd", flags=_MS_BIND)
    _mount("proc", "/proc", "proc", _MS_NO_SUID_DEV_EXEC)
    _set_read_only("/", True)
    for path in [*writable, "/dev/shm"]:
        _set_read_only(path, False)
    _mount("devpts", "/dev/pts", "devpts", data="newinstance,ptmxmode=0666")
    _mount("/dev/pts/ptmx", "/dev/ptmx", flags=_MS_BIND)
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _UP_AND_RUNNING))
    os.chdir(os.getcwd())  # onto the new mount


def _in_a_fork(prepare: Callable[[], object], work: Callable[[], int]) -> int:
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    status = _UNAVAILABLE
    try:
        with suppress(OSError):
            prepare()
            status = 1
        status = work() if status == 1 else status
    finally:
        os._exit(status & 0xFF)


def run_isolated(
    work: Callable[[], int], writable: Sequence[Path], shared_memory: Path, accounts: Path
) -> bool:
    """Do `work` as the first process of new namespaces. False if this system allows none."""

    def inside() -> int:
        return _in_a_fork(lambda: _furnish(writable, shared_memory, accounts), work)

    return _in_a_fork(_unshare, inside) != _UNAVAILABLE
