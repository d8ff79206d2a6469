"""The folder that a site is written to. It may be a git checkout, and hold files of its own."""

import json
from contextlib import suppress
from pathlib import Path

from autograder.errors import KitError
from autograder.files import Files, read_folder, save, save_if_changed

LISTING, FORMAT = "site.json", 1


def _ours(folder: Path) -> set[str]:
    """The files of the site that was last written here."""
    if not (path := folder / LISTING).exists():
        return set()
    try:
        listing = json.loads(path.read_bytes())
        if listing["format"] > FORMAT:
            raise KitError(f"{folder} was made by a later kit. Upgrade, or name a new folder.")
        return {LISTING, *listing["files"]}
    except (ValueError, LookupError, TypeError):
        raise KitError(f"{path} is not ours, or is damaged. Name a new folder.") from None


def other_files(folder: Path) -> Files:
    """What is there besides, and will be published with the site."""
    ours = _ours(folder)
    visible = (path for path in folder.glob("*") if not path.name.startswith("."))
    if not ours and {path.name for path in visible} - {"CNAME", "LICENSE", "README.md"}:
        raise KitError(f"{folder} holds something other than a site. Name a new folder.")
    return {name: data for name, data in read_folder(folder, []).items() if name not in ours}


def write_site(folder: Path, site: Files) -> None:
    def list_files(names: set[str]) -> None:
        save(folder / LISTING, json.dumps({"format": FORMAT, "files": sorted(names)}, indent=0))

    old = _ours(folder) - {LISTING}
    list_files(old | site.keys())  # so that a run which is cut short can be run again
    for path in sorted(folder.rglob("*"), reverse=True):
        name = path.relative_to(folder).as_posix()
        if name in old and name not in site:
            path.unlink()
            with suppress(OSError):
                for parent in path.parents[: name.count("/")]:
                    parent.rmdir()
    for name, data in site.items():
        save_if_changed(folder / name, data)
    list_files(set(site))
