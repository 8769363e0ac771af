"""Stilltrue's own export, which may be far larger than memory."""

import os
import re
from array import array
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from stilltrue.client import Client
from stilltrue.interchange.report import OnProgress, Remark, Report, tracked
from stilltrue.tabular import Problem, json_line, read_lines
from stilltrue_core.errors import InvalidInput
from stilltrue_core.wire.snapshot import FORMAT

_HEADER = re.compile(rf'(?<!\\)"format"\s*:\s*"{FORMAT}"')
_END = re.compile(r'\s*\{\s*"type"\s*:\s*"end"\s*\}')


def is_export(path: str) -> bool:
    return any(_HEADER.search(line[:500]) for _, line in islice(read_lines(path), 1))


def import_export(
    client: Client, path: str, shown: str, report: Report, advance: OnProgress
) -> None:
    total, last = 0, ""
    for _, line in read_lines(path):
        total, last = total + 1, line
    if not _END.match(last):
        raise InvalidInput(
            f"{shown} was cut short, so nothing was imported. Export it again; or, to import what "
            'is there, add the line {"type": "end"}.'
        )
    numbers = array("Q")

    def records() -> Iterator[dict[str, Any]]:
        for number, line in tracked(read_lines(path), total, advance):
            parsed = json_line(number, line)
            if isinstance(parsed, Problem) or not isinstance(parsed[1], dict):
                reason = parsed.message if isinstance(parsed, Problem) else "not a JSON object"
                report.problems.append(Remark(shown, number, reason))
            else:
                numbers.append(number)
                yield parsed[1]

    done = client.interchange.import_records(records())
    report.include(done, lambda index: (shown, numbers[index]))


def save_export(client: Client, path: Path) -> int:
    """An earlier file is replaced only by a whole one. Return how many lines it has."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    lines = 0
    try:
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            for chunk in client.interchange.export():
                file.write(chunk)
                lines += chunk.count(b"\n")
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise InvalidInput(f"Cannot write {path}: {error.strerror}.") from None
    finally:
        draft.unlink(missing_ok=True)
    return lines
