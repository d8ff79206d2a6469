"""Bring our changes into an instructor's assignment.toml, keeping their settings and comments."""

import tomllib
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import tomlkit

# No value of these can be at odds with our other files, so the instructor's stands.
_PREFERENCES = {"rules", "seconds", "show_hidden", "title", "vary_rules"}


class Merged(NamedTuple):
    text: str
    clashes: list[str]  # the settings that they and we both changed


def merged(base: str, theirs: str, ours: str) -> Merged:
    if theirs == base:
        return Merged(ours, [])
    document, today = tomlkit.parse(theirs), tomlkit.parse(ours)
    clashes = list(_bring_in(tomllib.loads(base), document, today))
    text = tomlkit.dumps(document)
    # A question that is new would land at the end, and one of theirs needs cells of theirs.
    if not clashes and _questions(text) != _questions(ours):
        clashes.append("questions")
    return Merged(text, clashes)


def _questions(text: str) -> list[str]:
    return list(table) if isinstance(table := tomllib.loads(text).get("questions"), dict) else []


def _bring_in(base: Any, theirs: Any, ours: Any, path: tuple[str, ...] = ()) -> Iterator[str]:
    for key in {**base, **ours}:
        was, their, our = base.get(key), theirs.get(key), ours.get(key)
        if our in (was, their):
            continue
        if isinstance(their, Mapping) and isinstance(our, Mapping):
            yield from _bring_in(was or {}, their, our, (*path, key))
        elif their == was and our is None:
            del theirs[key]
        elif their == was:
            theirs[key] = our
        elif our is None or not _PREFERENCES & {*path, key}:
            yield ".".join((*path, key))


def differences(old: str, new: str) -> list[str]:
    """Each setting that is otherwise in `new`, as it is there."""
    before, after = (dict(_flat(tomllib.loads(text))) for text in (old, new))
    return [
        f"{key} = {after[key]}" if key in after else f"no {key}"
        for key in before | after
        if before.get(key) != after.get(key)
    ]


def _flat(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield prefix + key, " ".join(tomlkit.item(value).as_string().splitlines())
