"""Where a sync's files come from: a commit, or a plain folder."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from pathspec import GitIgnoreSpec

from stilltrue.git import run_git
from stilltrue.workspace.contents import as_text, is_sendable
from stilltrue_core import limits
from stilltrue_core.errors import InvalidInput

BYTES_AT_ONCE = 16 * limits.MIB


class Source(Protocol):
    def paths(self) -> Sequence[str]:
        """The regular files that are not ignored."""

    def read(self, paths: Sequence[str]) -> Iterator[tuple[str, str | None]]:
        """Each path with its text, or with None if it must be skipped."""


@dataclass(frozen=True)
class _Entry:
    object_id: str
    size: int


class Commit:
    """Committed files only: what lies uncommitted beside them is not the tracked line."""

    def __init__(self, root: Path, revision: str) -> None:
        self._root = root
        self._entries = self._list(revision)

    def paths(self) -> Sequence[str]:
        return list(self._entries)

    def differences(self, earlier: "Commit") -> tuple[list[str], list[str]]:
        """The paths that were added or changed, and those that were deleted."""
        ours, theirs = self._entries, earlier._entries
        return [p for p in ours if ours[p] != theirs.get(p)], [p for p in theirs if p not in ours]

    def read(self, paths: Sequence[str]) -> Iterator[tuple[str, str | None]]:
        group: list[str] = []
        size = 0
        for path in paths:
            if self._entries[path].size > limits.FILE_BYTES:
                yield path, None
                continue
            group.append(path)
            if (size := size + self._entries[path].size) > BYTES_AT_ONCE:
                yield from self._read_group(group)
                group, size = [], 0
        yield from self._read_group(group)

    def _read_group(self, paths: Sequence[str]) -> Iterator[tuple[str, str | None]]:
        wanted = "".join(f"{self._entries[path].object_id}\n" for path in paths)
        output = run_git(self._root, "cat-file", "--batch", input=wanted.encode())
        position = 0
        for path in paths:
            start = output.index(b"\n", position) + 1
            if output[position:start].endswith(b" missing\n"):
                position = start
                yield path, None
            else:
                position = start + self._entries[path].size + 1
                yield path, as_text(output[start : position - 1])

    def _list(self, revision: str) -> dict[str, _Entry]:
        entries = {}
        for line in run_git(self._root, "ls-tree", "-r", "-l", "-z", "--full-tree", revision).split(
            b"\0"
        )[:-1]:
            about, _, name = line.partition(b"\t")
            mode, _, object_id, size = about.decode().split()
            if mode.startswith("100") and is_sendable(path := os.fsdecode(name)):
                entries[path] = _Entry(object_id, int(size) if size.isdigit() else 0)
        # A file can be committed although the repository's own rules say to ignore it.
        ignored = run_git(self._root, "ls-files", "-z", "-ci", "--exclude-per-directory=.gitignore")
        for name in ignored.split(b"\0"):
            entries.pop(os.fsdecode(name), None)
        return entries


class Folder:
    """A folder outside git. Its `.gitignore` files still count."""

    def __init__(self, root: Path) -> None:
        if not root.is_dir():
            raise InvalidInput(f"{root} is not a folder.")
        self._root = root

    def paths(self) -> Sequence[str]:
        found = (path.relative_to(self._root).as_posix() for path in _walk(self._root, []))
        return sorted(filter(is_sendable, found))

    def read(self, paths: Sequence[str]) -> Iterator[tuple[str, str | None]]:
        return ((path, read_file(self._root / path)) for path in paths)


def read_file(path: Path) -> str | None:
    try:
        with path.open("rb") as file:
            return as_text(file.read(limits.FILE_BYTES + 1))
    except OSError:
        return None


def _walk(folder: Path, rules: list[tuple[Path, GitIgnoreSpec]]) -> Iterator[Path]:
    if own := read_file(folder / ".gitignore"):
        with suppress(ValueError):
            rules = [*rules, (folder, GitIgnoreSpec.from_lines(own.splitlines()))]
    try:
        children = sorted(folder.iterdir())
    except OSError as error:
        raise InvalidInput(f"Cannot list {folder}: {error.strerror}.") from None
    for child in children:
        if child.name == ".git" or child.is_symlink() or _is_ignored(child, rules):
            continue
        if child.is_dir():
            yield from _walk(child, rules)
        elif child.is_file():
            yield child


def _is_ignored(path: Path, rules: list[tuple[Path, GitIgnoreSpec]]) -> bool:
    suffix = "/" if path.is_dir() else ""
    answers = (
        spec.check_file(path.relative_to(base).as_posix() + suffix).include
        for base, spec in reversed(rules)
    )
    return next((answer for answer in answers if answer is not None), False)
