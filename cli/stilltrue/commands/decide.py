"""A person's word on a memory."""

import click

from stilltrue.output import echo_json, json_option

_DECISIONS = {
    "restore": "Bring a memory back; that stands until its evidence changes.",
    "promote": "Assert a held memory.",
    "dismiss": "Turn down a held memory.",
    "retract": "Take a memory back; `restore` undoes that.",
}


def _decision(name: str) -> click.Command:
    @click.command(name, help=_DECISIONS[name])
    @click.argument("memory_id", metavar="ID")
    @click.option("--reason", help="Kept in its history.")
    @json_option
    def decide(memory_id: str, reason: str | None, as_json: bool) -> None:
        from stilltrue.connection import connect
        from stilltrue.display.memories import summary
        from stilltrue.display.terminal import dump, say

        memory = getattr(connect(), name)(memory_id, reason=reason)
        if as_json:
            dump(memory)
        else:
            say(summary(memory))

    return decide


@click.command()
@click.argument("memory_id", metavar="ID")
@click.confirmation_option(prompt="Erase this memory and its history for good?")
@json_option
def erase(memory_id: str, as_json: bool) -> None:
    """Delete a memory and its history for good."""
    from stilltrue.connection import connect

    client = connect()
    erased = client.get(memory_id).id
    client.erase(erased)
    if as_json:
        echo_json({"erased": erased})
    else:
        click.echo(f"Erased {erased}.")


COMMANDS = [*map(_decision, _DECISIONS), erase]
