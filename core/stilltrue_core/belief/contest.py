"""Setting candidates against each other: who is asserted, and how sure that is."""

import math
from bisect import bisect_right, insort
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from stilltrue_core.belief.candidates import (
    Candidate,
    best_supports,
    candidates,
    lift_reviewed,
    text_of,
)
from stilltrue_core.belief.log import (
    Links,
    Record,
    Support,
)
from stilltrue_core.vocabulary import Standing

LISTED_RIVALS = 10
DISCOUNT = 0.05
"""What is left of a candidate's odds after each later rival of at least its reliability."""


@dataclass(frozen=True)
class Belief:
    standing: Standing
    probability: float
    entropy: float
    """In bits, over this claim, its trusted rivals and "none of these"."""
    superseded_by: UUID | None
    rivals: tuple[UUID, ...]
    """The strongest trusted claims that exclude this one, at most `LISTED_RIVALS`."""
    contested: bool
    """It is held, and an asserted memory excludes it."""
    reason: str


class _Odds(NamedTuple):
    """Enough about a set of weights to give their posterior's entropy, and to add or drop one."""

    total: float
    weighted_logs: float

    @classmethod
    def of(cls, weights: Sequence[float]) -> "_Odds":
        return cls(math.fsum(weights), math.fsum(w * math.log2(w) for w in weights if w))


class Contest:
    def __init__(self, records: Mapping[UUID, Record], links: Links) -> None:
        self._links = links
        trusted = {id: record for id, record in records.items() if record.supports}
        self._candidate = candidates(trusted, self._links)
        self._by_text = {text_of(trusted[id].claim): of for id, of in self._candidate.items()}
        lift_reviewed(trusted, self._candidate)
        self._best = best_supports(trusted, self._candidate)
        self._by_key: dict[str | None, list[Candidate]] = defaultdict(list)
        self._weight: dict[Candidate, float] = {}
        self._winners: set[Candidate] = set()
        self._key_winner: dict[str | None, Candidate] = {}
        self._decide()
        self._key_odds = {
            key: _Odds.of([self._weight[each] for each in group])
            for key, group in self._by_key.items()
        }

    def _decide(self) -> None:
        moments: dict[str | None, list[tuple[datetime, int, UUID]]] = defaultdict(list)
        for candidate in self._strongest_first(self._best):
            best, key = self._best[candidate], candidate.key
            later = len(moments[key]) - bisect_right(moments[key], best.moment)
            later += sum(
                self._best[rival].moment > best.moment
                for rival in candidate.excludes
                if rival in self._weight and (key is None or rival.key != key)
            )
            self._weight[candidate] = _odds(best.reliability) * DISCOUNT**later
            wins = key not in self._key_winner and not candidate.excludes & self._winners
            if wins:
                self._winners.add(candidate)
            if key is not None:
                insort(moments[key], best.moment)
                self._by_key[key].append(candidate)
                if wins:
                    self._key_winner[key] = candidate

    def _strongest_first(self, candidates: Iterable[Candidate]) -> list[Candidate]:
        contenders = (each for each in set(candidates) if each in self._best)
        return sorted(contenders, key=self._best.__getitem__, reverse=True)

    def belief(self, record: Record) -> Belief:
        key, twins, judged = self._surroundings(record)
        rivals = [*judged, *self._by_key.get(key, [])[: LISTED_RIVALS + len(twins)]]
        if key in self._key_winner:
            rivals.append(self._key_winner[key])
        rivals = self._strongest_first(set(rivals) - twins)
        victor = next((self._best[each] for each in rivals if each in self._winners), None)
        standing, reason = _standing(record, victor, bool(rivals))
        probability, entropy = self._posterior(record, key, twins, judged)
        return Belief(
            standing,
            probability,
            entropy,
            superseded_by=victor.memory if victor and standing == "superseded" else None,
            rivals=tuple(self._best[each].memory for each in rivals[:LISTED_RIVALS]),
            contested=standing == "held" and victor is not None,
            reason=reason,
        )

    def _surroundings(self, record: Record) -> tuple[str | None, set[Candidate], set[Candidate]]:
        """A claim's key, the candidates that say the same, and those judged to exclude it."""
        claim = record.claim
        if own := self._candidate.get(claim.id):
            return own.key, {own}, own.excludes
        twins, judged = (
            {self._candidate[id] for id in links.get(claim.id, ()) if id in self._candidate}
            for links in (self._links.same, self._links.exclusive)
        )
        if twin := self._by_text.get(text_of(claim)):
            twins.add(twin)
        return claim.belief_key, twins, judged - twins

    def _posterior(
        self, record: Record, key: str | None, twins: set[Candidate], judged: set[Candidate]
    ) -> tuple[float, float]:
        def weights(candidates: Iterable[Candidate]) -> list[float]:
            return [self._weight.get(each, 0.0) for each in candidates]

        own = _odds(max(record.supports).reliability if record.supports else record.reliability)
        if candidate := self._candidate.get(record.claim.id):
            own = self._weight.get(candidate, own)
        keyed = self._key_odds.get(key, _Odds(0.0, 0.0))
        counted = _Odds.of(weights(each for each in twins if key is not None and each.key == key))
        others = weights(each for each in judged if key is None or each.key != key)
        added = _Odds.of([1.0, own, *others])
        total = max(keyed.total - counted.total, 0.0) + added.total
        weighted_logs = keyed.weighted_logs - counted.weighted_logs + added.weighted_logs
        return own / total, max(math.log2(total) - weighted_logs / total, 0.0)


def _standing(record: Record, victor: Support | None, rivalled: bool) -> tuple[Standing, str]:
    if not record.supports:
        untrusted = f"Its channel is untrusted (reliability {record.reliability:g})"
        against = f" and memory {victor.memory} says otherwise" if victor else ""
        return "held", f"{untrusted}{against}, so it waits for review."
    best = max(record.supports)
    if victor is None or victor < best:
        if best.action:
            return "asserted", f"A reviewer {best.action} it."
        if rivalled:
            return "asserted", "No asserted rival is newer or more reliable."
        return "asserted", "A trusted channel said it, and no trusted memory excludes it."
    if victor.moment > max(support.moment for support in record.supports):
        cause = f"which a reviewer {victor.action}" if victor.action else "a later statement"
        return "superseded", f"Replaced by memory {victor.memory}, {cause}."
    return "held", (
        f"It contests memory {victor.memory}, which is more reliable "
        f"({victor.reliability:g} against {best.reliability:g}), so it waits for review."
    )


def _odds(reliability: float) -> float:
    return reliability / (1 - reliability)
