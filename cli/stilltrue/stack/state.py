"""What a home records about its stack. Every client command imports this, so it stays light."""

import json
import os
import socket
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

SERVICES = ("postgres", "redis")
ROLES = ("api", "worker", "beat", "flower")
LOOPBACK = "127.0.0.1"
FLOWER_USER = "operator"


@dataclass(frozen=True)
class StackState:
    """One run of a stack, from `up` to `down`. It holds passwords."""

    port: int
    flower_port: int
    flower_password: str
    database_url: str
    redis_url: str
    services: list[str]
    """Those of SERVICES that this stack runs itself."""
    sockets: str
    """A folder with a short name, as a socket's whole path must fit in about 100 bytes."""

    @property
    def url(self) -> str:
        return f"http://{LOOPBACK}:{self.port}"

    @property
    def flower_url(self) -> str:
        return f"http://{LOOPBACK}:{self.flower_port}"

    @property
    def flower_login(self) -> str:
        return f"{FLOWER_USER}:{self.flower_password}"

    @property
    def programs(self) -> list[str]:
        return [*self.services, *ROLES]

    @property
    def supervisor_socket(self) -> Path:
        return Path(self.sockets, "supervisor")

    def is_supervised(self) -> bool:
        with socket.socket(socket.AF_UNIX) as probe:
            probe.settimeout(1)
            if probe.connect_ex(str(self.supervisor_socket)) != 0:
                return False
        # After a reboot, anyone may have made a folder of the same name.
        return Path(self.sockets).stat().st_uid == os.geteuid()

    def save(self, home: Path) -> None:
        record = {"home": str(home.resolve()), **asdict(self)}
        write_private(state_path(home), json.dumps(record, indent=2))

    @classmethod
    def load(cls, home: Path) -> Self | None:
        try:
            record = json.loads(state_path(home).read_text())
            # A copy of a home must not take the original's stack for its own.
            return cls(**record) if record.pop("home") == str(home.resolve()) else None
        except (OSError, ValueError, TypeError, KeyError):
            return None


def running_stack(home: Path) -> StackState | None:
    state = StackState.load(home)
    return state if state and state.is_supervised() else None


def state_path(home: Path) -> Path:
    return home / "stack.json"


def key_path(home: Path) -> Path:
    return home / "local.key"


def log_path(home: Path, program: str) -> Path:
    return home / "logs" / f"{program}.log"


def local_key(home: Path) -> str | None:
    try:
        return key_path(home).read_text().strip() or None
    except FileNotFoundError:
        return None


def write_private(path: Path, text: str) -> None:
    """Replace the file in one step with one that only its owner can read."""
    draft = path.with_name(f".{path.name}.new")
    with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
