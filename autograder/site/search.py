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
    for name in set(allowed) - site.keys():
        raise KitError(f"--allow names {name}, which is not a file of the site.")
    searched = {name: data for name, data in site.items() if name not in allowed}
    unpacked = dict(member for item in searched.items() for member in members(*item))
    written = {name: data for name, data in unpacked.items() if name.startswith(f"{FILES}/")}
    theirs = dict(m for name in foreign if name in searched for m in members(name, site[name]))
    written |= theirs
    seen = {*written.values(), *(site[name] for name in allowed)}  # a wheel has copies of these
    software = suspects(masters, {n: data for n, data in unpacked.items() if data not in seen})
    for master in unnamed:
        told = secrets_in(master, {})
        yield from (each for each in secrets_in(master, theirs) if each not in told)
    for master in masters:
        home = f"{FILES}/{master.name}/"
        own = {n.removeprefix(f"{FILES}/"): d for n, d in searched.items() if n.startswith(home)}
        for words, refused in leaks(master, zipped(own)):
            yield Finding(f"In {home.removesuffix('/')}: {words}", refused)
        known = (home, *(f"{FILES}/{place}/" for name, place in given_away if name == master.name))
        others = {name: data for name, data in written.items() if not name.startswith(known)}
        told = secrets_in(master, {})  # of its own cells, which leaks() has reported
        yield from (each for each in secrets_in(master, others | software) if each not in told)
