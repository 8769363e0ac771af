"""The usual design, as a baseline: one Celery task for each question, which only asks it."""

import os
from functools import cache

import httpx
from celery import Celery
from redis import Redis

QUEUE = "plain"
DONE = "plain:done"

app = Celery("plain", broker=os.environ["PLAIN_BROKER"])
app.conf.update(task_default_queue=QUEUE, task_ignore_result=True, task_acks_late=True)


@cache
def clients() -> tuple[httpx.Client, Redis]:
    from stilltrue_schema.broker import Broker

    limits = httpx.Limits(max_keepalive_connections=64)
    return httpx.Client(limits=limits, timeout=30), Broker(os.environ["PLAIN_BROKER"]).redis


@app.task(name="plain.ask")
def ask(url: str, body: dict) -> None:
    http, redis = clients()
    http.post(url, json=body).raise_for_status()
    redis.incr(DONE)
