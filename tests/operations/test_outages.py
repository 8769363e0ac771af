"""What `stilltrue status` and the metrics say while a part of the service is down."""

from contextlib import contextmanager

import pytest

from tests.conftest import QUICK
from tests.support.monitoring import read_metrics
from tests.support.stack import Stack
from tests.support.tenant import eventually


@pytest.fixture(scope="module")
def stack():
    with Stack(QUICK | {"STILLTRUE_LEASE_SECONDS": 1, "STILLTRUE_WORKERS": 1}) as running:
        yield running


@contextmanager
def stopped(tenant, program):
    tenant.stack.stop(program)
    try:
        yield
    finally:
        tenant.stack.start(program)
    eventually(lambda: not tenant.status().problems)


def is_told(tenant, words):
    return any(words in problem for problem in tenant.status().problems)


def test_with_no_worker_the_backlog_ages_and_status_says_to_start_one(tenant):
    with stopped(tenant, "worker"):
        job_id = tenant.gc()
        eventually(lambda: is_told(tenant, "`stilltrue serve worker`"))
        printed, metrics = tenant.cli("status").stdout, read_metrics(tenant)
    assert "1 pending" in printed
    assert "worker is not running" in printed
    assert "serve worker" not in printed, "the local stack has its own remedy"
    assert metrics["stilltrue_jobs_pending"] == 1
    assert metrics["stilltrue_backlog_age_seconds"] > 0
    assert metrics["stilltrue_sweep_age_seconds"] > 1
    assert tenant.finish(job_id).state == "done"


def test_with_no_beat_status_says_so_though_no_job_waits(tenant, tmp_path):
    elsewhere = {"STILLTRUE_HOME": tmp_path, "STILLTRUE_URL": tenant.stack.url}
    with stopped(tenant, "beat"):
        eventually(lambda: is_told(tenant, "Beat is silent"))
        status = tenant.stack.json("status", env=elsewhere | {"STILLTRUE_KEY": tenant.key})
    [problem] = status["problems"]
    assert "`stilltrue serve beat`" in problem


def test_with_no_redis_writes_are_kept(tenant):
    with stopped(tenant, "redis"):
        job_id = tenant.gc()
        assert is_told(tenant, "Redis does not answer")
        metrics = read_metrics(tenant)
    assert (metrics["stilltrue_redis_up"], metrics["stilltrue_jobs_pending"]) == (0, 1)
    assert "stilltrue_scorer_paused" not in metrics
    assert tenant.finish(job_id).state == "done"


def test_with_no_postgres_the_api_is_not_ready_and_still_has_metrics(tenant):
    with stopped(tenant, "postgres"):
        refusal, metrics = tenant.http.get("/v1/status"), read_metrics(tenant)
        probes = [tenant.http.get(path).status_code for path in ("/healthz", "/readyz")]
        [problem] = tenant.cli_json("status")["problems"]
    assert (refusal.status_code, probes) == (503, [200, 503])
    assert "check that Postgres runs" in refusal.json()["detail"]
    assert "postgres is not running" in problem
    assert (metrics["stilltrue_postgres_up"], metrics["stilltrue_redis_up"]) == (0, 1)
    assert "stilltrue_jobs_pending" not in metrics
