"""One concurrency cap, rate limit and circuit breaker for the scorer, across all workers."""

from contextlib import suppress
from pathlib import Path
from typing import cast

from redis import Redis, RedisError

from stilltrue_core.config import Config
from stilltrue_schema.vitals import SCORER_PAUSE, SCORER_PROBLEM, SCORER_STRIKES

LONGEST_BACKOFF_SECONDS = 10.0
LONGEST_PAUSE_SECONDS = 3600.0
"""A scorer's `Retry-After` is honoured up to here."""

_ADMIT = Path(__file__).with_name("gate.lua").read_text(encoding="utf-8")
_KEYS = ("stilltrue:scorer:holders", SCORER_PAUSE, SCORER_STRIKES, "stilltrue:scorer:bucket")


class Gate:
    """One job's side of the gate. A holder that says nothing for five seconds is forgotten."""

    def __init__(self, redis: Redis, config: Config, holder: str) -> None:
        self._redis = redis
        self._admit = redis.register_script(_ADMIT)
        self._holder = holder
        self._limits = config.scorer_concurrency, config.scorer_requests_per_minute or 0
        self._reachable = True
        self._jobs_ahead = 0

    @property
    def poll_seconds(self) -> float:
        """The next in line asks often, so that no slot idles; the others spare Redis."""
        return min(0.002 * (1 + self._jobs_ahead) ** 2, 0.2)

    def admit(self, in_flight: int, wanted: int) -> tuple[int, str | None]:
        """How many requests may start now, and why none will if the scorer is paused."""
        if self._reachable:
            try:
                reply = self._admit(_KEYS, (self._holder, in_flight, wanted, *self._limits))
                granted, pause, self._jobs_ahead = cast(tuple[int, str, int], reply)
                return granted, pause or None
            except RedisError:
                self._reachable = False
        return 0, "Redis did not answer."

    def pause(self, cause: str, seconds: float | None) -> bool:
        """Open the breaker. Return whether the scorer had answered since it was last opened."""
        try:
            strikes = cast(int, self._redis.incr(SCORER_STRIKES))
            backoff = min(2.0 ** min(strikes - 1, 10), LONGEST_BACKOFF_SECONDS)
            milliseconds = int(1000 * min(seconds or backoff, LONGEST_PAUSE_SECONDS)) + 1
            if cast(int, self._redis.pttl(SCORER_PAUSE)) < milliseconds:
                self._redis.set(SCORER_PAUSE, cause, px=milliseconds)
            self._redis.set(SCORER_PROBLEM, cause, px=milliseconds + 300_000)
        except RedisError:
            return False
        return strikes == 1

    def note_answer(self) -> None:
        if self._reachable:
            with suppress(RedisError):
                self._redis.delete(SCORER_STRIKES, SCORER_PROBLEM)
