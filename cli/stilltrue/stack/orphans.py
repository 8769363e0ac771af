"""Finding and ending the processes that a killed parent left behind.

Every program of a stack carries a mark made of its home and name, and its children inherit it.
"""

import hashlib
import os
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

import psutil

MARK_VARIABLE = "STILLTRUE_PROCESS"


def mark(home: Path, program: str) -> str:
    return f"stilltrue-{hashlib.sha256(bytes(home.resolve())).hexdigest()[:16]}-{program}"


def marked_processes(home: Path, programs: Iterable[str]) -> list[psutil.Process]:
    marks = {mark(home, program) for program in programs}
    return [
        process
        for process in psutil.process_iter()
        if process.pid != os.getpid() and _carries(process, marks)
    ]


def kill_marked(home: Path, programs: Collection[str]) -> None:
    deadline = time.monotonic() + 10
    while (found := marked_processes(home, programs)) and time.monotonic() < deadline:
        for process in found:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        wait_until_gone(found, seconds=3)


def wait_until_gone(
    processes: list[psutil.Process], seconds: float, interval: float = 0.02
) -> None:
    deadline = time.monotonic() + seconds
    while any(map(_is_alive, processes)) and time.monotonic() < deadline:
        time.sleep(interval)


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def _carries(process: psutil.Process, marks: set[str]) -> bool:
    try:
        if process.name() != "postgres":
            return process.environ().get(MARK_VARIABLE) in marks
        # Postgres writes its title, which holds the cluster's name, over its environment.
        title = " ".join(process.cmdline())
        return any(name in title for name in marks)
    except (psutil.Error, OSError):
        return False
