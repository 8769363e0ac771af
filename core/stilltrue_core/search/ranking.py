"""One score from 0 to 1 for how well a memory answers a query, from keywords and vectors."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from uuid import UUID

from stilltrue_core.search.common_words import COMMON_TERMS
from stilltrue_core.search.terms import is_latin

FREQUENCY_CAP = 100
"""Memories holding a term are counted up to here, so that a common term costs no more."""
FLOOR = 0.1
"""A candidate that scores less is unrelated, and is dropped."""

_VECTOR_SHARE = 0.6
_CURVE = 1.3
"""Puts the mix that best parts answerable from unanswerable queries, 0.4, at a score of 0.3."""


@dataclass(frozen=True)
class Candidate:
    id: UUID
    similarity: float | None
    """The best passage's cosine, or None without vectors."""
    matched: frozenset[str]
    """The query's terms that this memory holds."""


def rank(
    query_terms: Sequence[str],
    frequencies: Mapping[str, int],
    total: int,
    candidates: Iterable[Candidate],
    *,
    multilingual: bool = False,
) -> list[tuple[UUID, float]]:
    """Best first; ties keep their order. With no `query_terms`, vectors alone decide.

    Unless the embedder is `multilingual`, vectors count only for a query's Latin-script part.
    """
    weights = {term: _weight(term, frequencies.get(term, 0), total) for term in query_terms}
    whole = math.fsum(weights.values())
    share = _VECTOR_SHARE
    if weights and not multilingual:
        share *= sum(map(is_latin, weights)) / len(weights)
    scored = []
    for candidate in candidates:
        cosine = min(max(candidate.similarity or 0.0, 0.0), 1.0)
        if weights:
            mix = math.fsum(weights.get(term, 0.0) for term in candidate.matched) / whole
        else:
            mix = cosine * cosine
        if candidate.similarity is not None:
            mix += share * (cosine - mix)
        if (score := min(mix**_CURVE, 1.0)) >= FLOOR:
            scored.append((candidate.id, score))
    return sorted(scored, key=lambda hit: -hit[1])


def _weight(term: str, frequency: int, total: int) -> float:
    total = max(total, frequency)
    # A capped count lies anywhere between the cap and the total.
    holders = math.sqrt(frequency * total) if frequency >= FREQUENCY_CAP else max(frequency, 1)
    weight = math.log(1 + (total + 1) / (holders + 0.5))
    if term in COMMON_TERMS or (len(term) == 1 and not term.isdigit()):
        weight *= 0.5
    # A term that no memory holds is as often the asker's wording as a missing topic.
    return weight if frequency else weight * 0.7
