"""A square chart in SVG."""

from collections.abc import Iterable
from xml.etree.ElementTree import Element

import numpy as np

from fastsub.evaluation.listing import Listing
from fastsub.evaluation.page import node
from fastsub.targets.scores import significant_digits

Points = Iterable[tuple[float, float]]

_GRID, _DIAGONAL = "#e3e7ec", "#566170"
_MARGIN, _FOOT, _DIGIT = 12, 46, 7  # in pixels
_MOST_STEPS = 6  # from tick to tick


class Chart:
    """Both axes run from `low` to `high`. A point beyond them is drawn on the edge."""

    def __init__(
        self, x: str, y: str, low: float, high: float, has_diagonal: bool, side: int = 280
    ) -> None:
        self._name, self._low, self._high, self._side = f"{y} by {x}", low, high, side
        ticks = _ticks(low, high)
        widest = _DIGIT * max(map(len, ticks.values()))
        self._left, self._right = 26 + widest, _MARGIN + widest // 2
        middle, foot = self._at(*[(low + high) / 2] * 2), _MARGIN + side
        self._marks = [_text(x, middle[0], foot + 36), _text(y, 12, middle[1], turn=-90)]
        for tick, name in ticks.items():
            across, up = self._at(tick, tick)
            self._add_line([(tick, low), (tick, high)], _GRID)
            self._add_line([(low, tick), (high, tick)], _GRID)
            self._marks += [
                _text(name, across, foot + 17),
                _text(name, self._left - 6, up + 4, "end"),
            ]
        if has_diagonal:
            self._add_line([(low, low), (high, high)], _DIAGONAL, stroke_dasharray=4)

    def add_curve(self, listing: Listing, x: str, y: str, colour: str) -> None:
        """Each point's tip has its whole record."""
        self._add_line([(row[x], row[y]) for row in listing.records], colour, stroke_width=2)
        for row in listing.records:
            tip = ", ".join(f"{name} {listing.shown(name, value)}" for name, value in row.items())
            across, up = self._at(row[x], row[y])
            self._marks.append(
                node("circle", node("title", tip), cx=across, cy=up, r=3, fill=colour)
            )

    def add_dots(self, points: Points, radius: float, **style: object) -> None:
        places = (self._at(*point) for point in points)
        dots = (node("circle", cx=across, cy=up, r=radius) for across, up in places)
        self._marks.append(node("g", *dots, **style))

    def as_svg(self) -> Element:
        width, height = self._left + self._side + self._right, _MARGIN + self._side + _FOOT
        box = {"viewBox": f"0 0 {width} {height}", "width": width}
        return node("svg", *self._marks, role="img", aria_label=self._name, **box)

    def _at(self, x: float, y: float) -> tuple[float, float]:
        low, high = self._low, self._high
        across, up = ((min(max(value, low), high) - low) / (high - low) for value in (x, y))
        return round(self._left + self._side * across, 1), round(_MARGIN + self._side * (1 - up), 1)

    def _add_line(self, points: Points, colour: str, **style: object) -> None:
        places = " ".join("{},{}".format(*self._at(*point)) for point in points)
        self._marks.append(node("polyline", points=places, fill="none", stroke=colour, **style))


def _text(words: str, across: float, down: float, anchor: str = "middle", turn: int = 0) -> Element:
    place = f"translate({across},{down}) rotate({turn})"
    return node("text", words, transform=place, text_anchor=anchor)


def _ticks(low: float, high: float) -> dict[float, str]:
    """At the multiples of 1, 2 or 5 times a power of ten, with their names."""
    least = (high - low) / _MOST_STEPS
    steps = 10 ** np.floor(np.log10(least)) * np.array([1, 2, 5, 10])
    step, n_digits = steps[steps >= least][0], significant_digits(np.array([low, high]), 5)
    multiples = range(int(np.ceil(low / step)), int(np.floor(high / step)) + 1)
    return {float(k * step): f"{k * step:.{n_digits}g}" for k in multiples}
