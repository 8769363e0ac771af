"""Fetches the local embedding model. `up` runs this as a process, which frees its memory."""

import os
import sys
import time

from stilltrue_core.config import load_config
from stilltrue_core.errors import Unavailable
from stilltrue_core.search.local_model import LocalModel

PATIENCE_SECONDS = 300


def fetch(name: str) -> None:
    model = LocalModel(name)
    deadline = time.monotonic() + PATIENCE_SECONDS
    announced = False
    while True:
        try:
            model.encode(["ready"])
            return
        except Unavailable as error:
            # The model downloads in the background, and fails its callers meanwhile.
            if "still downloading" not in str(error) or time.monotonic() > deadline:
                raise
        if not announced:
            print(f"Downloading the embedding model {name}, once.", file=sys.stderr)
            announced = True
        time.sleep(0.2)


if __name__ == "__main__":
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "0" if sys.stderr.isatty() else "1")
    try:
        fetch(load_config().embedder_model)
    except Unavailable as error:
        sys.exit(str(error))
