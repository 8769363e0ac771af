"""The repo that a write made in some folder belongs to."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stilltrue.client import Client
from stilltrue.workspace.checkout import Checkout, parse_anchor
from stilltrue.workspace.push import OnProgress, push_commit
from stilltrue_core.errors import Forbidden, InvalidInput


@dataclass(frozen=True)
class Context:
    repo: str | None
    checkout: Checkout | None

    @classmethod
    def of(cls, folder: Path, named: str | None) -> "Context":
        checkout = Checkout.around(folder)
        return cls(named or (checkout.name() if checkout else None), checkout)

    def anchors(self, written: Sequence[str]) -> list[dict[str, Any]] | None:
        """Outside a checkout, the paths are those of the server's copy."""
        if written and self.repo is None:
            raise InvalidInput(
                "An anchor needs a repo: run this in a git repository, or give --repo."
            )
        read = self.checkout.anchor if self.checkout else parse_anchor
        return [read(each) for each in written] or None

    def sync_if_new(self, client: Client, on_progress: OnProgress | None = None) -> None:
        """Until a repo is first synced, nothing that is written about it can be checked."""
        checkout = self.checkout
        if checkout and self.repo and not client.repos(self.repo) and checkout.commit("HEAD"):
            with suppress(Forbidden):
                push_commit(client, checkout, self.repo, on_progress=on_progress)
