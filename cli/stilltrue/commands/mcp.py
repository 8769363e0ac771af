"""Serving agents."""

import os
from pathlib import Path

import click

from stilltrue.options import repo_option


@click.command()
@click.option(
    "--directory",
    type=click.Path(exists=True, file_okay=False),
    default=".",
    help="The project's folder, for hosts that start servers elsewhere.",
)
@repo_option
@click.option("--json", is_flag=True, hidden=True, expose_value=False)
def mcp(directory: str, repo: str | None) -> None:
    """Serve remember, recall, correct and why to an agent, over MCP on standard input.

    \b
    claude mcp add --scope user stilltrue -- stilltrue mcp
    codex mcp add stilltrue -- stilltrue mcp
    """
    from stilltrue.agent.server import build_server

    os.chdir(directory)
    build_server(Path.cwd(), repo).run()


COMMANDS = [mcp]
