"""What the model answer gives in each check that asks for the same."""

import json
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from autograder.errors import KitError

from .values import BASES, Encoder, base_of, contents, decode_value

FILE, FORMAT = "autograder/expected.json", 1


class ModelValues:
    def __init__(self, stored: dict[str, list[str]] | None = None) -> None:
        self.recording = stored is None
        self._stored = stored or {}  # by check, in the order asked, as JSON
        self.variables: set[str] = set()  # the checks that recorded a variable's value

    def __bool__(self) -> bool:
        return bool(self._stored)

    @staticmethod
    def load(folder: Path) -> "ModelValues":
        stored = json.loads((folder / FILE).read_bytes())
        if stored.get("format") != FORMAT:
            raise KitError(f"{FILE} is from another version of the kit. Unpack the zip again.")
        return ModelValues(stored["checks"])

    def to_bytes(self, checks: Collection[str]) -> bytes:
        wanted = {check: values for check, values in self._stored.items() if check in checks}
        return json.dumps({"format": FORMAT, "checks": wanted}, sort_keys=True).encode()

    def put(self, check: str, number: int, value: Any) -> None:
        encoded = Encoder(_only_collections).encode(value)
        self._stored.setdefault(check, [])[number:] = [json.dumps(encoded)]

    def get(self, check: str, number: int) -> Any:
        if number >= len(self._stored.get(check, ())):
            raise KitError(
                "The model answer gave no value to compare with. It must pass this check, and "
                "what the check asks must not depend on the student's results."
            )
        return decode_value(json.loads(self._stored[check][number]), _as_its_base)


def _only_collections(value: Any) -> list[Any]:
    if base := base_of(type(value)):
        return [base.__name__, Encoder(_only_collections).encode(contents(value))]
    if isinstance(value, Mapping):
        return _only_collections(dict(value.items()))
    raise KitError(
        f"The model answer gave a {type(value).__name__}, which cannot be recorded. Compare "
        "plain data from it: an attribute, list(...) of an iterator, or plot_of(...) of a plot."
    )


def _as_its_base(parts: list[Any]) -> Any:
    base, held = decode_value(parts, _as_its_base)
    return held if isinstance(held, dict) else BASES[base](held)
