"""Retrieval failures, the gaps that they show, and replays of them."""

import re
from datetime import date, datetime
from typing import Annotated, Literal
from uuid import UUID

from pydantic import BeforeValidator, Field

from stilltrue_core import limits
from stilltrue_core.vocabulary import FailureType, Status, Strategy
from stilltrue_core.wire.base import Moment, Name, Reply, Request

_UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")


def _mended(value: object) -> object:
    return _UNSTORABLE.sub("\ufffd", value) if isinstance(value, str) else value


Mended = Annotated[str, BeforeValidator(_mended)]
"""A broken query may be the very cause of a failure, so it is no reason to refuse the record."""
Count = Annotated[int, Field(ge=0, lt=2**31)]
Days = Annotated[float, Field(gt=0, le=36_500)]

GapState = Literal["missing", "held", "superseded", "contradicted", "archived", "closed"]


class NewFailure(Request):
    type: FailureType
    query: Mended
    query_length: Count | None = None
    """Give it only if `query` is already cut short."""
    at: Moment | None = None
    strategy: Name | None = None
    repo: Name | None = None
    subject: Name | None = None
    everywhere: bool = False
    category: Name | None = None
    as_of: Moment | None = None
    top_score: float | None = None
    threshold: float | None = None
    result_count: Count | None = None
    latency_ms: float | None = Field(default=None, ge=0)
    error: Mended | None = None
    conversation: Name | None = None
    turn: Count | None = None


class NewFailures(Request):
    items: list[NewFailure] = Field(max_length=limits.FAILURES_IN_POST)


class Logged(Reply):
    stored: int
    log_failures: bool
    """While this is false, nothing is stored."""


class Cleared(Reply):
    deleted: int


class Asked(Reply):
    """A query, and the memories of which it was asked."""

    query: str
    repo: str | None
    subject: str | None
    everywhere: bool
    category: str | None


class Failure(Asked):
    at: datetime
    type: FailureType
    strategy: str | None
    query_length: int
    as_of: datetime | None
    top_score: float | None
    threshold: float | None
    result_count: int | None
    latency_ms: float | None
    error: str | None
    conversation: str | None
    turn: int | None


class FailureFilter(Request):
    days: Days | None = None
    """Only the last so many days."""
    repo: Name | None = None
    type: FailureType | None = None


class DayCount(Reply):
    day: date
    """In UTC."""
    type: FailureType
    count: int


class FailureCounts(Reply):
    items: list[DayCount]
    dropped: int
    """Failures for which the log has ever had no room."""
    log_failures: bool


class Answerer(Reply):
    id: UUID
    text: str
    status: Status
    score: float


class Gap(Asked):
    """Failed queries that ask the same thing."""

    asked: int
    last_asked: datetime
    variants: list[str]
    """Some of its other wordings."""
    state: GapState
    """`missing`: nothing is stored. `closed`: recall answers it now. Else, what hides `memory`."""
    memory: Answerer | None


class Replay(FailureFilter):
    limit: int = Field(default=200, ge=1, le=limits.PAGE)
    """How many distinct queries to run, most asked first."""
    strategy: Strategy = "fusion"
    threshold: float | None = Field(default=None, ge=0, le=1)
    """Unset: the tenant's `low_confidence_threshold`."""
    everywhere: bool = False
    """Search every repo and subject, whichever the query named."""


class Outcome(Reply):
    type: FailureType | None
    """None for a success."""
    top_score: float | None


class Rerun(Asked):
    asked: int
    before: Outcome
    """When it last failed."""
    after: Outcome
    memory: Answerer | None
    """The first hit now."""


class ReplayReport(Reply):
    items: list[Rerun]
    queries: int
    """Distinct queries in the log, including those past the limit."""
    threshold: float
