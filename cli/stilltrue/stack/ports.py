"""Choosing ports, so that homes which start at the same moment never choose the same."""

import random
import socket
from typing import Self

from stilltrue.stack.state import LOOPBACK
from stilltrue_core.errors import InvalidInput, Unavailable

# Below the range of outgoing connections, one of which could take the port during a restart.
SPARE_PORTS = range(20000, 32000)


class PortClaims:
    """Claims a TCP port by binding the UDP port of the same number, as other stacks do too.

    The supervisor inherits the claims, so they hold while a server is not yet, or not now, running.
    """

    def __init__(self) -> None:
        self._held: list[socket.socket] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        for claim in self._held:
            claim.close()

    @property
    def descriptors(self) -> list[int]:
        return [claim.fileno() for claim in self._held]

    def exactly(self, port: int) -> int:
        try:
            return self._claim(port)
        except OSError as error:
            raise InvalidInput(
                f"Cannot use port {port}: {error.strerror}. Choose another with --port."
            ) from None

    def any(self, preferred: int | None = None) -> int:
        for port in filter(None, [preferred, *random.SystemRandom().sample(SPARE_PORTS, 200)]):
            try:
                return self._claim(port)
            except OSError:
                continue
        raise Unavailable(f"Found no free port on {LOOPBACK}.")

    def _claim(self, port: int) -> int:
        socket.create_server((LOOPBACK, port)).close()
        claim = socket.socket(type=socket.SOCK_DGRAM)
        try:
            claim.bind((LOOPBACK, port))
        except OSError:
            claim.close()
            raise
        self._held.append(claim)
        return port
