"""Checks a second, from a sync to its last verdict, beside a bare HTTP loop and plain Celery."""

import argparse
import asyncio
import json
import os
import subprocess
import sys
import time

import httpx
import psutil
from celery import Celery

from eval import workload
from eval.seeding import analyze
from eval.workload import FUNCTIONS_IN_FILE, IN_FLIGHT, source_files
from stilltrue_schema.broker import Broker
from tests.support.stack import Stack
from tests.support.tenant import Tenant, eventually

DELAY = 0.2
POOLS = (("prefork", 1), ("prefork", 4), ("threads", 4))


def question() -> dict:
    code = next(iter(source_files([0], 0).values()))[:1500]
    prompt = "\n".join(
        f"--- {name} 0a ---\n{text}\n--- end of {name} 0a ---"
        for name, text in (("code", code), ("note", "It holds."))
    )
    return {"model": "stand-in", "messages": [{"role": "user", "content": prompt}]}


async def bare_loop(url: str, requests: int) -> float:
    """Requests a second. A client for each connection: a shared httpx pool is much slower."""
    left, body, context = iter(range(requests)), question(), httpx.create_ssl_context()

    async def lane() -> None:
        async with httpx.AsyncClient(verify=context) as client:
            for _ in left:
                (await client.post(f"{url}/chat/completions", json=body)).raise_for_status().json()

    started = time.perf_counter()
    await asyncio.gather(*(lane() for _ in range(IN_FLIGHT)))
    return requests / (time.perf_counter() - started)


def plain_celery(stack: Stack, url: str, requests: int, pool: str, prefetch: int) -> dict:
    redis, producer = Broker(stack.redis_url).redis, Celery(broker=stack.redis_url)
    command = [
        sys.executable,
        "-m",
        "celery",
        "-q",
        "-A",
        "eval.plain_celery",
        "worker",
        "-P",
        pool,
    ]
    command += ["-c", str(IN_FLIGHT), "--prefetch-multiplier", str(prefetch), "--without-mingle"]
    environment = os.environ | {"PLAIN_BROKER": stack.redis_url}

    def ask(count: int) -> None:
        redis.set("plain:done", 0)
        for _ in range(count):
            producer.send_task("plain.ask", (f"{url}/chat/completions", question()), queue="plain")
        eventually(lambda: int(redis.get("plain:done")) >= count, 600)

    with subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL) as worker:
        try:
            ask(4 * IN_FLIGHT)
            started = time.perf_counter()
            ask(requests)
            rate = requests / (time.perf_counter() - started)
            family = [parent := psutil.Process(worker.pid), *parent.children()]
            megabytes = sum(each.memory_full_info().pss for each in family) / 1e6
        finally:
            worker.terminate()
    return {"per_second": round(rate, 1), "megabytes": round(megabytes)}


def pipeline(stack: Stack, checks: int) -> dict:
    files = range(checks // FUNCTIONS_IN_FILE)
    tenant = Tenant(stack)
    workload.watch_every_function(tenant, files)
    analyze(stack)
    before = workload.cpu_seconds(stack)
    seconds, report = workload.time_push(tenant, source_files(files, 1))
    assert report["reaffirmed"] == report["calls"] == checks, report
    used = {name: spent - before[name] for name, spent in workload.cpu_seconds(stack).items()}
    cpu = {name: round(1000 * spent / checks, 2) for name, spent in used.items()}
    return {"per_second": round(checks / seconds, 1), "cpu_ms_a_check": cpu}


def with_slow_scorer(checks: int, celery_tasks: int) -> dict:
    with workload.stand_in(DELAY) as url, workload.scored_stack(url) as stack:
        found = {"stilltrue": pipeline(stack, checks)}
        for program in ("beat", "worker", "flower"):
            stack.stop(program)
        bare = asyncio.run(bare_loop(url, checks))
        for pool, prefetch in POOLS if celery_tasks else ():
            name = f"plain celery, {pool}, prefetch {prefetch}"
            found[name] = plain_celery(stack, url, celery_tasks, pool, prefetch)
    for figures in found.values():
        figures["of_bare_loop"] = round(figures["per_second"] / bare, 3)
    return {"bare loop": {"per_second": round(bare, 1)}, **found}


def with_instant_scorer(checks: int) -> dict:
    found = {}
    for processes in (1, 2):
        with workload.stand_in(0) as url, workload.scored_stack(url, workers=processes) as stack:
            found[f"{processes} worker processes"] = pipeline(stack, checks)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--checks", type=int, default=20_000)
    parser.add_argument("--celery-tasks", type=int, default=4000, help="for each pool setting")
    parser.add_argument("--only", choices=("slow", "instant"))
    options = parser.parse_args()
    report = {}
    if options.only != "instant":
        report["scorer at 200 ms"] = with_slow_scorer(options.checks, options.celery_tasks)
    if options.only != "slow":
        report["instant scorer"] = with_instant_scorer(options.checks)
    print(json.dumps(report, indent=2))


if __name__ == "__main__":
    main()
