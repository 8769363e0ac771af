"""Grouping trusted claims that say the same, and finding the support that speaks for each."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from uuid import UUID

from stilltrue_core.belief.log import Claim, Links, Record, Support


@dataclass(eq=False)
class Candidate:
    """Trusted claims that say the same thing. They stand or fall together."""

    key: str | None
    members: list[Record]
    excludes: set["Candidate"] = field(default_factory=set)
    """By judgement. Those that share `key` are not listed, as there may be thousands."""


def text_of(claim: Claim) -> tuple[str | None, str | UUID]:
    # The same words under two keys ("enabled") are two statements.
    return claim.belief_key, claim.text_key or claim.id


def candidates(trusted: Mapping[UUID, Record], links: Links) -> dict[UUID, Candidate]:
    by_text: dict[object, Candidate] = {}
    of: dict[UUID, Candidate] = {}
    for id, record in trusted.items():
        of[id] = by_text.setdefault(text_of(record.claim), Candidate(record.claim.belief_key, []))
        of[id].members.append(record)
    for id in trusted:
        for twin in sorted(twin for twin in links.same.get(id, ()) if twin in trusted):
            _merge(of, of[id], of[twin], links)
    for id, candidate in of.items():
        candidate.excludes.update(of[each] for each in links.exclusive.get(id, ()) if each in of)
        candidate.excludes.discard(candidate)
    return of


def _merge(of: dict[UUID, Candidate], a: Candidate, b: Candidate, links: Links) -> None:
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


def lift_reviewed(trusted: Mapping[UUID, Record], of: Mapping[UUID, Candidate]) -> None:
    """Make a reviewer's word as reliable as the best rival until then, so that it wins."""
    timeline = sorted(
        (support.moment, index, id)
        for id, record in trusted.items()
        for index, support in enumerate(record.supports)
    )
    so_far: dict[Candidate | str, float] = defaultdict(float)
    for _, index, id in timeline:
        candidate, supports = of[id], trusted[id].supports
        own: list[Candidate | str] = [candidate]
        if candidate.key is not None:
            own.append(candidate.key)
        if supports[index].action:
            rivals = max(so_far[each] for each in (*own, *candidate.excludes))
            reliability = max(supports[index].reliability, rivals)
            supports[index] = supports[index]._replace(reliability=reliability)
        for each in own:
            so_far[each] = max(so_far[each], supports[index].reliability)


def best_supports(
    trusted: Mapping[UUID, Record], of: Mapping[UUID, Candidate]
) -> dict[Candidate, Support]:
    """The one support that speaks for each candidate that may hide others."""
    best: dict[Candidate, Support] = {}
    for id, record in trusted.items():
        if record.claim.eligible and record.claim.may_supersede:
            support = max(record.supports)
            best[of[id]] = max(best.get(of[id], support), support)
    return best
