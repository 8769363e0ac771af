"""Where Stilltrue keeps its files on this machine."""

import os
from pathlib import Path


def home_directory() -> Path:
    return Path(os.environ.get("STILLTRUE_HOME") or "~/.stilltrue").expanduser().absolute()
