from uuid import uuid4

import pytest
from sqlalchemy import NullPool, create_engine, text

from stilltrue_schema.database import Database, driver_url
from stilltrue_schema.migrate import upgrade


@pytest.fixture
def empty_database_url(stack):
    """Another database on the stack's Postgres."""
    name, server = f"test_{uuid4().hex}", driver_url(stack.database_url)
    with create_engine(server, isolation_level="AUTOCOMMIT", poolclass=NullPool).connect() as admin:
        admin.execute(text(f"CREATE DATABASE {name} STRATEGY wal_log"))
        yield server.set(database=name).render_as_string(hide_password=False)
        admin.execute(text(f"DROP DATABASE {name} WITH (FORCE)"))


@pytest.fixture
def own_database(empty_database_url):
    upgrade(empty_database_url)
    database = Database(empty_database_url)
    yield database
    database.close()
