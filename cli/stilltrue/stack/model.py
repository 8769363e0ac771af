"""Fetches the local embedding model. `up` runs this as a process, which frees its memory."""

import sys

from stilltrue_core.config import load_config
from stilltrue_core.errors import StilltrueError
from stilltrue_core.search.embedding import make_embedder

if __name__ == "__main__":
    try:
        make_embedder(load_config()).embed(["ready"])
    except StilltrueError as error:
        sys.exit(str(error))
