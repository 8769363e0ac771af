"""Dates as people and spreadsheets write them. One that can be read two ways is never guessed."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta

from dateutil import parser

from stilltrue_core.errors import InvalidInput

ORDERS = ("dmy", "mdy", "ymd")

_NUMERIC = re.compile(r"(?<![\d:])(\d{1,4})([./-]) ?(\d{1,2})\2 ?(\d{1,4})(?![\d:])\.?")
_SHORT_YEAR_FIRST = re.compile(r"'?\d\d[ ./-][A-Za-z]{3,}[ ./-]\d\d(?![\d:])")
_NUMBER = re.compile(r"\d{1,19}(?:[.,]\d+)?")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_SPREADSHEET_DAYS = (25_569, 73_051)  # 1970 to 2100
_UNLIKE_DEFAULTS = (datetime(2000, 1, 1, tzinfo=UTC), datetime(2004, 3, 2, tzinfo=UTC))


class DateReader:
    """A file has one order of day and month, so one date that shows it settles the others."""

    def __init__(self, written: Iterable[object], order: str | None = None) -> None:
        possible = set(ORDERS)
        for each in written:
            if (found := _NUMERIC.search(str(each))) and len(found[1]) < 4:
                possible &= set(_readings(found)) or possible
        self._order = order
        self._possible = {order} if order else possible or set(ORDERS)

    def read(self, written: object) -> datetime:
        """A time without a zone is in UTC."""
        text = " ".join(str(written).split()).removeprefix("'")
        try:
            moment = _from_number(text) if _NUMBER.fullmatch(text) else self._from_words(text)
            return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
        except InvalidInput:
            raise
        except (ValueError, ArithmeticError, OSError):
            raise InvalidInput(
                "is not a whole date. Write it as 2031-05-17 or 2031-05-17T14:30:00+02:00."
            ) from None

    def _from_words(self, text: str) -> datetime:
        if len(text) > 80:
            raise ValueError(text)
        with suppress(ValueError):
            return datetime.fromisoformat(text)
        text = re.sub(r"(\d+)[年년] ?(\d+)[月월] ?(\d+)[日일]", r"\1-\2-\3 ", text)
        if found := _NUMERIC.search(text):
            text = text.replace(found[0], self._day(found).isoformat(), 1)
        elif not re.search(r"[A-Za-z]{3}|^\d{8}", text):
            raise ValueError(text)
        # dateutil reads GMT+2 as POSIX does, two hours behind, and people mean the opposite.
        text = re.sub(r"(?:GMT|UTC) ?(?=[+-]\d)| \([\w ]+\)$", " ", text)
        one, other = (
            parser.parse(text, default=each, tzinfos=_zone, yearfirst=self._is_year_first(text))
            for each in _UNLIKE_DEFAULTS
        )
        if one != other:
            raise ValueError(text)
        return one

    def _is_year_first(self, text: str) -> bool:
        """15-Jan-24 is what spreadsheets write, and its day comes first unless we are told."""
        return self._order == "ymd" and _SHORT_YEAR_FIRST.match(text) is not None

    def _day(self, found: re.Match[str]) -> date:
        readings = _readings(found)
        fitting = {order: day for order, day in readings.items() if order in self._possible}
        if len(found[1]) == 4 or not (fitting or self._order):
            fitting = readings
        if len(days := set(fitting.values())) > 1:
            raise InvalidInput(
                f"{found[0]} can be read as {' or '.join(map(str, sorted(days)))}. "
                f"Give --date-order {' or '.join(fitting)}."
            )
        if not days:
            raise ValueError(found[0])
        return days.pop()


def _readings(found: re.Match[str]) -> dict[str, date]:
    readings = {}
    for order in ORDERS:
        parts = dict(zip(order, found.group(1, 3, 4), strict=True))
        if len(parts["y"]) in (2, 4) and len(parts["d"]) <= 2:
            year = int(parts["y"]) + 2000 * (len(parts["y"]) == 2)
            with suppress(ValueError):
                readings[order] = date(year, int(parts["m"]), int(parts["d"]))
    return readings


def _from_number(text: str) -> datetime:
    """A spreadsheet's count of days, 20310517, or the time since 1970 in any usual unit."""
    number = float(text.replace(",", "."))
    if _SPREADSHEET_DAYS[0] <= number <= _SPREADSHEET_DAYS[1]:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    if len(text) in (8, 14) and text.isdigit():
        return datetime.fromisoformat(f"{text[:8]}T{text[8:] or '00'}")
    for per_second in (1, 10**3, 10**6, 10**9):
        if 5 * 10**8 <= number / per_second < 5 * 10**9:
            return datetime.fromtimestamp(number / per_second, UTC)
    raise ValueError(text)


def _zone(name: str | None, offset: int | None) -> int:
    if name and offset is None:
        raise InvalidInput(f"names the zone {name}, as several do. Write its offset, like +02:00.")
    return offset or 0
