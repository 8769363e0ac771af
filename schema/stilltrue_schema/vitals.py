"""What workers tell each other and the API through Redis. Losing it loses no work."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import cast

from redis import Redis, RedisError

SCORER_PAUSE = "stilltrue:scorer:pause"
"""Holds the cause, and expires when the pause ends."""
SCORER_STRIKES = "stilltrue:scorer:strikes"
"""Pauses since the scorer last answered."""
SCORER_PROBLEM = "stilltrue:scorer:problem"
_SWEPT = "stilltrue:swept"
_COUNTERS = "stilltrue:counters"

SWEEP_OVERDUE_SECONDS = 90


@dataclass(frozen=True)
class Vitals:
    redis_up: bool
    sweeping: bool = False
    scorer_paused: bool = False
    scorer_problem: str | None = None


def read_vitals(redis: Redis) -> Vitals:
    try:
        swept, pause, problem = cast(
            list[str | None], redis.mget(_SWEPT, SCORER_PAUSE, SCORER_PROBLEM)
        )
    except RedisError:
        return Vitals(redis_up=False)
    return Vitals(True, swept is not None, pause is not None, problem)


def note_sweep(redis: Redis, interval: float) -> None:
    redis.set(_SWEPT, 1, ex=int(interval) + SWEEP_OVERDUE_SECONDS)


def count(redis: Redis, amounts: Mapping[str, float]) -> None:
    """Add to counters that are named `metric` or `metric:label`."""
    with suppress(RedisError), redis.pipeline(transaction=False) as pipeline:
        for name, amount in amounts.items():
            pipeline.hincrbyfloat(_COUNTERS, name, amount)
        pipeline.execute()


def read_counters(redis: Redis) -> dict[str, float]:
    try:
        stored = cast(dict[str, str], redis.hgetall(_COUNTERS))
    except RedisError:
        return {}
    return {name: float(value) for name, value in stored.items()}
