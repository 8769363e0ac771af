"""What must be true of the database and the broker before the roles start."""

from pathlib import Path

from stilltrue.stack.state import key_path, write_private
from stilltrue_core.errors import Unavailable

LOCAL_TENANT = "local"


def prepare_database(home: Path, url: str) -> None:
    from stilltrue_schema.database import Database
    from stilltrue_schema.migrate import upgrade
    from stilltrue_schema.tenants import create_tenant

    upgrade(url)
    if not key_path(home).exists():
        write_private(key_path(home), create_tenant(Database(url), LOCAL_TENANT) + "\n")


def check_broker(url: str) -> None:
    from kombu import Connection

    try:
        with Connection(url, transport_options={"socket_connect_timeout": 5}) as connection:
            connection.ensure_connection(max_retries=0)
    except Exception as error:  # kombu raises KeyError, ValueError and more for a wrong URL.
        raise Unavailable(f"Cannot reach the Redis of STILLTRUE_REDIS_URL: {error}") from None
