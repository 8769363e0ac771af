"""The builtin judge of how two memories relate. It decides clear cases and abstains on the rest."""

import re

from stilltrue_core.scorers.base import Answer

_NUMBER = re.compile(r"\d+(?:\.\d+)?")


def relate(older: str, newer: str) -> Answer:
    a, b = (" ".join(text.casefold().rstrip(". ").split()) for text in (older, newer))
    if a == b:
        return Answer(0.99, "The words are the same.", "same")
    left, right = a.partition(" is "), b.partition(" is ")
    if left[0] == right[0] and _NUMBER.match(left[2]) and _NUMBER.match(right[2]):
        return Answer(0.9, f'"{left[0]}" was "{left[2]}" and is now "{right[2]}".', "exclusive")
    return Answer(None)
