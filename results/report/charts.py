"""The geometry of charts, in percent of their box, so that they stretch and their text doesn't."""

import math
from collections.abc import Callable, Iterable, Sequence

from msgspec import Struct

Tick = tuple[float, str]
Point = tuple[float, float]


class Scale(Struct, frozen=True):
    low: float
    high: float

    @classmethod
    def around(cls, values: Iterable[float], least: float) -> "Scale":
        """With a margin, and at least `least` from end to end."""
        ordered = sorted(values) or [0.0]
        low, high = ordered[0], ordered[-1]
        margin = max(0.06 * (high - low), (least - high + low) / 2)
        return cls(low - margin, high + margin)

    def __call__(self, value: float) -> float:
        return round(100 * (value - self.low) / (self.high - self.low), 2)

    def ticks(self, most: int, write: Callable[[int], str] = str) -> list[Tick]:
        """At round, whole numbers."""
        rough = max(1, (self.high - self.low) / most)
        power = 10 ** math.floor(math.log10(rough))
        step = next(size * power for size in (1, 2, 5, 10) if size * power >= rough)
        steps = range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        return [(self(at * step), write(at * step)) for at in steps]


class Line(Struct):
    """`path` and `band` are SVG paths. `end` and `label_at` are heights."""

    label: str
    path: str
    end: float
    label_at: float
    band: str = ""
    colour: int | None = None
    """None for one of the crowd, which is grey and has no label until it is picked."""
    dashed: bool = False


class LineChart(Struct, frozen=True):
    across: list[Tick]
    up: list[Tick]
    lines: list[Line]
    unit: str
    levels: list[Tick] = []


def path(points: Sequence[Point], across: Scale, up: Scale) -> str:
    return "M" + " ".join(f"{across(x):g},{100 - up(y):.1f}" for x, y in points)


def spread_labels(lines: Sequence[Line], gap: float = 6.5) -> None:
    """Move labels apart, keeping their order and keeping them in the box."""
    ordered = sorted(lines, key=lambda line: -line.end)[::-1]
    floor = 0.0
    for line in ordered:
        line.label_at = max(line.end, floor)
        floor = line.label_at + gap
    ceiling = 100.0
    for line in reversed(ordered):
        line.label_at = round(min(line.label_at, ceiling), 2)
        ceiling = line.label_at - gap
