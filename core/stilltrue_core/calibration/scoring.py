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
    asker = _Asker(scorer, config)
    slots = asyncio.Semaphore(config.scorer_concurrency)

    async def score(pair: Pair) -> Scored:
        async with slots:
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
    def __init__(self, scorer: Scorer, config: Config) -> None:
        self._scorer = scorer
        self._first_wait = config.retry_seconds
        per_minute = config.scorer_requests_per_minute if scorer.remote else None
        self._spacing = 60 / per_minute if per_minute else 0
        self._turn = asyncio.Lock()

    async def score(self, pair: Pair) -> Scored:
        support, first = await self._ask(CodeQuestion("support", pair.claim, pair.evidence))
        against, second = await self._ask(CodeQuestion("contradiction", pair.claim, pair.evidence))
        return Scored(pair, support, against, first or second)

    async def _ask(self, question: CodeQuestion, attempt: int = 1) -> tuple[Answer, str | None]:
        async with self._turn:
            await asyncio.sleep(self._spacing)
        try:
            return await self._scorer.ask(question), None
        except QuestionFailed as error:
            return Answer(None), str(error)
        except (ScorerBusy, ScorerUnreachable) as error:
            asked_for = error.retry_after if isinstance(error, ScorerBusy) else None
            if attempt == ATTEMPTS or (asked_for or 0) > LONGEST_WAIT_SECONDS:
                raise
        await asyncio.sleep(asked_for or self._first_wait * 2 ** (attempt - 1))
        return await self._ask(question, attempt + 1)
