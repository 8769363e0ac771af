"""`verify`: follow stale memories' code. What is unchanged or supported is live again."""

from stilltrue_schema.broker import task_name
from stilltrue_workers.app import app
from stilltrue_workers.checking.run import run_checks
from stilltrue_workers.running import run_next


@app.task(name=task_name("verify"))
def verify() -> str | None:
    return run_next("verify", run_checks)
