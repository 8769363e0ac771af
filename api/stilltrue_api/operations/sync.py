"""Moving a repo's tracked line to a new revision."""

from collections.abc import Iterable

from sqlalchemy import select

from stilltrue_api.access import Caller
from stilltrue_core.clock import now
from stilltrue_core.digest import content_hash
from stilltrue_core.errors import Conflict
from stilltrue_core.wire import repos as wire
from stilltrue_schema.blobs import index_texts, insert_blobs, missing_blobs
from stilltrue_schema.database import Transaction
from stilltrue_schema.ledger.queue import enqueue_batches
from stilltrue_schema.staleness import make_watchers_stale
from stilltrue_schema.tables import Job, Repo
from stilltrue_schema.trees import change_files, read_repo


def sync(caller: Caller, push: wire.Sync) -> wire.Synced:
    caller.require("writer")
    texts = {path: text for path, text in push.files.items() if text is not None}
    sent = {path: content_hash(text) for path, text in texts.items()}
    with caller.transaction() as tx:
        if repeated := _check_order(tx, read_repo(tx, push.repo), push):
            return repeated
    _store(caller, {sent[path]: text for path, text in texts.items()})
    with caller.transaction() as tx:
        tx.lock_repo(push.repo)
        repo = read_repo(tx, push.repo)
        if repeated := _check_order(tx, repo, push):
            return repeated
        if missing := missing_blobs(tx, set(push.hashes.values())):
            raise Conflict(
                f"{len(missing)} of the hashes were never uploaded.", missing=missing[:100]
            )
        hashes: dict[str, str | None] = {**sent, **push.hashes, **dict.fromkeys(push.skipped)}
        changed = change_files(
            tx, push.repo, hashes, push.files.keys() - texts.keys(), full=push.full
        )
        checking = caller.settings.auto_verify
        watchers, stale = make_watchers_stale(
            tx, push.repo, changed, revision=push.revision, actor=caller.key.name, checking=checking
        )
        repo = repo or Repo(name=push.repo, syncs=0)
        repo.job_id = enqueue_batches(tx, "verify", {push.repo: watchers if checking else []})
        repo.revision, repo.syncs, repo.synced_at = push.revision, repo.syncs + 1, now()
        tx.add(repo)
        return wire.Synced(
            revision=push.revision, stale=stale, job=repo.job_id, changed=len(changed)
        )


def _check_order(tx: Transaction, repo: Repo | None, push: wire.Sync) -> wire.Synced | None:
    """Refuse a sync that is out of order, and answer one that is the head again."""
    if repo and repo.revision == push.revision:
        unpurged = tx.scalar(select(Job.root_id).where(Job.root_id == repo.job_id).limit(1))
        return wire.Synced(
            revision=repo.revision, stale=0, job=unpurged or enqueue_batches(tx, "verify", {})
        )
    head = repo.revision if repo else None
    if push.parent not in (None, head):
        where = f"its head is {head}" if head else "it has not been synced"
        raise Conflict(
            f"The parent {push.parent} is not the head of {push.repo}: {where}.", head=head
        )
    return None


def find_missing(caller: Caller, hashes: Iterable[str]) -> list[str]:
    caller.require("writer")
    with caller.transaction() as tx:
        return missing_blobs(tx, set(hashes))


def upload(caller: Caller, texts: Iterable[str]) -> None:
    caller.require("writer")
    _store(caller, {content_hash(text): text for text in texts})


def _store(caller: Caller, texts: dict[str, str]) -> None:
    if texts and (blobs := index_texts(texts, find_missing(caller, texts))):
        with caller.transaction() as tx:
            insert_blobs(tx, blobs)


def list_repos(caller: Caller, name: str | None = None) -> list[wire.Repo]:
    with caller.transaction() as tx:
        query = select(Repo).where(*([Repo.name == name] if name else [])).order_by(Repo.name)
        return [wire.Repo.model_validate(repo) for repo in tx.scalars(query)]
