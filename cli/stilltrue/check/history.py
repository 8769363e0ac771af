"""What git remembers about paths, names and lines. A question it cannot answer gets none."""

import os
import re
from collections.abc import Iterable
from functools import cache, cached_property
from pathlib import Path

from stilltrue.git import run_git
from stilltrue_core.code.names import defined_names
from stilltrue_core.errors import InvalidInput
from stilltrue_core.instructions.layout import is_within
from stilltrue_core.instructions.model import Removal
from stilltrue_core.instructions.repository import is_prose

MAX_COMMITS = 20_000
_MAX_FILES_READ = 5
_BLAMED_LINE = re.compile(r"^([0-9a-f]{40,64}) \d+ (\d+)", re.MULTILINE)


class GitHistory:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._ask = cache(self._git)

    def limits(self) -> list[str]:
        """What is missing from this clone, in sentences."""
        if self._git("rev-parse", "--is-shallow-repository").strip() == "true":
            return ["This clone is shallow, so what older commits moved or removed is unknown."]
        if self._git("config", "--get-regexp", r"^remote\..*\.promisor$"):
            return ["This clone is partial, so some moves and old definitions are unknown."]
        return []

    def removed_paths(self) -> Iterable[str]:
        return self._removals

    def removal(self, path: str) -> Removal | None:
        gone = [file for file in self._removals if is_within(file, path)]
        if not gone:
            return None
        commit = self._removals[gone[0]]
        cited = self.cite(commit) if commit else "changes that are not committed yet"
        together = [file for file in gone if self._removals[file] == commit]
        return Removal(cited, self._destination(path, together))

    def defined_then(self, file: str, line: int, name: str) -> str | None:
        commit = self.written_in(file, line)
        if commit is None:
            return None
        changed = self._git("diff", "--name-only", "--no-renames", "-z", commit, "--").split("\0")
        holders = (
            self._git("grep", "-lwFIz", "-e", name, commit, "--").split("\0") if changed else []
        )
        paths = [path.partition(":")[2] for path in holders if path and not is_prose(path)]
        for path in paths[:_MAX_FILES_READ]:
            text = self.text_at(commit, path) or ""
            if name in defined_names(text) or (name.isupper() and name in text):
                return f"{path} had it when this line was written, in {self.cite(commit)}."
        return None

    def written_in(self, file: str, line: int) -> str | None:
        """The commit that last touched the line. For a line not yet committed, None."""
        blame = self._ask(
            "blame", "--porcelain", "-w", "--no-textconv", "--ignore-revs-file=", "--", file
        )
        commits = {int(at): commit for commit, at in _BLAMED_LINE.findall(blame)}
        return commit if (commit := commits.get(line, "")).strip("0") else None

    def text_at(self, commit: str, path: str) -> str | None:
        return self._ask("cat-file", "blob", f"{commit}:{path}") or None

    def cite(self, commit: str) -> str:
        return self._ask("log", "-1", '--format=%h (%cs, "%s")', commit, "--").strip()

    @cached_property
    def _removals(self) -> dict[str, str]:
        """Each path's last removal, newest first. The empty commit is the working tree."""
        options = ("--diff-filter=D", "--name-only", "--no-renames", "-z")
        removals = dict.fromkeys(
            filter(None, self._git("diff", *options, "HEAD", "--").split("\0")), ""
        )
        commits = self._git("rev-list", f"--max-count={MAX_COMMITS}", "--no-merges", "HEAD", "--")
        log = self._git("diff-tree", "--stdin", "-r", *options, "--format=%x01%H", input=commits)
        for entry in log.split("\x01")[1:]:
            commit, *paths = entry.replace("\0\n", "\0").split("\0")
            for path in filter(None, paths):
                removals.setdefault(path, commit)
        return removals

    def _destination(self, path: str, files: list[str]) -> str | None:
        """Where a file went, or a folder if most of its files went there together."""
        places = [
            moved[: len(moved) - len(file) + len(path)]
            for file in files
            if (moved := self._follow(file)) and moved.endswith(file[len(path) :])
        ]
        best = max(sorted(set(places)), key=places.count, default=None)
        return best if best and places.count(best) > len(files) / 2 else None

    def _follow(self, path: str) -> str | None:
        seen = {path}
        while path in self._removals and (len(seen) == 1 or not (self._root / path).exists()):
            moved = self._renames(self._removals[path]).get(path)
            if moved is None or moved in seen:
                return None
            seen.add(path := moved)
        return path

    def _renames(self, commit: str) -> dict[str, str]:
        options = ("-M", "-l1000", "--diff-filter=R", "--name-status", "-z")
        between = (f"{commit}^", commit) if commit else ("HEAD",)
        fields = self._ask("diff", *options, *between, "--").split("\0")
        return dict(zip(fields[1::3], fields[2::3], strict=False))

    def _git(self, *args: str, input: str = "") -> str:
        try:
            return os.fsdecode(run_git(self._root, *args, input=input.encode(), offline=True))
        except InvalidInput:
            return ""
