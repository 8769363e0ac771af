from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from stilltrue_api.operations import failures
from stilltrue_api.operations.gaps import TOPICS, list_gaps
from stilltrue_api.operations.replay import replay_failures
from stilltrue_api.paging import Paging
from stilltrue_api.routes.shared import Calling
from stilltrue_core.wire import failures as wire
from stilltrue_core.wire.base import Name, Page, Request

router = APIRouter(tags=["failures"])


class FailureQuery(wire.FailureFilter, Paging):
    pass


class GapQuery(Request):
    limit: int = Field(default=10, ge=1, le=TOPICS)
    days: wire.Days = 30
    repo: Name | None = None
    closed: bool = False
    """Also the gaps that a memory now answers."""


@router.post("/failures", status_code=202)
def post_failures(caller: Calling, posted: wire.NewFailures) -> wire.Logged:
    """Durable before the reply. While the log is off, the records are discarded."""
    return failures.post_failures(caller, posted)


@router.get("/failures")
def list_failures(caller: Calling, query: Annotated[FailureQuery, Query()]) -> Page[wire.Failure]:
    return failures.list_failures(caller, query, query)


@router.delete("/failures")
def clear_failures(caller: Calling) -> wire.Cleared:
    return failures.clear_failures(caller)


@router.get("/failures/counts")
def count_failures(
    caller: Calling, wanted: Annotated[wire.FailureFilter, Query()]
) -> wire.FailureCounts:
    return failures.count_failures(caller, wanted)


@router.get("/failures/gaps")
def read_gaps(caller: Calling, query: Annotated[GapQuery, Query()]) -> Page[wire.Gap]:
    return Page(items=list_gaps(caller, **query.model_dump()))


@router.post("/failures/replay")
def replay(caller: Calling, body: wire.Replay | None = None) -> wire.ReplayReport:
    return replay_failures(caller, body or wire.Replay())
