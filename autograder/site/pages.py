"""The front page, and what we add to JupyterLite's pages."""

import json
from collections.abc import Sequence
from pathlib import Path

from autograder.files import Files, digest, read_folder
from autograder.pages.render import page

from .folders import EXPLORE, SiteFolder
from .lite import APPS, CONFIG

_BEFORE_JUPYTER = ("fresh.js", "printing.js", "touch.js")


def our_pages(title: str, folders: Sequence[SiteFolder], lite: Files) -> Files:
    web = read_folder(Path(__file__).parent / "web", [])
    home = f"kit/{digest(web)[:12]}"  # so that no browser keeps an old script
    pages = {f"{home}/{name}": data for name, data in web.items()}
    for app in APPS:
        tags = "".join(f'<script src="../{home}/{name}"></script>' for name in _BEFORE_JUPYTER)
        tags += f'<script type="module" src="../{home}/names.js"></script>'
        if app == "notebooks":
            tags += f'<link rel="stylesheet" href="../{home}/bar.css">'
            tags += f'<script type="module" src="../{home}/bar.js"></script>'
        name = f"{app}/index.html"
        pages[name] = lite[name].replace(b"</title>", f"</title>{tags}".encode(), 1)
    front = page("site", title=title, folders=folders, explore=EXPLORE, home=home)
    pages["editions.json"] = _editions(folders, lite[CONFIG])
    # Without .nojekyll, GitHub Pages leaves out every __init__.py.
    return pages | {"index.html": front.encode(), ".nojekyll": b""}


def _editions(folders: Sequence[SiteFolder], config: bytes) -> bytes:
    """By this a browser knows that something has been published again."""
    notebooks = {
        f"{folder.name}/{name}": digest(folder.files)
        for folder in folders
        for name in folder.notebooks
    }
    editions = {"format": 1, "python": digest({CONFIG: config}), "notebooks": notebooks}
    return json.dumps(editions).encode()
