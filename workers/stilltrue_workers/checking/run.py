"""One batch of checks, for `verify` and `contradict` alike."""

from collections import defaultdict
from collections.abc import Sequence
from uuid import UUID

from stilltrue_core.clock import now
from stilltrue_core.errors import NotFound
from stilltrue_schema import vitals
from stilltrue_schema.baselines import Baselines, watch
from stilltrue_schema.beliefs import resettle
from stilltrue_schema.brake import apply_brake
from stilltrue_schema.database import Transaction
from stilltrue_schema.freshness import Freshness
from stilltrue_schema.ledger.leases import Lease
from stilltrue_schema.ledger.queue import enqueue_batches
from stilltrue_schema.tables import Memory, Repo
from stilltrue_schema.tables.base import Json
from stilltrue_schema.tenants import read_settings
from stilltrue_schema.trees import read_repo
from stilltrue_schema.usage import add_usage
from stilltrue_workers.checking.cases import Case, due_memories, examine
from stilltrue_workers.checking.rulings import Judge, Outcome, Ruling
from stilltrue_workers.running import conclude
from stilltrue_workers.runtime import Runtime
from stilltrue_workers.scoring.inquiry import Inquiry

Decided = tuple[Memory, Case, Ruling]

_REPORTED_AS: dict[Outcome, str] = {
    "unchanged": "unchanged",
    "supported": "reaffirmed",
    "contradicted": "contradicted",
    "inconclusive": "inconclusive",
}


def run_checks(runtime: Runtime, job: Lease) -> None:
    baselines = Baselines()
    dry_run = bool(job.options.get("dry_run"))
    with runtime.database.tenant(job.tenant_id) as tx:
        settings, seen = read_settings(tx), _head(tx, job)
        cases = examine(tx, seen.name, due_memories(tx, job.memory_ids, dry_run=dry_run), baselines)

    inquiry = Inquiry(runtime, job, settings)
    judge = Judge(inquiry, settings.support_prompt, final=job.task == "contradict")
    judge.hear(list(cases.values()))

    with runtime.database.tenant(job.tenant_id) as tx:
        tx.lock_repo(job.repo)
        head = _head(tx, job)
        memories = due_memories(tx, job.memory_ids, dry_run=dry_run)
        # Answers are found by evidence, so a sync voids only those whose evidence it changed.
        if head.syncs != seen.syncs or not all(_is_current(cases, each) for each in memories):
            cases = examine(tx, head.name, memories, baselines)
        rulings = [(each, cases[each.id], judge.rule(cases[each.id])) for each in memories]
        decided = [(memory, case, ruling) for memory, case, ruling in rulings if ruling]
        remaining = [memory.id for memory, _, ruling in rulings if ruling is None]
        if not dry_run:
            _write(tx, job, head, decided, Freshness(tx, baselines, head.revision), inquiry)
        handed_over = [
            memory.id for memory, _, ruling in decided if ruling.outcome == "handed_over"
        ]
        enqueue_batches(
            tx, "contradict", {job.repo: handed_over}, options=job.options, root_id=job.root_id
        )
        report = _report(decided, len(job.memory_ids) - len(memories), dry_run=dry_run)
        conclude(runtime, tx, job, report | inquiry.usage, remaining, inquiry.setback)
    if not dry_run:
        counts = {f"verdicts:{verdict}": report[name] for verdict, name in _REPORTED_AS.items()}
        vitals.count(runtime.broker.redis, counts)


def _head(tx: Transaction, job: Lease) -> Repo:
    if (repo := read_repo(tx, job.repo)) is None:
        raise NotFound("The repo of these memories has not been synced. Sync it, then replay.")
    return repo


def _is_current(cases: dict[UUID, Case], memory: Memory) -> bool:
    case = cases.get(memory.id)
    return case is not None and case.decisions == memory.decisions and case.finding != "dormant"


def _write(
    tx: Transaction,
    job: Lease,
    head: Repo,
    decided: Sequence[Decided],
    freshness: Freshness,
    inquiry: Inquiry,
) -> None:
    ended = [each for each in decided if each[2].outcome != "handed_over"]
    for memory, case, ruling in ended:
        _apply(memory, case, ruling, freshness, inquiry)
    watch(tx, [(memory, case.evidence) for memory, case, _ in ended])
    touched = [memory for memory, _, _ in ended]
    if any(ruling.outcome == "contradicted" for _, _, ruling in ended):
        touched += apply_brake(tx, head)
    # Whether a memory may hide its rivals, or return over them, depends on its verdict.
    changed_part = {
        m.id for m, case, _ in ended if case.finding == "merged" or case.verdict == "contradicted"
    }
    resettle(
        tx,
        [each for each in touched if each.rivals or each.id in changed_part],
        root_id=job.root_id,
    )
    if unchanged := sum(ruling.outcome == "unchanged" for _, _, ruling in ended):
        add_usage(tx, now().date(), {"unchanged": unchanged})


def _apply(
    memory: Memory, case: Case, ruling: Ruling, freshness: Freshness, inquiry: Inquiry
) -> None:
    answer = ruling.answer
    if ruling.outcome == "skipped":
        memory.check_pending = False
    elif case.finding == "accepted":
        freshness.keep(memory, "unchanged", ruling.reason)
    elif ruling.outcome in ("unchanged", "supported"):
        freshness.confirm(memory, ruling.outcome, ruling.reason, case.evidence)
    elif ruling.outcome == "contradicted" and answer:
        freshness.contradict(memory, ruling.reason, uncalibrated=inquiry.is_uncalibrated(answer))
    else:
        freshness.leave_open(memory, ruling.reason)
    if ruling.outcome == "unchanged":
        memory.evidence = None
    elif ruling.outcome != "skipped":
        memory.scorer = inquiry.scorer
        freshness.show(memory, case.evidence, answer.probability if answer else None)


def _report(decided: Sequence[Decided], already_dealt_with: int, *, dry_run: bool) -> Json:
    ids: dict[Outcome, list[UUID]] = defaultdict(list)
    for memory, _, ruling in decided:
        ids[ruling.outcome].append(memory.id)
    report: Json = {name: len(ids[outcome]) for outcome, name in _REPORTED_AS.items()}
    report["checked"] = sum(report.values())
    report["skipped"] = already_dealt_with + len(ids["skipped"])
    if dry_run:
        report["memories"] = [
            {"id": str(memory.id), "verdict": ruling.outcome, "reason": ruling.reason}
            for memory, _, ruling in decided
            if ruling.outcome in _REPORTED_AS
        ]
    return report
