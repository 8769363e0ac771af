"""A value with a longer history than the cap on questions.

Its newest version cannot be judged against every earlier one, and those that were left out must
not come back for that. So from a crowded claim, the chain of direct predecessors is followed, and
treated as if it shared a belief key. Two claims that were judged compatible never share a chain.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from uuid import UUID

from stilltrue_core.belief.log import Links, Record


@dataclass(eq=False)
class _Series:
    key: str | None
    members: list[UUID] = field(default_factory=list)


def with_series_keys(records: Mapping[UUID, Record], links: Links) -> dict[UUID, Record]:
    """The keyless records that are part of a series, now with its key."""
    trusted = {id: record for id, record in records.items() if record.supports}
    arrival = {id: (min(each.sequence for each in r.supports), id) for id, r in trusted.items()}
    series = _by_key(trusted)
    to_follow = {id for id, record in trusted.items() if record.claim.crowded}
    for id in sorted(trusted, key=arrival.__getitem__, reverse=True):
        rivals = (arrival[rival] for rival in links.exclusive.get(id, ()) if rival in trusted)
        if id in to_follow and (earlier := [each for each in rivals if each < arrival[id]]):
            _, predecessor = max(earlier)
            if _join(series, series[id], series[predecessor], links):
                to_follow.add(predecessor)
    for id, own in series.items():
        if own.key is None and len(own.members) > 1:
            own.key = f"\0series of {id}"
    return {
        id: replace(record, claim=replace(record.claim, belief_key=series[id].key))
        for id, record in trusted.items()
        if record.claim.belief_key != series[id].key
    }


def _by_key(trusted: Mapping[UUID, Record]) -> dict[UUID, _Series]:
    shared: dict[str | UUID, _Series] = {}
    series = {}
    for id, record in trusted.items():
        key = record.claim.belief_key
        series[id] = shared.setdefault(id if key is None else key, _Series(key))
        series[id].members.append(id)
    return series


def _join(series: dict[UUID, _Series], a: _Series, b: _Series, links: Links) -> bool:
    if a is b:
        return True
    small, large = sorted((a, b), key=lambda each: len(each.members))
    friends = (friend for id in small.members for friend in links.compatible.get(id, ()))
    if None not in (a.key, b.key) or any(series.get(friend) is large for friend in friends):
        return False
    large.key = small.key if large.key is None else large.key
    large.members += small.members
    series.update(dict.fromkeys(small.members, large))
    return True
