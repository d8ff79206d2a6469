"""Search a whole site for each assignment's answers."""

from collections.abc import Collection, Iterator, Sequence

from autograder.authoring.leaks import Finding, leaks, secrets_in, suspects
from autograder.authoring.unpacking import members
from autograder.errors import KitError
from autograder.files import Files, zipped
from autograder.model import Master

from .contents import FILES


def site_leaks(
    masters: Sequence[Master],
    site: Files,
    given_away: Collection[tuple[str, str]],
    allowed: Collection[str],
    foreign: Collection[str] = (),
    unnamed: Sequence[Master] = (),
) -> Iterator[Finding]:
    """`given_away` pairs an assignment with a folder that is known to hold its answers.

    The `foreign` files are not ours, so the course's `unnamed` assignments are sought in them too.
    """
    for name in allowed:
        if name not in site:
            raise KitError(f"--allow names {name}, which is not a file of the site.")
    searched = {name: data for name, data in site.items() if name not in allowed}
    unpacked = _unpacked(searched)
    theirs = _unpacked({name: searched[name] for name in foreign if name in searched})
    written = {name: data for name, data in unpacked.items() if name.startswith(f"{FILES}/")}
    written |= theirs
    seen = {*written.values(), *(site[name] for name in allowed)}  # a wheel has copies of these
    software = suspects(masters, {n: data for n, data in unpacked.items() if data not in seen})
    for master in unnamed:
        yield from _secrets_from(master, theirs)
    for master in masters:
        home = f"{FILES}/{master.name}/"
        own = {n.removeprefix(f"{FILES}/"): d for n, d in searched.items() if n.startswith(home)}
        for words, refused in leaks(master, zipped(own)):
            yield Finding(f"In {FILES}/{master.name}: {words}", refused)
        known = (home, *(f"{FILES}/{place}/" for name, place in given_away if name == master.name))
        others = {name: data for name, data in written.items() if not name.startswith(known)}
        yield from _secrets_from(master, others | software)


def _unpacked(files: Files) -> Files:
    unpacked: Files = {}
    for name, data in files.items():
        unpacked.update(members(name, data))
    return unpacked


def _secrets_from(master: Master, files: Files) -> list[Finding]:
    """What is found in these files. `leaks` reports what is in the assignment's own cells."""
    in_its_cells = secrets_in(master, {})
    return [finding for finding in secrets_in(master, files) if finding not in in_its_cells]
