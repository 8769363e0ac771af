"""A new scorer, model or prompt is a new question, so inconclusive memories are asked again."""

from stilltrue_schema.database import Transaction
from stilltrue_schema.ledger.queue import enqueue_batches
from stilltrue_schema.memories import await_check
from stilltrue_schema.tables import Memory
from stilltrue_schema.tables.memories import UNSETTLED


def recheck_unsettled(tx: Transaction, scorer: str) -> None:
    asked_otherwise = Memory.scorer.is_distinct_from(scorer), ~Memory.check_pending
    if outdated := await_check(tx, UNSETTLED, Memory.standing != "retracted", *asked_otherwise):
        enqueue_batches(tx, "verify", outdated)
