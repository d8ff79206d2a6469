"""The folders as JupyterLite reads them: the files, and a listing of each directory."""

import json
from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import PurePosixPath

from autograder.files import Files, Json

from .folders import SiteFolder

FILES = "files"


def contents(folders: Iterable[SiteFolder]) -> Files:
    """JupyterLite's own listing leaves out names such as lib/, and can lock nothing."""
    now = datetime.now(UTC).isoformat()
    listings: defaultdict[PurePosixPath, dict[str, Json]] = defaultdict(dict)
    files = {}

    def enter(path: PurePosixPath, kind: str, size: int = 0, writable: bool = True) -> None:
        place = {"name": path.name, "path": str(path), "created": now, "last_modified": now}
        form = {"type": kind, "mimetype": "application/octet-stream", "format": None}
        listings[path.parent][path.name] = place | form | {"size": size, "writable": writable}

    for folder in folders:
        for name, data in folder.files.items():
            path = PurePosixPath(folder.name, name)
            files[f"{FILES}/{path}"] = data
            kind = "notebook" if path.suffix == ".ipynb" else "file"
            enter(path, kind, len(data), name not in folder.locked)
            for parent in path.parents[:-1]:
                enter(parent, "directory")
    return files | {
        str("api/contents" / path / "all.json"): json.dumps({"content": [*found.values()]}).encode()
        for path, found in listings.items()
    }
