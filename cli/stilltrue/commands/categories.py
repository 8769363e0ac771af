"""A tenant's categories."""

from typing import TYPE_CHECKING

import click

from stilltrue.output import echo_json, json_option

if TYPE_CHECKING:
    from stilltrue_core.wire.categories import Category

_REFILE = "New memories are filed by this at once; `stilltrue rebuild` refiles the older ones."


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def categories(context: click.Context, as_json: bool) -> None:
    """List, create, describe, rename and delete categories."""
    if context.invoked_subcommand is None:
        context.invoke(list_categories, as_json=as_json)


@categories.command("list")
@json_option
def list_categories(as_json: bool) -> None:
    """List the categories, as the categoriser sees them."""
    from stilltrue.connection import connect
    from stilltrue.display.terminal import dump, say, table

    listed = connect().categories.list()
    if as_json:
        dump(listed)
    else:
        rows = [(c.name, "config" if c.configured else "tenant", c.description) for c in listed]
        say(table(("name", "from", "description"), rows))


@categories.command()
@click.argument("name")
@click.argument("description", default="")
@json_option
def create(name: str, description: str, as_json: bool) -> None:
    """Create a category. Memories are filed by its DESCRIPTION."""
    from stilltrue.connection import connect

    category = connect().categories.create(name, description)
    unchanged = description and category.description != description
    advice = "It exists, and was left as it is; `describe` changes it." if unchanged else _REFILE
    _show(category, as_json, advice)


@categories.command()
@click.argument("name")
@click.argument("description")
@json_option
def describe(name: str, description: str, as_json: bool) -> None:
    """Say what belongs in a category."""
    from stilltrue.connection import connect

    category = connect().categories.change(name, description=description)
    overruled = category.description != description
    advice = "Yours is kept, but the config's description wins." if overruled else _REFILE
    _show(category, as_json, advice)


@categories.command()
@click.argument("name")
@click.argument("new_name")
@json_option
def rename(name: str, new_name: str, as_json: bool) -> None:
    """Rename a category. Its memories stay in it."""
    from stilltrue.connection import connect

    _show(connect().categories.change(name, name=new_name), as_json)


@categories.command()
@click.argument("name")
@json_option
def delete(name: str, as_json: bool) -> None:
    """Delete a category. Its memories stay, and are filed again."""
    from stilltrue.connection import connect
    from stilltrue.display.terminal import say

    connect().categories.delete(name)
    if as_json:
        echo_json({"deleted": name})
    else:
        say(f"Deleted {name}. Its memories are being filed again.")


def _show(category: "Category", as_json: bool, advice: str | None = None) -> None:
    from stilltrue.display.terminal import dump, hint, say

    if as_json:
        dump(category)
        return
    say(": ".join(filter(None, (category.name, category.description))))
    if advice:
        hint(advice)


COMMANDS = [categories]
