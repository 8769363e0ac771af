"""Turning every request to quit into one KeyboardInterrupt, so that cleanup always runs."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def interruptible_once() -> Iterator[None]:
    """Later requests are ignored: a second Ctrl-C must not cut the cleanup short."""
    interrupted = False

    def interrupt(*_: object) -> None:
        nonlocal interrupted
        if not interrupted:
            interrupted = True
            raise KeyboardInterrupt

    requests = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # As under nohup.
        requests.append(signal.SIGHUP)
    before = {request: signal.signal(request, interrupt) for request in requests}
    try:
        yield
    finally:
        for request, handler in before.items():
            signal.signal(request, handler)
