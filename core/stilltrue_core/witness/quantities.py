"""Numbers as notes write them, and whether one of them is the number in the code."""

import math
import re
from dataclasses import dataclass
from typing import Literal

from stilltrue_core.witness.words import parts

Dimension = Literal["time", "size", "ratio"]


@dataclass(frozen=True)
class Unit:
    dimension: Dimension
    scales: tuple[float, ...]
    """Seconds or bytes in one of it. A kilobyte has two sizes."""


def _units(dimension: Dimension, table: dict[str, tuple[float, ...]]) -> dict[str, Unit]:
    return {
        name: Unit(dimension, scales) for names, scales in table.items() for name in names.split()
    }


_TIME: dict[str, tuple[float, ...]] = {
    "ns nanos nanosecond nanoseconds": (1e-9,),
    "µs μs micros microsecond microseconds": (1e-6,),
    "ms msec msecs millis millisecond milliseconds": (1e-3,),
    "s sec secs second seconds": (1,),
    "m min mins minute minutes": (60,),
    "h hr hrs hour hours": (3600,),
    "d day days": (86_400,),
    "week weeks": (604_800,),
    "year years": (31_536_000,),
}
_SIZE: dict[str, tuple[float, ...]] = {
    "b byte bytes": (1,),
    "kb kilobyte kilobytes": (1e3, 2**10),
    "mb megabyte megabytes": (1e6, 2**20),
    "gb gigabyte gigabytes": (1e9, 2**30),
    "kib ki": (2**10,),
    "mib mi": (2**20,),
    "gib gi": (2**30,),
}
UNITS = _units("time", _TIME) | _units("size", _SIZE) | _units("ratio", {"% percent": (0.01,)})

# What a number without a unit may count, in code.
_USUAL: dict[Dimension, tuple[float, ...]] = {"time": (1, 1e-3), "size": (1,), "ratio": (1,)}
_MULTIPLES = {"k": 1e3, "thousand": 1e3, "million": 1e6, "billion": 1e9}
_SPELT = {
    word: value
    for value, word in enumerate(
        re.split(" ", "zero one two three four five six seven eight nine ten eleven twelve")
    )
} | {"twice": 2, "fifteen": 15, "twenty": 20, "thirty": 30, "fifty": 50, "sixty": 60}

_SUFFIXES = "|".join(sorted([*UNITS, *_MULTIPLES], key=len, reverse=True))
_DIGITS = r"0x[\da-f]{1,16}|(?:\d{1,3}(?:,\d{3}(?!\d)){1,6}|\d[\d_]{0,24})(?:\.\d{1,12})?"
_SPELLINGS = "|".join(word for word in _SPELT if word != "one")
QUANTITY = re.compile(
    rf"(?P<digits>-?(?:{_DIGITS})|(?:{_SPELLINGS})\b|one(?=[ -](?:{_SUFFIXES})\b))"
    rf"(?:(?:\*\*|\^)(?P<power>\d\d?))?(?:[ -]?(?P<suffix>{_SUFFIXES}))?(?![\w/]|[.-]\w)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Quantity:
    amount: float
    unit: Unit | None = None

    def readings(self, unit: Unit | None) -> list[float]:
        """The numbers that code which counts in `unit` could hold for this quantity."""
        if self.unit is None:
            return [self.amount]
        if unit and unit.dimension != self.unit.dimension:
            return []
        divisors = unit.scales if unit else _USUAL[self.unit.dimension]
        scaled = [self.amount * mine / theirs for mine in self.unit.scales for theirs in divisors]
        return scaled if unit else [self.amount, *scaled]

    def matches(self, other: "Quantity") -> bool:
        return any(math.isclose(other.amount, reading) for reading in self.readings(other.unit))


def read_quantity(text: str) -> Quantity | None:
    match = QUANTITY.fullmatch(text)
    if not match:
        return None
    digits = re.sub("[,_]", "", match["digits"].lower())
    amount = float(
        _SPELT[digits] if digits in _SPELT else int(digits, 16) if "0x" in digits else digits
    )
    if match["power"] and abs(amount) <= 1024:
        amount **= int(match["power"])
    suffix = (match["suffix"] or "").lower()
    if match["suffix"] == "M":
        suffix = "million"
    return Quantity(amount * _MULTIPLES.get(suffix, 1), UNITS.get(suffix))


def unit_in_name(name: str) -> Unit | None:
    """The unit that a name such as `timeout_ms` ends in."""
    last = (parts(name) or [""])[-1]
    return None if last in ("m", "b", "d", "h", "min", "percent") else UNITS.get(last)
