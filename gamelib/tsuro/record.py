"""What happened in a game, as values and as JSON."""

from typing import NamedTuple

from .actions import Action, read_action
from .notation import Malformed, at, brief, read_colour, read_index
from .rules import Variant

FORMAT = 1


class Event(NamedTuple):
    """One request to one player. `foul` says why it was expelled, if it was."""

    colour: str
    hand: tuple[int, ...]
    action: Action | None
    foul: str | None = None


class Result(NamedTuple):
    winners: list[list[str]]  # ranks, best first
    cheaters: list[str]

    def to_json(self) -> dict[str, object]:
        fields = {"winners": [sorted(r) for r in self.winners], "cheaters": sorted(self.cheaters)}
        return {name: value for name, value in fields.items() if value}


class Record(NamedTuple):
    """A whole game. It holds the hands that were dealt, so replaying it needs no seed."""

    names: list[str]
    variant: Variant
    events: list[Event]
    result: Result

    def to_json(self) -> dict[str, object]:
        events = [
            {"colour": colour, "hand": list(hand), "action": act and act.to_json(), "foul": foul}
            for colour, hand, act, foul in self.events
        ]
        return {
            "format": FORMAT,
            "players": self.names,
            "variant": self.variant.value,
            "events": events,
            "result": self.result._asdict(),
        }

    @staticmethod
    def from_json(value: object) -> "Record":
        match value:
            case {"format": version} if version != FORMAT:
                raise Malformed(f"this record has format {brief(version)}; we read {FORMAT}")
            case {
                "format": _,
                "players": [*names],
                "variant": "course" | "merciful" as variant,
                "events": [*events],
                "result": {"winners": [*winners], "cheaters": [*cheaters]},
            }:
                read = [_read_event(number, event) for number, event in enumerate(events, 1)]
                return Record(names, Variant(variant), read, Result(winners, cheaters))
        raise Malformed("a record has format, players, variant, events and result")


def _read_event(number: int, value: object) -> Event:
    with at(f"event {number}"):
        match value:
            case {"colour": colour, "hand": [*hand], "action": act, "foul": None | str() as foul}:
                action = None if act is None else read_action(act)
                return Event(read_colour(colour), tuple(map(read_index, hand)), action, foul)
        raise Malformed("an event has colour, hand, action and foul")
