"""How an operator's command finds the database and the broker."""

import os

from stilltrue.stack.state import running_stack
from stilltrue_core.config import load_config
from stilltrue_core.errors import InvalidInput
from stilltrue_core.home import home_directory


def database_url() -> str:
    return _find("database_url")


def export_urls(*settings: str) -> None:
    """Put these settings into the environment, from which a role reads its configuration."""
    os.environ.update({_variable(setting): _find(setting) for setting in settings})


def _find(setting: str) -> str:
    if configured := getattr(load_config(), setting):
        return str(configured.get_secret_value())
    if state := running_stack(home_directory()):
        return str(getattr(state, setting))
    raise InvalidInput(
        f"{_variable(setting)} is not set, and no local stack runs in {home_directory()}. "
        "Set it, or run `stilltrue up --detach`."
    )


def _variable(setting: str) -> str:
    return f"STILLTRUE_{setting.upper()}"
