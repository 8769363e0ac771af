"""Puts both code questions about every pair to a scorer."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from stilltrue_core.calibration.pairs import Pair
from stilltrue_core.config import Config
from stilltrue_core.scorers.base import (
    Answer,
    CodeQuestion,
    QuestionFailed,
    Scorer,
    ScorerBusy,
    ScorerError,
    ScorerUnreachable,
)
from stilltrue_core.scorers.factory import make_scorer

ATTEMPTS = 3
LONGEST_WAIT_SECONDS = 60


@dataclass(frozen=True)
class Scored:
    pair: Pair
    support: Answer
    contradiction: Answer
    failure: str | None = None
    """Why a question had no readable answer. That answer then stands as an abstention."""


async def score_pairs(
    config: Config, pairs: Sequence[Pair], advance: Callable[[], object] = lambda: None
) -> list[Scored]:
    """Raises `ScorerError` if the scorer as a whole fails: that says nothing of its judgement."""
    scorer = make_scorer(config)
    asker = _Asker(scorer, config, min(config.scorer_concurrency, len(pairs)))
    # Bounds the pairs under way, so that a pair's two questions meet the same prefix cache.
    under_way = asyncio.Semaphore(config.scorer_concurrency)

    async def score(pair: Pair) -> Scored:
        async with under_way:
            scored = await asker.score(pair)
        advance()
        return scored

    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(score(pair)) for pair in pairs]
    except* ScorerError as errors:
        raise errors.exceptions[0] from None
    finally:
        await scorer.aclose()
    return [task.result() for task in tasks]


class _Asker:
    def __init__(self, scorer: Scorer, config: Config, width: int) -> None:
        self._scorer = scorer
        self._first_wait = config.retry_seconds
        per_minute = config.scorer_requests_per_minute if scorer.remote else None
        self._spacing = 60 / per_minute if per_minute else 0
        self._turn = asyncio.Lock()
        self._failures = 0
        self._width = width
        self._slots = asyncio.Semaphore(self._width)

    async def score(self, pair: Pair) -> Scored:
        support, first = await self._ask(CodeQuestion("support", pair.claim, pair.evidence))
        against, second = await self._ask(CodeQuestion("contradiction", pair.claim, pair.evidence))
        return Scored(pair, support, against, first or second)

    async def _ask(self, question: CodeQuestion) -> tuple[Answer, str | None]:
        while True:
            await self._slots.acquire()
            async with self._turn:
                await asyncio.sleep(self._spacing)
            try:
                outcome: tuple[Answer, str | None] = await self._scorer.ask(question), None
            except QuestionFailed as error:
                outcome = Answer(None), str(error)
            except (ScorerBusy, ScorerUnreachable) as error:
                await self._back_off(error)
                continue
            self._failures = 0
            self._slots.release()
            return outcome

    async def _back_off(self, error: ScorerError) -> None:
        """Give up slots before giving up: a local server may only be queueing past the deadline."""
        asked_for = (error.retry_after if isinstance(error, ScorerBusy) else None) or 0
        last_slot = self._width == 1
        if last_slot:
            self._failures += 1
        else:
            self._width -= 1
        if self._failures == ATTEMPTS or asked_for > LONGEST_WAIT_SECONDS:
            raise error
        await asyncio.sleep(asked_for or self._first_wait * 2**self._failures)
        if last_slot:
            self._slots.release()
