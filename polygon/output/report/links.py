"""The addresses of the page's views, and the links that lead to them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from urllib.parse import quote

from markupsafe import Markup

from ...analysis.verdicts import board_name
from ...results_store.grouping import group_by
from ..text_table import printable
from .contents import FINALISTS, Contents

_MOST_LISTED = 5
# Each is readable on white. The first are Okabe and Ito's, which suit colour-blind readers.
_COLOURS = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#c58a00", "#3fa0d8", "#222222", "#7b3fb5"),
    *("#8c564b", "#d62767", "#6b8e23", "#1b3a8c", "#8a8f98"),
)
_MARKERS = ("circle", "square", "diamond", "triangle-up", "triangle-down", "cross", "x")


@dataclass(frozen=True)
class Place:
    """A method or a unit on the page. The script knows it by its number."""

    name: str
    number: int
    address: str
    colour: str = ""
    marker: str = ""


class Links:
    """Gives each method and unit that is shown its place. Any other name stays plain text."""

    def __init__(self, contents: Contents) -> None:
        scores = [score for score in contents.scores if score.method in contents.methods]
        kinds = {verdict.method: verdict.kind for verdict in contents.verdicts}
        kinds |= {score.method: score.kind for score in scores}
        self.methods: dict[str, Place] = {}
        for names in group_by(kinds, kinds.__getitem__).values():
            for index, name in enumerate(names):
                look = _COLOURS[index % len(_COLOURS)], _MARKERS[index % len(_MARKERS)]
                self.methods[name] = Place(name, len(self.methods), _address("method", name), *look)

        on_units = [
            score
            for score in contents.scores
            if score.study != "discover" and (score.study not in FINALISTS or score.is_above_zero)
        ]
        on_units.sort(key=lambda score: (score.study != "score", score.kind))
        self.units = {
            name: Place(name, number, _address("unit", name))
            for number, name in enumerate(dict.fromkeys(map(board_name, on_units)))
        }

        # Some studies name a unit without its base level. They lead to its first board.
        self._boards = {score.unit: self.units[board_name(score)] for score in on_units[::-1]}

    def board(self, name: str) -> Place | None:
        return self.units.get(name) or self._boards.get(name)

    def method(self, name: str) -> Markup:
        place = self.methods.get(name)
        if place is None:
            return text(name)
        link = Markup('<a class="method" href="#{}" style="--colour:{}">{}</a>')
        return link.format(place.address, place.colour, text(name))

    def unit(self, name: str) -> Markup:
        place = self.board(name)
        if place is None:
            return text(name)
        return Markup('<a href="#{}">{}</a>').format(place.address, text(name))

    def numbers(self, methods: Iterable[str]) -> str:
        """The value of a `data-method` attribute: the element shows if any of them is selected."""
        return " ".join(str(self.methods[name].number) for name in methods if name in self.methods)


def _address(what: str, name: str) -> str:
    return f"{what}/{quote(name, safe=':=,')}"


def text(words: str) -> Markup:
    """Text as HTML. Control characters are spelled out, as they could hide or reverse it."""
    return Markup.escape(printable(words, keep="\n\t"))


def listed(parts: Sequence[Markup], most: int = _MOST_LISTED) -> Markup:
    """As in "a, b and c". The end of a long list is only counted."""
    if len(parts) > most + 1:
        parts = [*parts[:most], Markup(f"{len(parts) - most} more")]
    if len(parts) < 2:
        return Markup("").join(parts)
    return Markup("{} and {}").format(Markup(", ").join(parts[:-1]), parts[-1])


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"
