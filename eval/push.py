"""Whether a small push slows down as its tenant grows, or behind another tenant's backlog."""

import argparse
import json
import random
import statistics
import time

from eval import workload
from eval.seeding import analyze
from eval.workload import FUNCTIONS_IN_FILE, source_files, time_push
from tests.support.stack import Stack
from tests.support.tenant import Tenant

DELAY = 0.2
ROUNDS = 15


def tenant_of(stack: Stack, memories: int) -> Tenant:
    tenant = Tenant(stack)
    workload.watch_every_function(tenant, range(memories // FUNCTIONS_IN_FILE))
    return tenant


def growth(small: int, large: int) -> dict:
    """With an instant scorer, whose wait would otherwise hide any difference."""
    with workload.stand_in(0) as url, workload.scored_stack(url) as stack:
        tenants = {size: tenant_of(stack, size) for size in (small, large)}
        analyze(stack)
        times: dict[int, list[float]] = {size: [] for size in tenants}
        for version in range(1, ROUNDS + 4):
            for size, tenant in tenants.items():
                files = random.Random(version).sample(range(size // FUNCTIONS_IN_FILE), 10)
                seconds, report = time_push(tenant, source_files(files, version))
                assert report["calls"] == 10 * FUNCTIONS_IN_FILE, report
                times[size].append(seconds)
    medians = {size: statistics.median(seconds[3:]) for size, seconds in times.items()}
    found = {f"seconds at {size:,}": round(seconds, 3) for size, seconds in medians.items()}
    return found | {"ratio": round(medians[large] / medians[small], 2)}


def fairness(backlog: int) -> dict:
    with workload.stand_in(DELAY) as url, workload.scored_stack(url) as stack:
        busy, modest = tenant_of(stack, backlog), tenant_of(stack, 10)
        analyze(stack)
        versions = iter(range(1, 1000))

        def small_pushes() -> list[float]:
            times = []
            for _ in range(ROUNDS):
                times.append(time_push(modest, source_files([0], next(versions)))[0])
                time.sleep(0.3)
            return times

        idle = statistics.median(small_pushes())
        flood = busy.push(source_files(range(backlog // FUNCTIONS_IN_FILE), 1), wait=False).job
        time.sleep(3)
        behind = small_pushes()
        left = busy.job(flood).remaining
    assert left, "The backlog ended before the small pushes did."
    return {
        "idle_seconds": round(idle, 2),
        "median_delay_seconds": round(statistics.median(behind) - idle, 2),
        "worst_delay_seconds": round(max(behind) - idle, 2),
        "backlog_left_at_the_end": left,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", type=int, default=10_000)
    parser.add_argument("--large", type=int, default=100_000)
    parser.add_argument("--backlog", type=int, default=50_000)
    parser.add_argument("--only", choices=("growth", "fairness"))
    options = parser.parse_args()
    report = {}
    if options.only != "fairness":
        report["a 10-file push"] = growth(options.small, options.large)
    if options.only != "growth":
        report["10 checks behind a backlog"] = fairness(options.backlog)
    print(json.dumps(report, indent=2))


if __name__ == "__main__":
    main()
