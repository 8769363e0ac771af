"""How long `up` and `--help` take, and how much memory an idle stack holds.

Every `up` is on a new home, so it creates its database; the downloads are cached beforehand.
"""

import argparse
import json
import statistics
import time
from collections.abc import Callable

import httpx

from stilltrue.stack.orphans import marked_processes
from stilltrue.stack.supervision import SUPERVISOR
from tests.support.stack import Stack

IDLE_SECONDS = 10
MEGABYTE = 10**6


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def use(stack: Stack) -> None:
    """Write and recall, so that whatever loads on first use is counted."""
    headers = {"Authorization": f"Bearer {stack.key}"}
    with httpx.Client(base_url=stack.url, headers=headers, timeout=30) as api:
        for number in range(20):
            text = f"Service number {number} listens on port {8000 + number}."
            api.post("/v1/memories", json={"text": text}).raise_for_status()
        api.post("/v1/recall", json={"query": "Which port?"}).raise_for_status()


def megabytes(stack: Stack) -> dict[str, dict[str, int]]:
    """PSS divides a shared page among its users; RSS counts it for each of them."""
    time.sleep(IDLE_SECONDS)
    usage = {
        program: [each.memory_full_info() for each in marked_processes(stack.home, [program])]
        for program in (SUPERVISOR, *stack.state.programs)
    }
    usage["all"] = [info for infos in usage.values() for info in infos]
    return {
        measure: {
            program: round(sum(getattr(info, measure) for info in infos) / MEGABYTE)
            for program, infos in usage.items()
        }
        for measure in ("pss", "rss")
    }


def spread(times: list[float]) -> dict[str, float]:
    return {"median": round(statistics.median(times), 2), "slowest": round(max(times), 2)}


def time_new_stack() -> float:
    start = time.perf_counter()
    with Stack():
        return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    runs = parser.parse_args().runs
    report: dict[str, object] = {}
    with Stack() as stack:
        report["idle_megabytes"] = megabytes(stack)
        use(stack)
        report["idle_after_use_megabytes"] = megabytes(stack)
    report["up_seconds"] = spread([time_new_stack() for _ in range(runs)])
    report["help_seconds"] = spread([seconds(lambda: stack.run("--help")) for _ in range(20)])
    print(json.dumps(report, indent=2))


if __name__ == "__main__":
    main()
