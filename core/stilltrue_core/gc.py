"""Which memories gc may archive, and when a wave of contradictions stops it."""

from datetime import datetime, timedelta
from typing import Protocol

from stilltrue_core.vocabulary import ArchiveCause, Kind, Review, Standing, Verdict

NORMATIVE_KINDS: tuple[Kind, ...] = ("convention", "decision")
"""These say what the code should be, so when the two differ the code may be what is wrong."""

BRAKE_COUNT = 25
BRAKE_ONE_IN = 5
BRAKE_WINDOW = timedelta(days=1)
UNMERGED_PATIENCE = timedelta(days=30)


class Collectable(Protocol):
    kind: Kind
    standing: Standing
    verdict: Verdict | None
    stale_since: datetime | None
    check_pending: bool
    held_back: Review | None


def is_refuted(memory: Collectable) -> bool:
    """Contradicted, with no decision left to a person."""
    return (
        memory.verdict == "contradicted"
        and memory.kind not in NORMATIVE_KINDS
        and memory.held_back is None
    )


def archive_cause(memory: Collectable, now: datetime, stale_days: float) -> ArchiveCause | None:
    if memory.standing == "superseded":
        return "superseded"
    if memory.standing == "retracted":
        return None
    # A check that is waiting or has failed is our debt, and it may yet clear the memory.
    if memory.stale_since is None or memory.check_pending:
        return None
    if is_refuted(memory):
        return "contradicted"
    if memory.verdict is None and now - memory.stale_since >= timedelta(days=stale_days):
        return "unchecked"
    return None


def trips_brake(contradicted: int, in_repo: int) -> bool:
    return contradicted > BRAKE_COUNT and contradicted * BRAKE_ONE_IN > in_repo
