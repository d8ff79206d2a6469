"""Put the pictures that a page links to into it, since it travels alone and loads nothing."""

import posixpath
import re
import unicodedata
from base64 import b64encode
from collections.abc import Callable
from functools import cache
from html import escape, unescape
from urllib.parse import unquote

from autograder.files import Files, Json
from gamelib.svg import tag

MOST_LETTERS = 20 * 2**20  # of pictures, in base 64, on one page
MOST_REPEATS = 50

KINDS = {f".{kind}": f"image/{kind}" for kind in ("png", "jpeg", "gif", "webp", "bmp", "avif")}
KINDS |= {".jpg": "image/jpeg", ".svg": "image/svg+xml"}

_UP_TO_SOURCE = r'<img ((?:(?!src=)[\w:-]+="[^"]*+" )*?)src="'  # as the sanitiser writes it
_LINKED = re.compile(_UP_TO_SOURCE + r'(?!data:)([^"]*)"([^>]*)>')
_ATTACHED = re.compile(_UP_TO_SOURCE + r'attachment:([^"]*)"([^>]*)>')


def address(kind: str, content: str) -> str:
    """A notebook holds a picture in base 64, or as text if it is SVG."""
    if content.lstrip().startswith("<"):
        content = b64encode(content.encode(errors="replace")).decode()
    return f"data:{kind};base64,{content}"


def with_attachments(html: str, attachments: Json) -> str:
    addresses = {}
    for name, bundle in attachments.items():
        if not isinstance(bundle, dict):
            continue
        for kind, content in bundle.items():
            if kind in KINDS.values() and isinstance(content, str):
                addresses[name] = escape(address(kind, content))
    return _filled(html, _ATTACHED, addresses)


def with_linked_pictures(html: str, files: Callable[[], Files]) -> str:
    """`files` gives those beside the notebook, and is called only if some picture is linked."""
    if not _LINKED.search(html):
        return html
    pictures = {name: data for name, data in files().items() if kind_of(name)}
    return _filled(html, _LINKED, pictures)


def kind_of(name: str) -> str | None:
    return KINDS.get(posixpath.splitext(name)[1].lower())


def _loosely(name: str) -> str:
    """The same for all spellings under which Windows or macOS would find a file."""
    return unicodedata.normalize("NFC", posixpath.normpath(name.replace("\\", "/"))).casefold()


def _filled(html: str, pattern: re.Pattern[str], pictures: dict[str, str] | Files) -> str:
    """`pictures` holds addresses, or else the bytes of files."""
    names = {_loosely(name): name for name in pictures}
    room = min(MOST_LETTERS, MOST_REPEATS * sum(len(each) + 100 for each in pictures.values()))

    @cache
    def source(name: str) -> str:
        picture = pictures[name]
        if isinstance(picture, str):
            return picture
        return address(str(kind_of(name)), b64encode(picture).decode())

    def filled(image: re.Match[str]) -> str:
        nonlocal room
        link = unescape(image[2])
        if re.match("(?i)https?://", link):
            return _absent(tag("a", escape(link), href=link, rel="noreferrer"), "is on the web")
        spellings = [link, unquote(link), unquote(re.split("[?#]", link)[0])]
        exact = (each for each in spellings if each in pictures)
        loose = (names[key] for key in map(_loosely, spellings) if key in names)
        name = next(exact, None) or next(loose, None)
        if name is None:
            return _absent(escape(unquote(link)), "is not with the notebook")
        if len(source(name)) > room:
            return _absent(escape(name), "would make this page too large")
        room -= len(source(name))
        return f'<img {image[1]}src="{source(name)}"{image[3]}>'

    return pattern.sub(filled, html)


def _absent(name: str, why: str) -> str:
    return tag("span", f"[The picture {name} {why}.]", class_="quiet")
