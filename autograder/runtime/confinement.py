"""Shut a process in, with Linux's own mechanisms: Landlock, seccomp and resource limits.

Whatever is not allowed fails, with an error. Nothing pretends to have worked.
"""

import _thread
import ctypes
import errno
import os
import resource
import signal
import socket
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
import py_landlock as landlock
from py_landlock import AccessFs
from py_landlock.abi import get_supported_fs, get_supported_scope

from autograder.checks.calls.protocol import Plan

from .folders import Folders
from .namespaces import libc
from .readable_paths import readable_paths

MOST_FILE_BYTES = 64 * 2**20
MOST_PROCESSES = 256  # threads count too

# Landlock does not cover these.
_REFUSED = """io_uring_setup ptrace process_vm_readv process_vm_writev pidfd_getfd unshare setns
    open_by_handle_at mount keyctl add_key request_key bpf perf_event_open shmget shmat shmctl
    msgget msgsnd msgrcv msgctl semget semop semctl mq_open mq_unlink"""
_SCHEDULING = "setpriority ioprio_set sched_setparam sched_setattr"
_SIGNALS = "kill tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo pidfd_send_signal"
_MODES_AND_TIMES = """chmod fchmod fchmodat fchmodat2 chown fchown lchown fchownat utime utimes
    futimesat utimensat"""
_UNSUPPORTED = """setxattr lsetxattr fsetxattr setxattrat removexattr lremovexattr fremovexattr
    removexattrat fallocate"""
_NEW_CALLS = {"fchmodat2": 452, "setxattrat": 463, "removexattrat": 466}  # to an old libseccomp
_WHO_GETS_SIGIO = [("fcntl", 8), ("fcntl", 15), ("ioctl", 0x8901), ("ioctl", 0x8902)]

_TRUNCATE_SINCE, _SCOPES_SINCE, _SOCKETS_SINCE = 3, 6, 9  # versions of Landlock
_RESOLVE_UNIX = 1 << 16
_PR_SET_PDEATHSIG, _PR_SET_DUMPABLE, _PR_SET_KEEPCAPS, _PR_SET_SECUREBITS = 1, 4, 8, 28
_PR_SET_NO_NEW_PRIVS, _PR_CAP_AMBIENT, _NO_SETUID_FIXUP, _CAP_DAC_OVERRIDE = 38, 47, 4, 1


def landlock_version() -> int:
    try:
        return int(landlock.get_abi_version())
    except landlock.LandlockError:
        return 0


def user_for(pid: int) -> int:
    """Root is above the process limit and owns everything, so it runs code as somebody else."""
    if os.getuid():
        return os.getuid()
    lines = Path("/proc/self/uid_map").read_text().splitlines()
    ranges = [list(map(int, line.split())) for line in lines]
    wanted = (2**30 + pid, 65534)  # a container may map only the small numbers
    return next((u for u in wanted for low, _, size in ranges if low <= u < low + size), 0)


class Confinement:
    """Prepared once, and then entered by each forked child."""

    def __init__(self, plan: Plan, folders: Folders, user: int, isolated: bool) -> None:
        self._plan, self._folders, self._user, self._isolated = plan, folders, user, isolated
        self._as_another = user != os.getuid()
        self._abi = landlock_version()
        self._ruleset = self._prepare_files() if self._abi else None
        self._filter = self._prepare_system_calls()
        self._others = 0  # the limit on processes counts all of a user's
        if not (isolated or self._as_another):
            processes = (p.info for p in psutil.process_iter(["uids", "num_threads"]))
            mine = (p for p in processes if p["uids"] and p["uids"][0] == user)
            self._others = sum(p["num_threads"] or 0 for p in mine) + MOST_PROCESSES

    @property
    def _everything(self) -> int:
        sockets = _RESOLVE_UNIX if self._abi >= _SOCKETS_SINCE else 0
        return int(get_supported_fs(self._abi)) | sockets  # type: ignore[arg-type]

    def _allow(self, ruleset: Any, path: str | Path, access: int) -> int:
        descriptor = os.open(path, os.O_PATH)
        access &= self._everything & ~(0 if os.path.isdir(path) else int(AccessFs.READ_DIR))
        landlock.add_rule(ruleset, landlock.PathBeneathAttr(access, descriptor))
        return descriptor

    def _prepare_files(self) -> Any:
        scopes = get_supported_scope(self._abi)  # type: ignore[arg-type]
        ruleset = landlock.create_ruleset(landlock.RulesetAttr(self._everything, 0, scopes))
        read = int(AccessFs.READ_FILE | AccessFs.READ_DIR | AccessFs.EXECUTE)
        device = int(
            AccessFs.READ_FILE | AccessFs.WRITE_FILE | AccessFs.TRUNCATE | AccessFs.IOCTL_DEV
        )
        own = self._everything & ~int(AccessFs.MAKE_CHAR | AccessFs.MAKE_BLOCK)
        if self._plan.has_suites:  # an unconfined check may open what the student's code has made
            own &= ~int(AccessFs.MAKE_SYM | AccessFs.MAKE_FIFO)
        rules: list[tuple[str | Path, int]] = [
            *((p, read if whole else AccessFs.READ_DIR) for p, whole in readable_paths(self._plan)),
            *((folder, own) for folder in self._folders.writable),
            (self._folders.kit, read),
            (os.devnull, device),
        ]
        if self._isolated:
            rules += [("/proc", read), ("/dev/shm", own), ("/dev/pts", device | read)]
            rules += [("/dev/ptmx", device), ("/dev/tty", device)]
        for path, access in rules:
            with suppress(FileNotFoundError):
                os.close(self._allow(ruleset, path, int(access)))
        return ruleset

    def _prepare_system_calls(self) -> Any:
        try:
            import pyseccomp as seccomp
        except (ImportError, RuntimeError, OSError):  # libseccomp is not installed
            return None
        rules = seccomp.SyscallFilter(seccomp.ALLOW)

        def refuse(names: str, *where: tuple[Any, ...], error: int = errno.EPERM) -> None:
            for name in names.split():
                arguments = (seccomp.Arg(*argument) for argument in where)
                rules.add_rule(seccomp.ERRNO(error), _NEW_CALLS.get(name, name), *arguments)

        refuse(_REFUSED)
        refuse(_UNSUPPORTED, error=errno.ENOTSUP)
        refuse("prlimit64 sched_setaffinity", (0, seccomp.NE, 0))  # on another process
        allowed = [socket.AF_UNIX, *[socket.AF_INET, socket.AF_INET6] * self._isolated]
        for family in set(range(max(allowed))) - set(allowed):  # ZeroMQ aborts at any other error
            refuse("socket", (0, seccomp.EQ, family), error=errno.ENOTSUP)
        refuse("socket", (0, seccomp.GT, max(allowed)), error=errno.ENOTSUP)
        if self._abi < _SOCKETS_SINCE:  # a socket in the file system leads out of any namespace
            refuse("connect")
            local = (0, seccomp.EQ, socket.AF_UNIX)
            for kind in (socket.SOCK_DGRAM, socket.SOCK_RAW):  # these send without connecting
                refuse("socket socketpair", local, (1, seccomp.MASKED_EQ, 0xF, kind))
        if self._isolated:
            return rules
        refuse(_SCHEDULING)
        refuse("sched_setscheduler", (1, seccomp.NE, os.SCHED_OTHER))  # ZeroMQ sets the usual one
        if not self._as_another:
            refuse(_MODES_AND_TIMES)
        if self._abi < _TRUNCATE_SINCE:
            refuse("truncate")
            refuse("openat2", error=errno.ENOSYS)
            for name, place in (("open", 1), ("openat", 2)):
                for mode in (os.O_RDONLY, os.O_ACCMODE):  # neither asks for the right to write
                    flags = os.O_ACCMODE | os.O_TRUNC, mode | os.O_TRUNC
                    refuse(name, (place, seccomp.MASKED_EQ, *flags))
        if self._abi < _SCOPES_SINCE:
            refuse(_SIGNALS)
            for name, command in _WHO_GETS_SIGIO:
                refuse(name, (1, seccomp.MASKED_EQ, 0xFFFFFFFF, command))
        return rules

    def enter(self) -> dict[str, bool]:
        """Confine this process for good, and say which protections took hold."""
        if self._ruleset is not None and not self._isolated:
            self._allow(self._ruleset, "/proc/self", int(AccessFs.READ_FILE | AccessFs.READ_DIR))
        self._give_up_powers()
        _limit(resource.RLIMIT_CORE, 0)
        counted = _processes_are_counted()
        limits = {
            "memory": _limit(resource.RLIMIT_AS, self._plan.memory_mb * 2**20),
            "processes": _limit(resource.RLIMIT_NPROC, MOST_PROCESSES + self._others) and counted,
            "file size": _limit(resource.RLIMIT_FSIZE, MOST_FILE_BYTES),
        }
        _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        _prctl(_PR_SET_NO_NEW_PRIVS, 1)
        if self._ruleset is not None:
            landlock.restrict_self(self._ruleset, None)
            os.close(self._ruleset)
        try:
            filtered = self._filter is not None and self._filter.load() is None
        except OSError:
            filtered = False
        files = self._abi > 0 and filtered
        return {"files": files, "network": filtered, "signals": filtered, **limits}

    def _give_up_powers(self) -> None:
        """Root keeps its right to open files, but only where Landlock then decides which."""
        keep = 1 << _CAP_DAC_OVERRIDE if self._abi and os.getuid() == 0 else 0
        if self._as_another:
            for folder in self._folders.writable:
                for path in [folder, *folder.rglob("*")]:
                    os.lchown(path, self._user, self._user)
            _prctl(_PR_SET_KEEPCAPS, 1)
            _prctl(_PR_SET_SECUREBITS, _NO_SETUID_FIXUP)  # or access() would disagree with open()
            with suppress(OSError):  # a user namespace may fix the groups
                os.setgroups([])
            os.setresgid(self._user, self._user, self._user)
            os.setresuid(self._user, self._user, self._user)
            _prctl(_PR_SET_DUMPABLE, 1)  # or its own /proc entries would be root's
        if os.getuid() == 0 or self._as_another or self._isolated:
            header = (ctypes.c_uint32 * 2)(0x20080522, 0)
            if libc.capset(header, (ctypes.c_uint32 * 6)(keep, keep, keep)):
                libc.capset(header, (ctypes.c_uint32 * 6)())
            _prctl(_PR_CAP_AMBIENT, 2, _CAP_DAC_OVERRIDE)  # so that a subprocess has it too


def _prctl(*arguments: int) -> None:
    libc.prctl(*map(ctypes.c_ulong, [*arguments, 0, 0, 0, 0][:5]))


def _processes_are_counted() -> bool:
    """Try it: the system's own root is exempt, under whatever number a container shows it."""
    before = resource.getrlimit(resource.RLIMIT_NPROC)
    resource.setrlimit(resource.RLIMIT_NPROC, (0, before[1]))
    try:
        _thread.start_new_thread(int, ())
    except RuntimeError:
        return True
    finally:
        resource.setrlimit(resource.RLIMIT_NPROC, before)
    return False


def _limit(kind: int, most: int) -> bool:
    hard = resource.getrlimit(kind)[1]
    most = most if hard == resource.RLIM_INFINITY else min(most, hard)
    try:
        resource.setrlimit(kind, (most, most))
    except (ValueError, OSError):
        return False
    return True
