"""A recorded Tsuro game as a series of scenes."""

from html import escape
from typing import TypedDict

from gamelib.svg import tag
from gamelib.tsuro import COLOURS, Board, Event, FirstTile, Record, Turn, picture, replay
from gamelib.tsuro.numbering import SIZE
from gamelib.tsuro.picture import Scene


class Film:
    """An observer that keeps a scene for each event, starting with the empty board."""

    def __init__(self, names: list[str]) -> None:
        self._names = dict(zip(COLOURS, names, strict=False))
        self._board = Board()
        self._fates: list[dict[str, str]] = [{}]  # at each step, of those who have gone
        self.scenes: list[Scene] = [{"state": [], "trails": {}}]
        self.commentary = [", ".join(f"{name} is {c}" for c, name in self._names.items()) + "."]

    @classmethod
    def of(cls, record: Record) -> "Film":
        film = cls(record.names)
        for event, board in zip(record.events, replay(record), strict=True):
            film(event, board)
        return film

    def __call__(self, event: Event, board: Board) -> None:
        trails = dict(self.scenes[-1]["trails"])
        for colour, spot in self._board.avatars:
            trails[colour] = [*trails.get(colour, [spot]), *board.route(spot)]
        self.scenes.append({"state": board.state(), "trails": trails})
        self.commentary.append(self._describe(event, board))
        gone = {colour: "out" for colour in self._board.colours if not board.avatar(colour)}
        expelled = {event.colour: f"expelled: {event.foul}"} if event.foul else {}
        self._fates.append(self._fates[-1] | gone | expelled)
        self._board = board

    def players(self, step: int = -1) -> str:
        """A list of which colour is whose, and what has become of each by this step."""
        items = []
        for colour, name in self._names.items():
            words = ", ".join(filter(None, [f"{name}: {colour}", self._fates[step].get(colour)]))
            items.append(tag("li", picture.avatar_icon(colour), escape(words)))
        return tag("ul", *items, class_="gk-players")

    def _describe(self, event: Event, board: Board) -> str:
        who = f"{self._names[event.colour]} ({event.colour})"
        match event:
            case Event(foul=None, action=FirstTile(x=x, y=y)):
                return f"{who} starts at ({x}, {y})."
            case Event(foul=None, action=Turn(tile=tile)) if board.squares != self._board.squares:
                gone = [self._names[c] for c in self._board.colours if not board.avatar(c)]
                return f"{who} lays {list(tile)}." + (f" Out: {', '.join(gone)}." if gone else "")
            case Event(foul=None):
                return f"{who} is forced into a loop, and is out."
        return f"{who} is expelled: {event.foul}"


def result_line(record: Record) -> str:
    ranks = [f"{i}. {' and '.join(rank)}" for i, rank in enumerate(record.result.winners, start=1)]
    if record.result.cheaters:
        ranks.append(f"expelled: {', '.join(record.result.cheaters)}")
    return f"Result: {'; '.join(ranks)}."


class Reel(TypedDict):
    picture: str
    captions: list[str]


def as_reel(record: Record) -> Reel:
    """The whole game as one picture, and a caption for each step.

    Each piece says in `data-from` and `data-until` when it shows, so a page needs no rules to play
    it, and the picture is small.
    """
    film = Film.of(record)
    end = len(film.scenes)
    tiles: dict[str, list[int]] = {}  # these three give each piece's first and last step
    trails: dict[str, list[int]] = {}
    avatars: dict[str, list[int]] = {}
    drawn_to: dict[str, int] = {}  # how far along each colour's trail
    for step, scene in enumerate(film.scenes):
        laid, standing = picture.contents(scene["state"])
        for square, tile in laid.items():
            tiles.setdefault(picture.tile_at(tile, *square), [step, end])
        for colour, spots in scene["trails"].items():
            trails.setdefault(picture.trail(colour, spots[drawn_to.get(colour, 0) :]), [step, end])
            drawn_to[colour] = len(spots) - 1
        for colour, spot in standing.items():
            shown = avatars.setdefault(picture.avatar(colour, spot), [step, step])
            shown[1] = step
    pieces = [
        tag("g", piece, data_from=first, data_until=last)
        for piece, (first, last) in (tiles | trails | avatars).items()
        if piece
    ]
    captions = [*film.commentary[:-1], f"{film.commentary[-1]} {result_line(record)}"]
    whole = picture.frame(range(SIZE), range(SIZE), 520, "A game of Tsuro", "", *pieces)
    return {"picture": whole, "captions": captions}
