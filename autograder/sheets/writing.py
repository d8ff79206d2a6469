"""CSV that every spreadsheet splits alike, and in which none finds a formula."""

import re
from collections.abc import Iterable, Sequence


def as_csv(rows: Iterable[Sequence[str]], quote_all: bool = False) -> bytes:
    """Some spreadsheets split at semicolons or tabs, which the csv module would leave unquoted."""

    def written(cell: str) -> str:
        quoted = quote_all or re.search(r'[,;|"\t\r\n]', cell)
        return '"{}"'.format(cell.replace('"', '""')) if quoted else cell

    lines = (",".join(written(inert(cell)) for cell in row) + "\r\n" for row in rows)
    return "".join(lines).encode(errors="replace")


def inert(cell: str) -> str:
    """Text that a spreadsheet would run as a formula gets a quote mark in front."""
    # One that splits only at semicolons sees no quoting that starts after a comma.
    cell = re.sub(r"""([;\t\r\n][ "]*)(?=[=@]|[+-](?![\d.,]*(?:$|[;\t\r\n])| \w))""", r"\1'", cell)
    risky = cell.lstrip().startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r"))
    return f"'{cell}" if risky and not re.fullmatch(r"-?[\d.,]*", cell) else cell


def number(value: float) -> str:
    return f"{value:.2f}".rstrip("0").rstrip(".")
