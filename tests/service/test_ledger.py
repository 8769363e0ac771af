"""The ledger's rules, in a database of its own that no worker serves."""

from uuid import uuid4

import pytest
from sqlalchemy import text

from stilltrue_core.config import Config
from stilltrue_schema.ledger import leases, queue
from stilltrue_schema.ledger.reports import read_job
from stilltrue_schema.tenants import create_tenant, find_key


def new_tenant(database):
    return find_key(database, create_tenant(database, uuid4().hex))[1].id


def enqueue(database, tenant_id, batches=1):
    with database.tenant(tenant_id) as tx:
        ids = [uuid4() for _ in range(batches * queue.BATCH)]
        return queue.enqueue_batches(tx, "verify", {"shop": ids})


def claim(database, seconds=60, paused=False):
    return leases.claim(database, "verify", seconds, scorer_paused=paused)


def test_tenants_take_turns_however_long_ones_backlog_is(own_database):
    busy, modest = new_tenant(own_database), new_tenant(own_database)
    enqueue(own_database, busy, 10)
    claim(own_database)
    enqueue(own_database, modest, 2)
    assert [claim(own_database).tenant_id for _ in range(5)] == [modest, busy, modest, busy, busy]


def test_a_job_is_not_kept_if_its_transaction_is_not(own_database):
    with pytest.raises(ZeroDivisionError), own_database.tenant(new_tenant(own_database)) as tx:
        queue.enqueue(tx, "verify")
        tx.insert_appended()
        raise ZeroDivisionError
    assert claim(own_database) is None


def test_a_worker_whose_lease_expired_can_write_nothing(own_database):
    tenant_id = new_tenant(own_database)
    enqueue(own_database, tenant_id)
    slow = claim(own_database, seconds=-1)
    assert claim(own_database) is None
    with own_database.system() as tx:
        assert len(leases.recover_expired(tx, max_attempts=5)) == 1
    assert claim(own_database).attempts == 1

    with pytest.raises(leases.LeaseLost), own_database.tenant(tenant_id) as tx:
        tx.execute(text("UPDATE tenants SET name = 'an effect'"))
        leases.finish(tx, slow, {})
    with own_database.tenant(tenant_id) as tx:
        assert tx.scalar(text("SELECT name FROM tenants")) != "an effect"


def test_a_job_that_kills_every_worker_fails_in_the_end(own_database):
    tenant_id = new_tenant(own_database)
    job_id = enqueue(own_database, tenant_id)
    tries = 0
    while claim(own_database, seconds=-1):
        tries += 1
        with own_database.system() as tx:
            leases.recover_expired(tx, max_attempts=3)
    with own_database.tenant(tenant_id) as tx:
        assert (tries, read_job(tx, job_id).state) == (3, "failed")


def test_a_failed_try_backs_off(own_database):
    tenant_id = new_tenant(own_database)
    enqueue(own_database, tenant_id)
    job = claim(own_database)
    with own_database.tenant(tenant_id) as tx:
        leases.fail(tx, job, Config(retry_seconds=30), "No.")
    assert claim(own_database) is None


def test_a_job_that_waits_for_the_scorer_is_left_while_it_is_paused(own_database):
    tenant_id = new_tenant(own_database)
    enqueue(own_database, tenant_id)
    job = claim(own_database)
    with own_database.tenant(tenant_id) as tx:
        leases.snooze(tx, job, "scorer", None)
    assert claim(own_database, paused=True) is None
    assert claim(own_database).attempts == 0
