"""`tenant`: an operator's commands, which go straight to the database."""

from typing import TYPE_CHECKING

import click

from stilltrue.output import echo_json, json_option, printable

if TYPE_CHECKING:
    from stilltrue_schema.database import Database


@click.group()
def tenant() -> None:
    """Create and list tenants.

    Uses STILLTRUE_DATABASE_URL, or else the database of the local stack.
    """


@tenant.command()
@click.argument("name")
@json_option
def create(name: str, as_json: bool) -> None:
    """Create a tenant and print its first admin key."""
    from stilltrue_schema.tenants import create_tenant

    key = create_tenant(_database(), name)
    if as_json:
        echo_json({"name": name, "key": key})
    else:
        click.echo(f"Created {printable(name)}. Its admin key is shown only now:", err=True)
        click.echo(key)


def _database() -> "Database":
    from stilltrue.stack.settings import database_url
    from stilltrue_schema.database import Database

    return Database(database_url())


COMMANDS = [tenant]
