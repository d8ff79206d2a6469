"""Shut a process in, with Linux's own mechanisms: Landlock, seccomp and resource limits."""

import ctypes
import errno
import os
import resource
import signal
import site
import socket
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import suppress
from glob import glob
from pathlib import Path
from typing import Any

import psutil

MOST_FILE_BYTES = 64 * 2**20
MOST_PROCESSES = 64

_SYSTEM = """/usr /lib /lib64 /bin /sbin /etc/ld.so.cache /etc/localtime /etc/alternatives
    /etc/fonts /etc/mime.types /etc/os-release /etc/passwd /etc/group /etc/nsswitch.conf
    /proc/cpuinfo /proc/meminfo /sys/devices/system/cpu /dev/urandom /dev/random /dev/zero"""
_OTHER_PYTHONS = ["/usr/lib*/python3*/*-packages", "/usr/local/lib*/python3*/*-packages"]

# Landlock does not cover these.
_REFUSED = """socket connect bind listen io_uring_setup ptrace process_vm_readv process_vm_writev
    pidfd_getfd open_by_handle_at unshare setns mount keyctl add_key request_key bpf perf_event_open
    shmget shmat shmctl msgget msgsnd msgrcv msgctl semget semop semctl mq_open mq_unlink fallocate
    truncate setpriority ioprio_set sched_setscheduler sched_setparam sched_setattr"""
_SIGNALS = "kill tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo pidfd_send_signal"
# These pretend to succeed, because shutil.copy and subprocess use them in all innocence.
_IGNORED = """setsid setpgid chmod fchmod fchmodat fchmodat2 chown fchown lchown fchownat utime
    utimes futimesat utimensat setxattr lsetxattr fsetxattr setxattrat removexattr lremovexattr
    fremovexattr removexattrat"""
_NEW_CALLS = {"fchmodat2": 452, "setxattrat": 463, "removexattrat": 466}  # to an old libseccomp

_PR_SET_PDEATHSIG, _PR_SET_KEEPCAPS, _PR_SET_NO_NEW_PRIVS, _PR_CAP_AMBIENT = 1, 8, 38, 47
_CAP_DAC_OVERRIDE = 1


class Confinement:
    """Prepared once, and then entered by each forked child."""

    def __init__(self, scratch: Path, kit: Path, secrets: list[Path], memory_mb: int) -> None:
        self._memory = memory_mb * 2**20
        self._libc = ctypes.CDLL(None, use_errno=True)
        self._abi = 0
        self._ruleset: Any = None
        self._filter: Any = None
        self._was_root = False
        if sys.platform == "linux":
            self._prepare_files(scratch, kit, secrets)
            self._prepare_system_calls()
        mine = [p for p in psutil.process_iter(["uids", "num_threads"]) if p.info["uids"]]
        self._threads = sum(
            p.info["num_threads"] or 0 for p in mine if p.info["uids"][0] == os.getuid()
        )

    def _prepare_files(self, scratch: Path, kit: Path, secrets: list[Path]) -> None:
        import py_landlock as landlock
        from py_landlock import AccessFs
        from py_landlock.abi import get_supported_fs, get_supported_scope

        try:
            abi = landlock.get_abi_version()
        except landlock.LandlockError:
            return
        everything = get_supported_fs(abi)
        ruleset = landlock.create_ruleset(
            landlock.RulesetAttr(everything, 0, get_supported_scope(abi))
        )

        def allow(path: Path, access: int) -> None:
            descriptor = os.open(path, os.O_PATH)
            landlock.add_rule(ruleset, landlock.PathBeneathAttr(access & everything, descriptor))
            os.close(descriptor)

        read = AccessFs.READ_FILE | AccessFs.EXECUTE
        roots, closed = _readable_roots(), _closed_folders(secrets)
        for root in roots:
            for path in _all_but(root, closed):
                allow(path, read | (AccessFs.READ_DIR if path.is_dir() else 0))
        for folder in roots & {Path(entry).resolve() for entry in sys.path} - closed:
            if folder.is_dir():
                allow(folder, AccessFs.READ_DIR)  # importing lists a folder
        allow(kit, read | AccessFs.READ_DIR)
        allow(Path(os.devnull), AccessFs.READ_FILE | AccessFs.WRITE_FILE | AccessFs.TRUNCATE)
        allow(scratch, everything & ~(AccessFs.MAKE_CHAR | AccessFs.MAKE_BLOCK))
        self._abi, self._ruleset = abi, ruleset

    def _prepare_system_calls(self) -> None:
        try:
            import pyseccomp as seccomp
        except (ImportError, RuntimeError, OSError):  # libseccomp is not installed
            return
        rules, refuse = seccomp.SyscallFilter(seccomp.ALLOW), seccomp.ERRNO(errno.EPERM)
        for name in _REFUSED.split():
            rules.add_rule(refuse, name)
        for name in _IGNORED.split():
            rules.add_rule(seccomp.ERRNO(0), _NEW_CALLS.get(name, name))
        for name in ("prlimit64", "sched_setaffinity"):
            rules.add_rule(refuse, name, seccomp.Arg(0, seccomp.NE, 0))  # on another process
        for kind in (socket.SOCK_DGRAM, socket.SOCK_RAW):  # such a pair can send to any address
            rules.add_rule(refuse, "socketpair", seccomp.Arg(1, seccomp.MASKED_EQ, 0xF, kind))
        if self._abi < 6:  # from then on, Landlock keeps signals inside
            for name in _SIGNALS.split():
                rules.add_rule(refuse, name)
            for call, command in [
                ("fcntl", 8),
                ("fcntl", 15),
                ("ioctl", 0x8901),
                ("ioctl", 0x8902),
            ]:
                owner = seccomp.Arg(1, seccomp.MASKED_EQ, 0xFFFFFFFF, command)  # who gets SIGIO
                rules.add_rule(refuse, call, owner)
        self._filter = rules

    def enter(self) -> dict[str, bool]:
        """Confine this process for good, and say which protections took hold."""
        counted = os.getuid() != 0 or self._stop_being_root()
        processes = MOST_PROCESSES + (0 if self._was_root else self._threads + MOST_PROCESSES)
        _limit(resource.RLIMIT_CORE, 0)
        limits = {
            "memory": _limit(resource.RLIMIT_AS, self._memory),
            "processes": _limit(resource.RLIMIT_NPROC, processes) and counted,
            "file size": _limit(resource.RLIMIT_FSIZE, MOST_FILE_BYTES),
        }
        if sys.platform == "linux":
            self._prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
            self._prctl(_PR_SET_NO_NEW_PRIVS, 1)
        if self._ruleset is not None:
            import py_landlock as landlock

            landlock.restrict_self(self._ruleset, None)
            os.close(self._ruleset)
        try:
            filtered = self._filter is not None and self._filter.load() is None
        except OSError:
            filtered = False
        return {
            "files": self._abi > 0 and filtered,
            "network": filtered,
            "signals": filtered,
            **limits,
        }

    def _prctl(self, *arguments: int) -> None:
        self._libc.prctl(*map(ctypes.c_ulong, [*arguments, 0, 0, 0, 0][:5]))

    def _stop_being_root(self) -> bool:
        """Root is above the process limit. Keep only its right to open what Landlock allows."""
        if sys.platform != "linux":
            return False
        self._prctl(_PR_SET_KEEPCAPS, 1)
        for user in (2**30 + os.getppid(), 65534):  # a container may map only the small numbers
            try:
                os.setresuid(user, user, user)
            except OSError:
                continue
            self._was_root = True
            break
        keep = 1 << _CAP_DAC_OVERRIDE
        header: Any = (ctypes.c_uint32 * 2)(0x20080522, 0)
        if self._libc.capset(header, (ctypes.c_uint32 * 6)(keep, keep, keep, 0, 0, 0)):
            self._libc.capset(header, (ctypes.c_uint32 * 6)())
        self._prctl(_PR_CAP_AMBIENT, 2, _CAP_DAC_OVERRIDE)  # so that a subprocess has it too
        return self._was_root


def _limit(kind: int, most: int) -> bool:
    hard = resource.getrlimit(kind)[1]
    most = most if hard == resource.RLIM_INFINITY else min(most, hard)
    try:
        resource.setrlimit(kind, (most, most))
    except (ValueError, OSError):
        return False
    return True


def _readable_roots() -> set[Path]:
    """The system and this Python. Not a folder that a .pth file adds, which may be anything."""
    roots = [*_SYSTEM.split(), *site.getsitepackages(), sysconfig.get_path("stdlib")]
    roots += [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
    for prefix in (sys.prefix, sys.base_prefix):
        roots += [f"{prefix}/{part}" for part in ("bin", "lib", "share", "pyvenv.cfg")]
    return {Path(root).resolve() for root in roots if os.path.exists(root)}


def _closed_folders(secrets: Iterable[Path]) -> set[Path]:
    """The secrets, and every installed copy of this kit, with its reference and solutions."""
    patterns = [
        *_OTHER_PYTHONS,
        *(f"{p}/lib*/python3*/*-packages" for p in {sys.prefix, sys.base_prefix}),
    ]
    places = [*sys.path, *(place for pattern in patterns for place in glob(pattern))]
    copies = [Path(place, name) for place in places for name in ("gamelib", "autograder")]
    return {path.resolve() for path in [*secrets, *copies] if path.exists()}


def _all_but(path: Path, closed: set[Path]) -> Iterator[Path]:
    """Landlock can only allow, so a folder with a secret in it is allowed piece by piece."""
    if path in closed:
        return
    if not any(secret.is_relative_to(path) for secret in closed):
        yield path
        return
    with suppress(PermissionError):
        for child in path.iterdir():
            if not child.is_symlink():
                yield from _all_but(child, closed)
