"""For the processes that are wholly ours: a command, or a desk's kernel."""

import sys


def quicken_imports() -> None:
    # jsonschema would spend seconds building a parser for a format that notebooks do not use.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
