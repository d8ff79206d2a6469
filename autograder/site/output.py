"""The folder that a site is written to. It may be a git checkout, and hold files of its own."""

from contextlib import suppress
from pathlib import Path

from autograder.errors import KitError
from autograder.files import Files, read_folder, save_if_changed
from autograder.stored import store, stored

LISTING, FORMAT = "site.json", 1


def _ours(folder: Path) -> set[str]:
    """The files of the site that was last written here."""
    with stored(folder / LISTING, FORMAT, "If it is not ours, name a new folder.") as listing:
        return {LISTING, *listing["files"]} if listing else set()


def other_files(folder: Path) -> Files:
    """What is there besides, and will be published with the site."""
    ours = _ours(folder)
    visible = (path for path in folder.glob("*") if not path.name.startswith("."))
    if not ours and {path.name for path in visible} - {"CNAME", "LICENSE", "README.md"}:
        raise KitError(f"{folder} holds something other than a site. Name a new folder.")
    return {name: data for name, data in read_folder(folder, []).items() if name not in ours}


def write_site(folder: Path, site: Files) -> None:
    old = _ours(folder) - {LISTING}
    _list_files(folder, old | site.keys())  # so that a run which is cut short can be run again
    for path in sorted(folder.rglob("*"), reverse=True):
        name = path.relative_to(folder).as_posix()
        if name in old and name not in site:
            path.unlink()
            with suppress(OSError):
                for parent in path.parents[: name.count("/")]:
                    parent.rmdir()
    for name, data in site.items():
        save_if_changed(folder / name, data)
    _list_files(folder, set(site))


def _list_files(folder: Path, names: set[str]) -> None:
    store(folder / LISTING, FORMAT, {"files": sorted(names)})
