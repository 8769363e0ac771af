"""Which neighbours are close enough to be put to the scorer. Closeness never decides by itself."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from stilltrue_core.search.embedding import Vectors
from stilltrue_core.search.terms import terms

MAX_RIVALS = 8
"""The most relation questions that one write can cause."""
THRESHOLD = 0.45


@dataclass(frozen=True, eq=False)
class Note:
    id: UUID
    text: str
    vectors: Vectors | None
    """One row for each of `passages(text)`, in order; None or empty without an embedder."""


def closeness(a: Note, b: Note) -> float:
    ours, theirs = set(terms(a.text)), set(terms(b.text))
    words = len(ours & theirs) / math.sqrt(len(ours) * len(theirs) or 1)
    if a.vectors is None or b.vectors is None or not len(a.vectors) or not len(b.vectors):
        return words
    return (words + float((a.vectors @ b.vectors.T).max())) / 2


def close_rivals(new: Note, neighbours: Sequence[Note]) -> list[tuple[UUID, float]]:
    scored = [(each.id, closeness(new, each)) for each in neighbours if each.id != new.id]
    close = [pair for pair in scored if pair[1] >= THRESHOLD]
    return sorted(close, key=lambda pair: -pair[1])[:MAX_RIVALS]
