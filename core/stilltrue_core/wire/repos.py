"""Syncing a repository."""

from datetime import datetime
from typing import Self
from uuid import UUID

from pydantic import Field, model_validator

from stilltrue_core import limits
from stilltrue_core.wire.base import ContentHash, FileText, Name, Reply, RepoPath, Request


class Sync(Request):
    repo: Name
    revision: Name
    parent: Name | None = None
    """The revision that this one follows. Unless it is the head, the sync is refused."""
    full: bool = False
    """These are all the files: any other is deleted."""
    files: dict[RepoPath, FileText | None] = Field(default_factory=dict)
    """Changed files by their text, and deleted ones as null."""
    hashes: dict[RepoPath, ContentHash] = Field(default_factory=dict)
    """Changed files by the SHA-256 of a text that was uploaded before."""
    skipped: list[RepoPath] = Field(default_factory=list)
    """Files that exist but are not sent. What they hold is unknown, not gone."""

    @model_validator(mode="after")
    def _check_paths(self) -> Self:
        paths = [*self.files, *self.hashes, *set(self.skipped)]
        if len(paths) > limits.FILES_IN_SYNC:
            raise ValueError(f"is over the limit of {limits.FILES_IN_SYNC:,} files")
        if len(paths) != len(set(paths)):
            raise ValueError("a path may be in only one of files, hashes and skipped")
        return self


class Synced(Reply):
    revision: str
    stale: int
    """Memories that watch a file which this sync changed."""
    job: UUID
    changed: int = 0


class Hashes(Request):
    hashes: list[ContentHash] = Field(max_length=limits.FILES_IN_SYNC)


class Missing(Reply):
    missing: list[str]


class Upload(Request):
    texts: list[FileText] = Field(max_length=limits.FILES_IN_SYNC)


class Repo(Reply):
    name: str
    revision: str
    synced_at: datetime
