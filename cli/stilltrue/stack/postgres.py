"""The private Postgres. It listens on no port, only on a socket in a folder closed to others.

Postgres refuses to run as root, and the account that it gets instead may not enter the folders
above the home. So it starts inside its data folder, and knows that folder as /proc/self/cwd.
"""

import os
import pwd
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from stilltrue.stack.programs import POSTGRES_MAJOR, program_path
from stilltrue_core.errors import Unavailable

SUPERUSER = "stilltrue"
PORT = 5432  # Only part of the socket's name.
ACCOUNTS_UNDER_ROOT = ("stilltrue", "postgres", "nobody")
ENVIRONMENT = {"PATH": os.defpath, "LC_ALL": "C"}
SETTINGS = {
    "listen_addresses": "",
    "port": PORT,
    "max_connections": 200,
    "shared_buffers": "256MB",
    "work_mem": "16MB",
    "maintenance_work_mem": "256MB",
    "max_wal_size": "2GB",
    "random_page_cost": 1.1,
    "jit": "off",
    "autovacuum_naptime": "15s",
    # These two spare four idle processes that a database of this size has no use for.
    "io_method": "sync",
    "max_logical_replication_workers": 0,
    "timezone": "UTC",
    # A failed statement and an error's detail would copy tenants' text into the log.
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
    "log_checkpoints": "off",
}


def database_url(sockets: Path) -> str:
    return f"postgresql://{SUPERUSER}@/postgres?host={sockets / 'postgres'}&port={PORT}"


def prepare(home: Path, sockets: Path) -> None:
    data = home / "postgres"
    if not data.exists():
        _create_cluster(data)
    found = (data / "PG_VERSION").read_text().strip()
    if found != str(POSTGRES_MAJOR):
        raise Unavailable(f"{data} was written by Postgres {found}, not {POSTGRES_MAJOR}.")
    _make_closed_folder(sockets / "postgres", _account(data))


def become_server(home: Path, sockets: Path, name: str) -> NoReturn:
    data = home / "postgres"
    account = _account(data)
    settings = SETTINGS | {"unix_socket_directories": sockets / "postgres", "cluster_name": name}
    command = [str(program_path("postgres")), "-D", _as_seen_by(account, data)]
    command += [f"--{setting}={value}" for setting, value in settings.items()]
    os.chdir(data)
    if account:
        os.setgroups([])
        os.setgid(account.pw_gid)
        os.setuid(account.pw_uid)
    os.execve(command[0], command, ENVIRONMENT)


def _create_cluster(data: Path) -> None:
    draft = data.with_suffix(".new")
    shutil.rmtree(draft, ignore_errors=True)
    account = _account(data)
    _make_closed_folder(draft, account)
    done = subprocess.run(
        [
            program_path("initdb"),
            f"--pgdata={_as_seen_by(account, draft)}",
            f"--username={SUPERUSER}",
            "--auth-local=trust",
            "--auth-host=reject",
            "--encoding=UTF8",
            "--locale-provider=builtin",
            "--builtin-locale=C.UTF-8",
        ],
        cwd=draft,
        env=ENVIRONMENT,
        user=account.pw_uid if account else None,
        group=account.pw_gid if account else None,
        extra_groups=[] if account else None,
        capture_output=True,
        text=True,
    )
    if done.returncode != 0:
        raise Unavailable(f"Cannot create a database in {data}: {done.stderr.strip()}")
    draft.rename(data)


def _account(data: Path) -> pwd.struct_passwd | None:
    """The account that Postgres runs as, where that is not our own."""
    if os.geteuid() != 0:
        return None
    if sys.platform == "linux":
        if data.exists():
            return _owner(data)
        for name in ACCOUNTS_UNDER_ROOT:
            with suppress(KeyError):
                return pwd.getpwnam(name)
    raise Unavailable(
        "Postgres does not run as root. Run as another user, or set STILLTRUE_DATABASE_URL."
    )


def _owner(data: Path) -> pwd.struct_passwd:
    with suppress(KeyError):
        if uid := data.stat().st_uid:
            return pwd.getpwuid(uid)
    raise Unavailable(
        f"{data} must belong to an account other than root. Hand it to one with `chown -R`."
    )


def _as_seen_by(account: pwd.struct_passwd | None, data: Path) -> str:
    return "/proc/self/cwd" if account else str(data)


def _make_closed_folder(path: Path, account: pwd.struct_passwd | None) -> None:
    path.mkdir(mode=0o700, exist_ok=True)
    if account:
        os.chown(path, account.pw_uid, account.pw_gid)
