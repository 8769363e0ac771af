"""Filling, stalling and counting a tenant's failure log."""

from contextlib import contextmanager

import psycopg


@contextmanager
def stalled_buffer(tenant):
    """The buffer cannot flush while the tenant's settings are being changed."""
    with psycopg.connect(tenant.stack.database_url) as db:
        db.execute("SELECT FROM tenants WHERE id = %s FOR NO KEY UPDATE", [tenant.id])
        yield db


def miss(tenant, times):
    for number in range(times):
        assert tenant.recall(f"otter {number}", strategy="keywords") == []


def stored(tenant):
    return sum(each.count for each in tenant.failures.counts().items)
