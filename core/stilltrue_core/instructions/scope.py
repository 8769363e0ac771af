"""The folders that a claim may be speaking from."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from stilltrue_core.instructions.layout import is_within, join, upwards
from stilltrue_core.instructions.mentions import scan
from stilltrue_core.instructions.model import Claim
from stilltrue_core.instructions.repository import Repository

_CD = re.compile(r"^cd +([^\s;&|]+)")


@dataclass
class Scope:
    repo: Repository
    claim: Claim

    @cached_property
    def home(self) -> list[str]:
        """The folder of the instruction file and those above it."""
        return list(upwards(self.claim.file.folder))

    @cached_property
    def context(self) -> list[str]:
        """The files and folders that the headings and leads name, nearest first."""
        return self._named_in([*self.claim.headings, *self.claim.leads], [])

    @cached_property
    def hints(self) -> list[str]:
        """The folders that the claim itself, its leads and its headings name, nearest first."""
        own = [self.claim.text] if self.claim.kind not in ("shell", "code") else []
        return self._folders(self._named_in(own, self.context))

    @cached_property
    def bases(self) -> list[str]:
        beside = posixpath.dirname(self.claim.file.path)
        return list(dict.fromkeys([*self._folders(self.context), *self.home, beside, *self.hints]))

    def find(self, path: str, folders: Sequence[str]) -> str | None:
        """Where `path` is, as seen from the first folder that has it."""
        targets = (join(folder, path) for folder in folders)
        return next((at for at in targets if at is not None and self.repo.layout.has(at)), None)

    def nearest(self, *names: str) -> str | None:
        """The first file with one of these names in the instruction file's folder or above."""
        found = (self.find(name, [folder]) for folder in self.home for name in names)
        return next(filter(None, found), None)

    def _named_in(self, texts: Sequence[str], known: Sequence[str]) -> list[str]:
        places = list(known)
        for text in texts:
            bases = [*self._folders(places), *self.home]
            places = [*(at for name in _names(text) if (at := self._place(name, bases))), *places]
        return places

    def _place(self, name: str, bases: Sequence[str]) -> str | None:
        if found := self.find(name, bases):
            return found
        if packages := self.repo.manifests.node_packages.get(name):
            return packages[0]
        deeper = self.repo.layout.ending_in(name.rstrip("/")) if "/" in name else []
        deeper = [path for path in deeper if is_within(path, self.claim.file.folder)]
        return deeper[0] if len(deeper) == 1 else None

    def _folders(self, places: Sequence[str]) -> list[str]:
        is_folder = self.repo.layout.is_folder
        return list(dict.fromkeys(at if is_folder(at) else posixpath.dirname(at) for at in places))


def _names(text: str) -> Iterator[str]:
    for mention in scan(text):
        if moved := _CD.match(mention.text):
            yield moved[1]
        elif mention.style != "bare" or "/" in mention.text or "-" in mention.text:
            yield mention.text.lstrip("/") or "/"
