"""One state's counts over time, as points in a square of 100 that the page stretches."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from stilltrue_core.wire.review import Counts


class Strip(NamedTuple):
    """The part of the chart's width in which hovering shows this count."""

    x: float
    width: float
    counts: Counts


class Plot(NamedTuple):
    line: str
    peak: int
    strips: list[Strip]


def plot(series: Sequence[Counts], state: str) -> Plot:
    values = [getattr(counts, state) for counts in series]
    peak = max(values)
    heights = [100 - 100 * value / (peak or 1) for value in values]
    if len(series) == 1:
        return Plot(f"0,{heights[0]} 100,{heights[0]}", peak, [Strip(0, 100, series[0])])
    first, last = series[0].at, series[-1].at
    xs = [100 * ((counts.at - first) / (last - first)) for counts in series]
    edges = [0, *((left + right) / 2 for left, right in pairwise(xs)), 100]
    return Plot(
        " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(xs, heights, strict=True)),
        peak,
        [
            Strip(round(left, 2), round(right - left, 2), counts)
            for (left, right), counts in zip(pairwise(edges), series, strict=True)
        ],
    )
