"""Amounts in a sentence, in a form in which "two weeks" equals "14 days"."""

import math
import re
from dataclasses import dataclass

_DAY = 86_400
_SCALES: dict[str, dict[str, float]] = {
    "duration": {
        "ms msec millisecond milliseconds 毫秒 ミリ秒": 0.001,
        "s sec secs second seconds sekunde sekunden segundo segundos secondes 秒": 1,
        "min mins minute minutes minuten minuto minutos 分钟 分間 分": 60,
        "h hr hrs hour hours stunde stunden hora horas heure heures 小时 个小时 時間": 3600,
        "d day days night nights tag tage tagen día días jour jours 天 日間 日": _DAY,
        "week weeks woche wochen semana semanas semaines 周 週間": 7 * _DAY,
        "month months monat monate monaten mes meses mois 个月 か月 ヶ月": 30 * _DAY,
        "quarter quarters": 90 * _DAY,
        "year years jahr jahre jahren año años ans 岁 歳 年間": 365 * _DAY,
    },
    "size": {
        "byte bytes": 1,
        "kb kib kilobytes": 2**10,
        "mb mib mi megabytes": 2**20,
        "gb gib gi gigabytes": 2**30,
        "tb tib terabytes": 2**40,
    },
    "share": {"% percent prozent": 1},
    "dollars": {"$ usd dollar dollars 美元": 1},
    "euros": {"€ eur euro euros": 1},
    "pounds": {"£ gbp": 1},
    "yen": {"¥ yen 円 元": 1},
    "count": {"k thousand": 1e3, "million": 1e6, "billion": 1e9, "dozen": 12, "hundred": 100},
    "times": {"times mal veces": 1},
    "items": {"个 個 件 回 次 台 人 名 条": 1},
}
_UNITS = {
    unit: (dimension, scale)
    for dimension, scales in _SCALES.items()
    for units, scale in scales.items()
    for unit in units.split()
}
_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMERALS = {word: value for value, word in enumerate(_SMALL.split())}
_NUMERALS |= {word: 20 + 10 * index for index, word in enumerate(_TENS.split())}
for _language in (
    "zwei drei vier fünf sechs sieben acht neun zehn",
    "dos tres cuatro cinco seis siete ocho nueve diez",
):
    _NUMERALS |= {word: value for value, word in enumerate(_language.split(), start=2)}
_HAN_DIGITS = {digit: value for value, digit in enumerate("零一二三四五六七八九")} | {"两": 2}
_HAN_SCALES = {"十": 10, "百": 100, "千": 1000}
_HAN_NUMBER = re.compile(
    r"[\d零一二两三四五六七八九十百千万]{1,16}(?=[秒分小時时天日周週个個件回次台人名条円元岁歳点])"
)
_ORDINALS = "second third fourth fifth sixth seventh eighth ninth tenth"
_PERIODS = {
    "hourly": 3600,
    "daily": _DAY,
    "nightly": _DAY,
    "weekly": 7 * _DAY,
    "fortnightly": 14 * _DAY,
    "monthly": 30 * _DAY,
    "quarterly": 90 * _DAY,
    "yearly": 365 * _DAY,
    "annually": 365 * _DAY,
}
_MONTH = (
    "(?-i:January|February|March|April|May|June|July|August|September|October|November|December)"
)
_WORD_NUMBER = (
    rf"(?:{'|'.join(_TENS.split())})[- ](?:{'|'.join(_SMALL.split()[1:10])})|" + "|".join(_NUMERALS)
)
_UNIT = "|".join(re.escape(unit) for unit in sorted(_UNITS, key=len, reverse=True))
_END = r"(?:(?<=[^\x00-\u024f])|(?![a-z0-9_À-ɏ]|[-./:,]\d))"

PATTERN = re.compile(
    rf"""(?:
    (?P<date>\d{{4}}-\d\d-\d\d
        |(?:\d\d?(?:st|nd|rd|th)?\ (?:of\ )?)?{_MONTH}(?:\ \d\d?(?:st|nd|rd|th)?\b)?(?:,?\ \d{{4}})?
        |(?:\d{{4}}年)?\d\d?月(?:\d\d?[日号])?)
    |(?P<weekday>(?:mon|tues|wednes|thurs|fri|satur|sun)day)s?
    |(?P<hour>\d\d?)(?=:\d\d|\ ?[ap]\.?m\b|\ uhr|点|時(?!間))
        (?:[:点時](?P<minute>\d\d)?分?)?(?:\ ?(?P<half>[ap])\.?m\b|\ uhr)?
    |(?P<noon>noon|midnight)
    |(?P<period>{"|".join(_PERIODS)})
    |(?:every|each|per|an?)\ (?P<each>second|minute|hour|day|night|week|month|quarter|year)
    |(?P<times>once|twice)(?=\ (?:a|an|per|every|daily)\b|\W*$)
    |(?P<version>v\d+(?:\.\d+)*|\d+(?:\.\d+){{2,}})
    |(?P<ordinal>\d+(?:st|nd|rd|th)|{"|".join(_ORDINALS.split())})
    |(?P<every>every\ )?(?P<sign>[$€£¥])?
        (?P<number>-?\d{{1,3}}(?:,\d{{3}}){{1,5}}(?:\.\d+)?|-?\d{{1,18}}(?:\.\d+)?|{_WORD_NUMBER})
        (?:[- ]?(?P<unit>{_UNIT}))?
    ){_END}""",
    re.IGNORECASE | re.VERBOSE,
)
LABELS = frozenset({"count", "date", "weekday", "ordinal"})
"""Dimensions that may name a thing ("node 3", "on Mondays") instead of measuring it."""


@dataclass(frozen=True)
class Quantity:
    dimension: str
    value: float | str
    scale: float = 1

    @property
    def key(self) -> str:
        value = self.value if isinstance(self.value, str) else f"{self.value:.15g}"
        return f"{self.dimension}:{value}"

    def differs_from(self, other: "Quantity") -> bool:
        """Whether both measure one thing, and neither is the other rounded or made more exact."""
        if self.dimension != other.dimension:
            return False
        if isinstance(self.value, str) or isinstance(other.value, str):
            ours, theirs = (re.findall(r"\w+", each.key) for each in (self, other))
            if self.dimension == "date":
                return not (set(ours) <= set(theirs) or set(theirs) <= set(ours))
            return any(a != b for a, b in zip(ours, theirs, strict=False))
        if self.dimension == "time":
            return (self.value - other.value) % 720 != 0 or self.scale == other.scale == 24
        tolerance = 0.0 if self.scale == other.scale else 0.1
        return not math.isclose(self.value, other.value, rel_tol=tolerance)


def with_digits(text: str) -> str:
    """Write 五十分钟 as 50分钟, and 5万5千円 as 55000円."""
    return _HAN_NUMBER.sub(lambda found: found[0] if found[0].isascii() else _han(found[0]), text)


def _han(numeral: str) -> str:
    total = section = digits = 0
    for sign in numeral:
        if sign == "万":
            total, section, digits = ((section + digits) or 1) * 10_000, 0, 0
        elif sign in _HAN_SCALES:
            section, digits = section + (digits or 1) * _HAN_SCALES[sign], 0
        else:
            digits = digits * 10 + (_HAN_DIGITS[sign] if sign in _HAN_DIGITS else int(sign))
    return str(total + section + digits)


def read_quantity(match: re.Match[str]) -> Quantity:
    part = {name: text.lower() for name, text in match.groupdict().items() if text}
    if "number" in part:
        return _amount(part)
    if "hour" in part:
        return _time_of_day(part)
    if "noon" in part:
        return Quantity("time", 720 if part["noon"] == "noon" else 0, 24)
    if "period" in part or "each" in part:
        seconds = _PERIODS[part["period"]] if "period" in part else _UNITS[part["each"]][1]
        return Quantity("period", seconds, seconds)
    if "times" in part:
        return Quantity("times", 1 if part["times"] == "once" else 2)
    if "version" in part:
        return Quantity("count", part["version"].removeprefix("v"))
    [(dimension, text)] = part.items()
    if text in _ORDINALS.split():
        text = str(_ORDINALS.split().index(text) + 2)
    return Quantity(dimension, re.sub(r"(?<=\d)(?:st|nd|rd|th)| of", "", text))


def _amount(part: dict[str, str]) -> Quantity:
    digits = part["number"].replace(",", "")
    dimension, scale = _UNITS.get(part.get("unit", ""), ("count", 1))
    if "sign" in part:
        dimension = _UNITS[part["sign"]][0]
    elif "every" in part:
        dimension = "period" if dimension == "duration" else f"every {dimension}"
    elif "." in digits and "unit" not in part:
        # It may be a version, and 3.10 is not 3.1.
        return Quantity(dimension, digits)
    if digits[-1].isdigit():
        return Quantity(dimension, float(digits) * scale, scale)
    return Quantity(dimension, sum(_NUMERALS[w] for w in re.split("[- ]", digits)) * scale, scale)


def _time_of_day(part: dict[str, str]) -> Quantity:
    hour = int(part["hour"])
    if "half" in part:
        hour = hour % 12 + (12 if part["half"] == "p" else 0)
    # "5:00" may mean 17:00; the scale records whether the half of the day is certain.
    certain = "half" in part or hour > 12 or part["hour"].startswith("0")
    return Quantity("time", hour * 60 + int(part.get("minute", 0)), 24 if certain else 12)
