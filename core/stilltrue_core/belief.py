"""Which of several competing memories is asserted: a pure function of the revision log.

Claims that say the same thing form a candidate. Candidates are ordered by their best observation,
reliability first and time second, and each is asserted unless an asserted one directly excludes it.
"""

import math
from bisect import bisect_right, insort
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple
from uuid import UUID

from stilltrue_core.vocabulary import Relation, Standing

LISTED_RIVALS = 10
DISCOUNT = 0.05
"""What is left of a candidate's odds after each later rival of at least its reliability."""


@dataclass(frozen=True)
class Claim:
    id: UUID
    belief_key: str | None = None
    eligible: bool = True
    """False once code has contradicted it: it then hides nothing."""
    may_supersede: bool = True
    """False while it is unmerged: it then hides nothing."""
    text_key: str = ""
    """Equal for equal texts."""


@dataclass(frozen=True)
class Observation:
    memory: UUID
    reliability: float
    at: datetime
    sequence: int


@dataclass(frozen=True)
class Judgement:
    a: UUID
    b: UUID
    relation: Relation


@dataclass(frozen=True)
class Action:
    memory: UUID
    kind: Literal["promote", "dismiss", "retract", "restore"]
    at: datetime
    sequence: int
    reliability: float = 0.95
    """The reviewer's own channel, which a promoted memory inherits."""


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


def is_trusted(reliability: float) -> bool:
    return reliability > 0.5


def settle(
    claims: Iterable[Claim],
    observations: Iterable[Observation],
    judgements: Iterable[Judgement],
    actions: Iterable[Action],
    *,
    as_of: datetime | None = None,
) -> dict[UUID, Belief]:
    """Settle the claims of one scope. With `as_of`, those not yet observed are absent."""
    records = _replay(claims, observations, actions, as_of)
    standing = {id: record for id, record in records.items() if not record.retraction}
    contest = _Contest(standing, judgements)
    return {
        id: Belief("retracted", 0.0, 0.0, None, (), False, record.retraction)
        if record.retraction
        else contest.belief(record)
        for id, record in records.items()
    }


class _Support(NamedTuple):
    """A trusted observation, or a reviewer's word. The greater of two is the stronger."""

    reliability: float
    at: datetime
    sequence: int
    memory: UUID
    action: str = ""

    @property
    def moment(self) -> tuple[datetime, int, UUID]:
        return self.at, self.sequence, self.memory


@dataclass(eq=False)
class _Record:
    """What the log says of one claim, before its rivals are considered."""

    claim: Claim
    reliability: float = 0.0
    supports: list[_Support] = field(default_factory=list)
    retraction: str = ""

    def observe(self, seen: Observation) -> None:
        self.reliability = max(self.reliability, seen.reliability)
        if is_trusted(seen.reliability):
            self.supports.append(_Support(seen.reliability, seen.at, seen.sequence, seen.memory))

    def apply(self, action: Action) -> None:
        moment = action.at, action.sequence, action.memory
        if action.kind == "retract":
            self.retraction = "It was retracted."
        elif action.kind == "dismiss":
            self.retraction = "A reviewer dismissed it."
        elif action.kind == "promote":
            if is_trusted(action.reliability):
                self.retraction = ""
                reliability = max(self.reliability, action.reliability)
                self.supports.append(_Support(reliability, *moment, "promoted"))
        elif self.retraction:
            self.retraction = ""
        elif self.supports:
            self.supports.append(_Support(max(self.supports).reliability, *moment, "restored"))


def _replay(
    claims: Iterable[Claim],
    observations: Iterable[Observation],
    actions: Iterable[Action],
    as_of: datetime | None,
) -> dict[UUID, _Record]:
    known = {claim.id: _Record(claim) for claim in sorted(claims, key=lambda claim: claim.id)}
    observed: dict[UUID, _Record] = {}
    for seen in observations:
        if seen.memory in known and (as_of is None or seen.at <= as_of):
            observed.setdefault(seen.memory, known[seen.memory]).observe(seen)
    for action in sorted(actions, key=lambda action: (action.at, action.sequence, action.kind)):
        if action.memory in observed and (as_of is None or action.at <= as_of):
            observed[action.memory].apply(action)
    for id in known.keys() - observed.keys():
        known[id].retraction = "Everything said for it was withdrawn."
    return {id: record for id, record in known.items() if as_of is None or id in observed}


@dataclass(eq=False)
class _Candidate:
    """Trusted claims that say the same thing. They stand or fall together."""

    key: str | None
    members: list[_Record]
    excludes: set["_Candidate"] = field(default_factory=set)
    """By judgement. Those that share `key` are not listed, as there may be thousands."""


class _Odds(NamedTuple):
    """Enough about a set of weights to give their posterior's entropy, and to add or drop one."""

    total: float
    weighted_logs: float

    @classmethod
    def of(cls, weights: Sequence[float]) -> "_Odds":
        return cls(math.fsum(weights), math.fsum(w * math.log2(w) for w in weights if w))


class _Contest:
    def __init__(self, records: Mapping[UUID, _Record], judgements: Iterable[Judgement]) -> None:
        self._links = _links(records, judgements)
        trusted = {id: record for id, record in records.items() if record.supports}
        self._candidate = _candidates(trusted, self._links)
        self._by_text = {_text(trusted[id].claim): of for id, of in self._candidate.items()}
        _lift_reviewed(trusted, self._candidate)
        self._best = _best_supports(trusted, self._candidate)
        self._by_key: dict[str | None, list[_Candidate]] = defaultdict(list)
        self._weight: dict[_Candidate, float] = {}
        self._winners: set[_Candidate] = set()
        self._key_winner: dict[str | None, _Candidate] = {}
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

    def _strongest_first(self, candidates: Iterable[_Candidate]) -> list[_Candidate]:
        contenders = (each for each in set(candidates) if each in self._best)
        return sorted(contenders, key=self._best.__getitem__, reverse=True)

    def belief(self, record: _Record) -> Belief:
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

    def _surroundings(self, record: _Record) -> tuple[str | None, set[_Candidate], set[_Candidate]]:
        """A claim's key, the candidates that say the same, and those judged to exclude it."""
        claim = record.claim
        if own := self._candidate.get(claim.id):
            return own.key, {own}, own.excludes
        twins, judged = (
            {self._candidate[id] for id in links.get(claim.id, ()) if id in self._candidate}
            for links in self._links
        )
        if twin := self._by_text.get(_text(claim)):
            twins.add(twin)
        return claim.belief_key, twins, judged - twins

    def _posterior(
        self, record: _Record, key: str | None, twins: set[_Candidate], judged: set[_Candidate]
    ) -> tuple[float, float]:
        def weights(candidates: Iterable[_Candidate]) -> list[float]:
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


def _standing(record: _Record, victor: _Support | None, rivalled: bool) -> tuple[Standing, str]:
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


def _text(claim: Claim) -> tuple[str | None, str | UUID]:
    # The same words under two keys ("enabled") are two statements.
    return claim.belief_key, claim.text_key or claim.id


class _Links(NamedTuple):
    same: dict[UUID, set[UUID]]
    exclusive: dict[UUID, set[UUID]]


def _links(records: Mapping[UUID, _Record], judgements: Iterable[Judgement]) -> _Links:
    links = _Links(defaultdict(set), defaultdict(set))
    for judgement in judgements:
        a, b = judgement.a, judgement.b
        if a != b and a in records and b in records and judgement.relation != "compatible":
            linked = links.same if judgement.relation == "same" else links.exclusive
            linked[a].add(b)
            linked[b].add(a)
    return links


def _candidates(trusted: Mapping[UUID, _Record], links: _Links) -> dict[UUID, _Candidate]:
    by_text: dict[object, _Candidate] = {}
    of: dict[UUID, _Candidate] = {}
    for id, record in trusted.items():
        of[id] = by_text.setdefault(_text(record.claim), _Candidate(record.claim.belief_key, []))
        of[id].members.append(record)
    for id in trusted:
        for twin in sorted(twin for twin in links.same.get(id, ()) if twin in trusted):
            _merge(of, of[id], of[twin], links)
    for id, candidate in of.items():
        candidate.excludes.update(of[each] for each in links.exclusive.get(id, ()) if each in of)
        candidate.excludes.discard(candidate)
    return of


def _merge(of: dict[UUID, _Candidate], a: _Candidate, b: _Candidate, links: _Links) -> None:
    """Join two candidates, unless their keys differ or any of their members exclude each other."""
    if a is b or (a.key is not None and b.key is not None and a.key != b.key):
        return
    small, large = sorted((a, b), key=lambda candidate: len(candidate.members))
    ids = [record.claim.id for record in small.members]
    if any(of.get(rival) is large for id in ids for rival in links.exclusive.get(id, ())):
        return
    large.key = small.key if large.key is None else large.key
    large.members += small.members
    of.update(dict.fromkeys(ids, large))


def _lift_reviewed(trusted: Mapping[UUID, _Record], of: Mapping[UUID, _Candidate]) -> None:
    """Make a reviewer's word as reliable as the best rival until then, so that it wins."""
    timeline = sorted(
        (support.moment, index, id)
        for id, record in trusted.items()
        for index, support in enumerate(record.supports)
    )
    so_far: dict[_Candidate | str, float] = defaultdict(float)
    for _, index, id in timeline:
        candidate, supports = of[id], trusted[id].supports
        own: list[_Candidate | str] = [candidate]
        if candidate.key is not None:
            own.append(candidate.key)
        if supports[index].action:
            rivals = max(so_far[each] for each in (*own, *candidate.excludes))
            reliability = max(supports[index].reliability, rivals)
            supports[index] = supports[index]._replace(reliability=reliability)
        for each in own:
            so_far[each] = max(so_far[each], supports[index].reliability)


def _best_supports(
    trusted: Mapping[UUID, _Record], of: Mapping[UUID, _Candidate]
) -> dict[_Candidate, _Support]:
    """The one support that speaks for each candidate that may hide others."""
    best: dict[_Candidate, _Support] = {}
    for id, record in trusted.items():
        if record.claim.eligible and record.claim.may_supersede:
            support = max(record.supports)
            best[of[id]] = max(best.get(of[id], support), support)
    return best
