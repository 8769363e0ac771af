"""`contradict`: set a memory against the code that did not support it, or against its rivals."""

from stilltrue_schema.beliefs import RIVALS_JOB
from stilltrue_schema.broker import task_name
from stilltrue_schema.ledger.leases import Lease
from stilltrue_workers.app import app
from stilltrue_workers.checking.run import run_checks
from stilltrue_workers.rivals import meet_rivals
from stilltrue_workers.running import run_next
from stilltrue_workers.runtime import Runtime


@app.task(name=task_name("contradict"))
def contradict() -> str | None:
    return run_next("contradict", _run)


def _run(runtime: Runtime, job: Lease) -> None:
    (meet_rivals if job.options == RIVALS_JOB else run_checks)(runtime, job)
