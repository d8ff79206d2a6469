"""Which files confined code may read: the system, Python and its packages, and what is named."""

import os
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import suppress
from glob import glob
from pathlib import Path

from autograder.checks.calls.protocol import Plan

_SYSTEM = """/usr /lib /lib64 /bin /sbin /etc/ld.so.* /etc/localtime /etc/timezone /etc/hosts
    /etc/alternatives /etc/fonts /etc/mime.types /etc/os-release /etc/passwd /etc/group
    /etc/nsswitch.conf /etc/locale.alias /etc/terminfo /etc/matplotlibrc /etc/python3* /etc/R
    /etc/java* /etc/ssl/certs /etc/ssl/openssl.cnf /etc/texmf /var/lib/texmf /var/cache/fontconfig
    /proc/cpuinfo /proc/meminfo /proc/stat /proc/vmstat /proc/loadavg /proc/uptime /proc/version
    /sys/devices/system /sys/fs/cgroup /dev/urandom /dev/random /dev/zero"""
_OTHER_PYTHONS = ["/usr/lib*/python3*/*-packages", "/usr/local/lib*/python3*/*-packages"]


def parts_of(prefix: str | Path) -> list[str]:
    """The folders of an installed Python, or of another kernel's language."""
    return [f"{prefix}/{part}" for part in ("bin", "lib", "share", "pyvenv.cfg")]


def readable_paths(plan: Plan) -> Iterator[tuple[Path, bool]]:
    """Each path, and whether it may be read whole rather than only listed."""
    secrets = _existing([*plan.secrets, *_copies_of_the_kit(plan.readable)])
    closed = secrets | _existing(plan.private)
    python = [*site.getsitepackages(), sysconfig.get_path("stdlib")]
    python += [*parts_of(sys.prefix), *parts_of(sys.base_prefix)]
    system = [path for pattern in _SYSTEM.split() for path in glob(pattern)]
    packages = {
        folder
        for folder in _existing([*sys.path, *_editable_packages()])
        if not any(folder.is_relative_to(secret) for secret in secrets)
    }
    for root in _existing([*system, *python, *plan.readable]) | packages:
        yield from ((path, True) for path in _all_but(root, closed))
    for folder in (packages | _existing([*python, *plan.readable])) - closed:
        if folder.is_dir():
            yield folder, False  # importing lists a folder


def _existing(paths: Iterable[str]) -> set[Path]:
    return {Path(path).resolve() for path in paths if path and os.path.exists(path)}


def _editable_packages() -> list[str]:
    """Where `pip install -e` left a finder, started by a .pth file, in place of a path."""
    finders = [module for name, module in sys.modules.items() if name.startswith("__editable__")]
    places = [place for finder in finders for place in getattr(finder, "MAPPING", {}).values()]
    return [*places, *(f"{place}.py" for place in places)]


def _copies_of_the_kit(others: list[str]) -> list[str]:
    """Every installed one, since each holds the reference and the model answers."""
    libraries = [f"{sys.prefix}/lib*", f"{sys.base_prefix}/lib*", *others]
    patterns = [*_OTHER_PYTHONS, *(f"{folder}/python3*/*-packages" for folder in libraries)]
    places = [*sys.path, *(place for pattern in patterns for place in glob(pattern))]
    ours = [place for place in places if os.path.exists(f"{place}/gamelib/tsuro/referee.py")]
    return [f"{place}/{name}" for place in ours for name in ("gamelib", "autograder", "notebooks")]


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
