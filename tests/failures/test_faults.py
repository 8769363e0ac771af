"""The log while things go wrong, on a stack of its own."""

import psycopg
import pytest

from stilltrue_api.failure_buffer import CAPACITY
from stilltrue_core.errors import StilltrueError, Unavailable
from tests.support.failure_log import miss, stalled_buffer, stored
from tests.support.monitoring import read_metrics
from tests.support.stack import Stack
from tests.support.tenant import eventually


@pytest.fixture(scope="module")
def stack():
    settings = {"RECALL_TIMEOUT": 3, "SWEEP_SECONDS": 0.5, "WORKERS": 1}
    with Stack({f"STILLTRUE_{name}": value for name, value in settings.items()}) as running:
        yield running


def dropped(tenant):
    return read_metrics(tenant)["stilltrue_failures_dropped_total"]


def test_timeouts_and_errors_are_logged_and_their_queries_are_not_printed(logging, stack):
    with psycopg.connect(stack.database_url) as db:
        db.execute("LOCK scopes")
        with pytest.raises(Unavailable, match="took over 3 s"):
            logging.recall("a wombat that waits")
        db.execute("REVOKE SELECT ON scopes FROM stilltrue_tenant")
        db.commit()
        try:
            with pytest.raises(StilltrueError, match="Stilltrue failed"):
                logging.recall("a wombat that breaks")
        finally:
            db.execute("GRANT SELECT ON scopes TO stilltrue_tenant")
            db.commit()
    eventually(lambda: stored(logging) == 2)
    error, timeout = logging.failures.records()
    assert (timeout.type, timeout.query) == ("timeout", "a wombat that waits")
    assert timeout.latency_ms >= 3000
    assert (error.type, error.error) == ("error", "psycopg.errors.InsufficientPrivilege")
    assert "InsufficientPrivilege" in stack.logs("api")
    assert "wombat" not in stack.logs()


def test_what_is_in_the_buffer_when_the_log_is_switched_off_is_discarded(logging):
    with stalled_buffer(logging) as db:
        miss(logging, 3)
        db.execute("UPDATE tenants SET settings = '{}' WHERE id = %s", [logging.id])
    assert logging.failures.clear() == 0


def test_with_redis_down_an_overflow_is_counted_and_a_shutdown_loses_nothing(logging, stack):
    stack.stop("redis")
    with stalled_buffer(logging):
        miss(logging, CAPACITY + 7)
        assert dropped(logging) == 7
    eventually(lambda: logging.failures.counts().dropped == 7)
    miss(logging, 5)
    stack.stop("api")
    stack.start("redis")
    stack.start("api")
    eventually(lambda: stored(logging) == CAPACITY + 5)
    assert dropped(logging) == 7
    [[jobs]] = logging.sql("SELECT count(*) FROM jobs")
    assert jobs < 10
