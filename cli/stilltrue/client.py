"""The typed Python client."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, Self
from urllib.parse import quote
from uuid import UUID, uuid4

from stilltrue.client_categories import Categories
from stilltrue.client_failures import Failures
from stilltrue.client_interchange import Interchange
from stilltrue.connection import find_server
from stilltrue.transport import Transport, without_none
from stilltrue_core.errors import InvalidInput, Unavailable
from stilltrue_core.vocabulary import JobState, Kind, Role, Status, Strategy, Verdict
from stilltrue_core.wire.jobs import Job, QueueStatus, Usage
from stilltrue_core.wire.memories import Event, Hit, Memory, MemoryDetail, NewAnchor, Story, Written
from stilltrue_core.wire.repos import Repo, Synced
from stilltrue_core.wire.review import LabelledPair
from stilltrue_core.wire.tenancy import Key, MintedKey, Settings

Id = UUID | str
Anchors = Sequence[NewAnchor | Mapping[str, Any]]


class Client:
    """With no arguments it uses STILLTRUE_URL and STILLTRUE_KEY, or else the local stack.

    Every method raises a `StilltrueError` whose message names the cause. Threads may share one.
    """

    def __init__(
        self, url: str | None = None, key: str | None = None, *, timeout: float = 300
    ) -> None:
        if url is None:
            url, found_key = find_server()
            key = key or found_key
        if key is None:
            raise InvalidInput("A client that is given a URL needs a key too.")
        self._transport = Transport(url, key, timeout)
        self._send = self._transport.send
        self.categories = Categories(self._transport)
        self.interchange = Interchange(self._transport)
        self.failures = Failures(self._transport)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._transport.close()

    def remember(
        self,
        text: str,
        *,
        repo: str | None = None,
        subject: str | None = None,
        kind: Kind | None = None,
        channel: str | None = None,
        belief_key: str | None = None,
        observed_at: datetime | None = None,
        categories: Sequence[str] | None = None,
        anchors: Anchors | None = None,
        idempotency_key: str | None = None,
    ) -> Written:
        """With no `anchors`, it gets those that its text names; with `[]`, it gets none."""
        body = {
            "text": text,
            "repo": repo,
            "subject": subject,
            "kind": kind,
            "channel": channel,
            "belief_key": belief_key,
            "observed_at": observed_at,
            "categories": categories,
            "anchors": anchors,
        }
        headers = {"Idempotency-Key": idempotency_key or uuid4().hex}
        reply = self._send(
            "POST", "/memories", without_none(body), headers=headers, repeatable=True
        )
        return Written.model_validate(reply)

    def correct(
        self, id: Id, text: str, *, anchors: Anchors | None = None, channel: str | None = None
    ) -> Written:
        body = without_none({"text": text, "anchors": anchors, "channel": channel})
        return Written.model_validate(self._send("POST", f"{_memory(id)}/correct", body))

    def recall(
        self,
        query: str,
        *,
        repo: str | None = None,
        subject: str | None = None,
        everywhere: bool = False,
        limit: int | None = None,
        category: str | None = None,
        as_of: datetime | None = None,
        strategy: Strategy | None = None,
        conversation: str | None = None,
        turn: int | None = None,
    ) -> list[Hit]:
        """Search the named repo and subject, and the memories that have none."""
        body = {
            "query": query,
            "repo": repo,
            "subject": subject,
            "everywhere": everywhere,
            "limit": limit,
            "category": category,
            "as_of": as_of,
            "strategy": strategy,
            "conversation": conversation,
            "turn": turn,
        }
        reply = self._send("POST", "/recall", without_none(body))
        return [Hit.model_validate(item) for item in reply["items"]]

    def get(self, id: Id) -> MemoryDetail:
        return MemoryDetail.model_validate(self._send("GET", _memory(id)))

    def memories(
        self,
        *,
        repo: str | None = None,
        subject: str | None = None,
        status: Status | None = None,
        verdict: Verdict | None = None,
        kind: Kind | None = None,
        category: str | None = None,
        belief_key: str | None = None,
        review: bool = False,
    ) -> Iterator[Memory]:
        """Newest first. With `review`, only those that wait for a person."""
        query = {
            "repo": repo,
            "subject": subject,
            "status": status,
            "verdict": verdict,
            "kind": kind,
            "category": category,
            "belief_key": belief_key,
            "review": review,
        }
        return map(Memory.model_validate, self._transport.pages("/memories", query))

    def history(self, id: Id) -> list[Event]:
        return list(map(Event.model_validate, self._transport.pages(f"{_memory(id)}/history")))

    def why(self, id: Id) -> Story:
        return Story.model_validate(self._send("GET", f"{_memory(id)}/why"))

    def restore(self, id: Id, *, reason: str | None = None) -> MemoryDetail:
        return self._decide(id, "restore", reason)

    def promote(self, id: Id, *, reason: str | None = None) -> MemoryDetail:
        return self._decide(id, "promote", reason)

    def dismiss(self, id: Id, *, reason: str | None = None) -> MemoryDetail:
        return self._decide(id, "dismiss", reason)

    def retract(self, id: Id, *, reason: str | None = None) -> MemoryDetail:
        return self._decide(id, "retract", reason)

    def undo(self, id: Id) -> MemoryDetail:
        """Take back the latest decision on it, a correction too."""
        return MemoryDetail.model_validate(self._send("POST", f"{_memory(id)}/undo"))

    def labels(self) -> Iterator[LabelledPair]:
        """Reviewers' decisions, as pairs for `stilltrue calibrate`."""
        return map(LabelledPair.model_validate, self._transport.pages("/labels", {"limit": 20}))

    def erase(self, id: Id) -> None:
        """Delete it and its history for good."""
        self._send("DELETE", _memory(id))

    def sync(
        self,
        repo: str,
        revision: str,
        files: Mapping[str, str | None] | None = None,
        *,
        parent: str | None = None,
        full: bool = False,
        hashes: Mapping[str, str] | None = None,
        skipped: Iterable[str] = (),
    ) -> Synced:
        """`files` are the changed ones, None if deleted; `hashes` name texts that were uploaded."""
        body = {
            "repo": repo,
            "revision": revision,
            "parent": parent,
            "full": full,
            "files": dict(files or {}),
            "hashes": dict(hashes or {}),
            "skipped": list(skipped),
        }
        return Synced.model_validate(self._send("POST", "/sync", body, repeatable=True))

    def missing(self, hashes: Iterable[str]) -> list[str]:
        """Of these SHA-256 hashes of texts, those that the server does not hold."""
        reply = self._send("POST", "/blobs/missing", {"hashes": list(hashes)}, repeatable=True)
        return list(reply["missing"])

    def upload(self, texts: Iterable[str]) -> None:
        self._send("POST", "/blobs", {"texts": list(texts)}, repeatable=True)

    def repos(self, name: str | None = None) -> list[Repo]:
        return list(map(Repo.model_validate, self._transport.pages("/repos", {"name": name})))

    def verify(self, *, repo: str | None = None, dry_run: bool = False) -> UUID:
        return self._start("verify", repo=repo, dry_run=dry_run)

    def contradict(self, *, repo: str | None = None, dry_run: bool = False) -> UUID:
        return self._start("contradict", repo=repo, dry_run=dry_run)

    def rebuild(self, *, repo: str | None = None, dry_run: bool = False) -> UUID:
        return self._start("rebuild", repo=repo, dry_run=dry_run)

    def gc(self, *, repo: str | None = None, dry_run: bool = False, confirm: bool = False) -> UUID:
        return self._start("gc", repo=repo, dry_run=dry_run, confirm=confirm)

    def job(self, id: Id) -> Job:
        return Job.model_validate(self._send("GET", f"/jobs/{_segment(id)}"))

    def jobs(self, *, state: JobState | None = None) -> Iterator[Job]:
        return map(Job.model_validate, self._transport.pages("/jobs", {"state": state}))

    def wait(
        self,
        id: Id,
        *,
        timeout: float | None = None,
        on_progress: Callable[[Job], None] | None = None,
    ) -> Job:
        """Return the job once it is done or has failed. A timeout does not stop it."""
        deadline = None if timeout is None else time.monotonic() + timeout
        pause = 0.02
        while (job := self.job(id)).state not in ("done", "failed"):
            if on_progress:
                on_progress(job)
            if deadline is not None and time.monotonic() > deadline:
                cause = f" {job.error}" if job.error else ""
                raise Unavailable(f"Job {id} is still {job.state} after {timeout:g} s.{cause}")
            time.sleep(pause)
            pause = min(pause * 1.3, 0.5)
        return job

    def replay(self, id: Id | None = None) -> int:
        """Run a failed job again, or all of them. Return how many batches that queued."""
        path = f"/jobs/{_segment(id)}/replay" if id else "/jobs/replay"
        return int(self._send("POST", path)["replayed"])

    def status(self) -> QueueStatus:
        return QueueStatus.model_validate(self._send("GET", "/status"))

    def usage(self, *, days: int = 30) -> list[Usage]:
        return list(map(Usage.model_validate, self._transport.pages("/usage", {"days": days})))

    def settings(self) -> Settings:
        return Settings.model_validate(self._send("GET", "/settings"))

    def change_settings(self, /, **changes: object) -> Settings:
        return Settings.model_validate(self._send("PATCH", "/settings", changes, repeatable=True))

    def apply_calibration(self, *, scorer: str, contradiction_threshold: float) -> Settings:
        body = {"scorer": scorer, "contradiction_threshold": contradiction_threshold}
        return Settings.model_validate(self._send("PUT", "/calibration", body, repeatable=True))

    def create_key(self, name: str, *, role: Role = "writer", channel: str = "agent") -> MintedKey:
        body = {"name": name, "role": role, "channel": channel}
        return MintedKey.model_validate(self._send("POST", "/keys", body))

    def keys(self) -> list[Key]:
        return list(map(Key.model_validate, self._transport.pages("/keys")))

    def revoke_key(self, id: Id, *, withdraw: bool = False) -> Key:
        """With `withdraw`, everything that the key said is undone too."""
        path = f"/keys/{_segment(id)}"
        return Key.model_validate(self._send("DELETE", path, query={"withdraw": withdraw}))

    def _decide(self, id: Id, action: str, reason: str | None) -> MemoryDetail:
        reply = self._send("POST", f"{_memory(id)}/{action}", {"reason": reason})
        return MemoryDetail.model_validate(reply)

    def _start(self, task: str, **body: object) -> UUID:
        return UUID(self._send("POST", f"/{task}", body, repeatable=True)["id"])


def _memory(id: Id) -> str:
    return f"/memories/{_segment(id)}"


def _segment(id: Id) -> str:
    """An id stays one part of the path, whatever it holds."""
    return quote(str(id) or "-", safe="", errors="replace").replace(".", "%2E")
