"""How much some code has to do with a note."""

import re

from stilltrue_core.code.names import mentions

_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_WORD = re.compile(r"\w+")
_STEM_LENGTH = 5
_COMMON = frozenset(
    "the and for not that this with from are was has its when only then than any all but can into "
    "does also each never which self retur none true false def const let var funct class else you "
    "use uses new get set one".split()
)
_MOST = 12.0


def _stems(text: str) -> set[str]:
    parts = (part.lower() for part in _PART.findall(text) if len(part) > 2 or part.isdigit())
    return {
        part.removesuffix("s")[:_STEM_LENGTH] for part in parts if part not in _COMMON
    } - _COMMON


class Topic:
    def __init__(self, note: str) -> None:
        stated = mentions(note)
        self._words = frozenset(stated.words)
        self._names = frozenset(part for name in stated.names for part in name.split("."))
        self._stems = _stems(note)

    def names(self, name: str) -> bool:
        return name in self._words

    def score(self, code: str) -> float:
        """Three points for each code name of the note that it holds, and one for each other word."""
        names = self._names.intersection(_WORD.findall(code))
        return min(_MOST, 3 * len(names) + len(self._stems & _stems(code)))
