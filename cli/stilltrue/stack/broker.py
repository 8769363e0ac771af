"""The private Redis, on loopback behind a password that is new at every `up`.

A socket would do as well, but Celery and redis-py have no URL for one that both can read.
"""

import os
import secrets
from pathlib import Path
from typing import NoReturn
from urllib.parse import urlsplit

from stilltrue.stack.programs import program_path
from stilltrue.stack.state import LOOPBACK, write_private

CONFIGURATION = """\
bind {address.hostname}
port {address.port}
requirepass {address.password}
appendonly yes
save ""
maxmemory-policy noeviction
locale-collate C
# A new title would overwrite the environment, by which orphans are found.
set-proc-title no
"""


def new_url(port: int) -> str:
    return f"redis://:{secrets.token_hex(24)}@{LOOPBACK}:{port}/0"


def become_server(home: Path, url: str) -> NoReturn:
    data = home / "redis"
    data.mkdir(mode=0o700, exist_ok=True)
    write_private(data / "redis.conf", CONFIGURATION.format(address=urlsplit(url)))
    os.chdir(data)
    server = str(program_path("redis-server"))
    os.execv(server, [server, "redis.conf"])
