"""The gate that all workers share, on a real Redis database of its own."""

from urllib.parse import urlsplit

import pytest

from stilltrue_core.config import Config
from stilltrue_schema.broker import Broker
from stilltrue_workers.scoring.gate import Gate


@pytest.fixture
def gates(stack):
    redis = Broker(urlsplit(stack.redis_url)._replace(path="/9").geturl()).redis
    yield lambda **limits: [Gate(redis, Config(**limits), holder) for holder in "abc"]
    redis.flushdb()


def test_slots_are_shared_and_go_to_the_job_with_least_left(gates):
    big, medium, small = gates(scorer_concurrency=10)
    assert big.admit(0, 100) == (10, None)
    assert (medium.admit(0, 95), small.admit(0, 3)) == ((0, None), (0, None))
    assert big.admit(5, 90) == (2, None)
    assert (medium.admit(0, 95), small.admit(0, 3)) == ((0, None), (3, None))


def test_the_rate_limit_is_shared(gates):
    one, other, _ = gates(scorer_requests_per_minute=1)
    assert (one.admit(0, 1)[0], other.admit(0, 5)[0]) == (1, 0)


def test_a_pause_stops_everyone(gates):
    one, other, _ = gates()
    one.pause("It is down.", 60)
    assert other.admit(0, 5) == (0, "It is down.")
