"""Open archives and documents, for the text that can be read out of them."""

import bz2
import gzip
import html
import io
import json
import logging
import lzma
import re
import tarfile
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

MOST_DEPTH = 3
_DAMAGED = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, OSError, EOFError)
_PACKERS: dict[bytes, Any] = {b"\x1f\x8b": gzip, b"BZh": bz2, b"\xfd7zXZ": lzma}


def members(name: str, data: bytes, depth: int = 0) -> Iterator[tuple[str, bytes]]:
    """The file, and whatever is packed in it. A Word or LibreOffice document is a zip too."""
    yield name, data
    with suppress(*_DAMAGED, RuntimeError, ValueError):
        for inner, content in _unpacked(data) if depth < MOST_DEPTH else ():
            yield from members(f"{name}/{inner}".rstrip("/"), content, depth + 1)


def _unpacked(data: bytes) -> Iterator[tuple[str, bytes]]:
    if data.startswith(b"PK\x03\x04"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            yield from ((name, archive.read(name)) for name in archive.namelist())
    elif packer := next((way for sign, way in _PACKERS.items() if data.startswith(sign)), None):
        yield "", packer.decompress(data)
    elif data[257:262] == b"ustar":
        with tarfile.open(fileobj=io.BytesIO(data)) as tar:
            yield from ((m.name, file.read()) for m in tar if (file := tar.extractfile(m)))


def strings_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)


def text_of(data: bytes) -> str:
    """JSON's escapes and HTML's tags are undone, since a notebook's copy has one or the other."""
    if data.startswith(b"%PDF"):
        return _text_of_pdf(data)
    text = data.decode(json.detect_encoding(data), "ignore")
    if text.lstrip().startswith(("{", "[")):
        try:
            return "\n".join(strings_in(json.loads(text)))
        except (ValueError, RecursionError):  # cut short, as an editor's swap file may be
            return text.replace("\\n", "\n").replace('\\"', '"').replace('",\n', "\n")
    if text.lstrip().startswith("<"):
        return f"{html.unescape(re.sub(r'<[^<>]*>', '', text))}\n{text}"
    return text


def _text_of_pdf(data: bytes) -> str:
    from pypdf import PdfReader

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # a PDF's flaws are not our business
    try:
        with warnings.catch_warnings(action="ignore"):
            return "\n".join(page.extract_text() for page in PdfReader(io.BytesIO(data)).pages)
    except Exception:  # pypdf raises whatever its parsers do
        return ""
