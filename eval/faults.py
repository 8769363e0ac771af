"""Strike one stack with fault after fault, at the default leases and timeouts, and audit each."""

import argparse
import random
import statistics
import sys
from collections import defaultdict

from tests.faults.audit import Outcome, strike
from tests.faults.faults import FAULTS
from tests.faults.trial import Trial
from tests.support.scripted_scorer import ScriptedScorer
from tests.support.stack import Stack

LONGEST_OUTAGE_SECONDS = 10


def run(names: list[str], seed: int) -> dict[str, list[Outcome]]:
    outcomes = defaultdict(list)
    with ScriptedScorer(record=False) as scorer, Stack(scorer.environment()) as stack:
        for number, name in enumerate(names, 1):
            trial = Trial(stack, scorer, f"{seed} {number}", longest_outage=LONGEST_OUTAGE_SECONDS)
            with trial.tenant:
                outcome = strike(trial, FAULTS[name])
            outcomes[name].append(outcome)
            print(f"{number}/{len(names)} {name}: {outcome}", file=sys.stderr, flush=True)
    return outcomes


def row(name: str, outcomes: list[Outcome]) -> str:
    seconds = [outcome.seconds for outcome in outcomes]
    cells = (
        name,
        len(outcomes),
        sum(outcome.writes for outcome in outcomes),
        sum(outcome.reruns for outcome in outcomes),
        sum(len(outcome.violations) for outcome in outcomes),
        f"{statistics.median(seconds):.0f}",
        f"{max(seconds):.0f}",
    )
    return f"| {' | '.join(map(str, cells))} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--each", type=int, default=5, help="faults of each kind")
    parser.add_argument("--only", nargs="+", choices=FAULTS, default=list(FAULTS), metavar="KIND")
    options = parser.parse_args()
    names = options.only * options.each
    random.Random(options.seed).shuffle(names)

    outcomes = run(names, options.seed)

    everything = [outcome for name in options.only for outcome in outcomes[name]]
    print("| Fault | Runs | Writes | Reruns | Violations | Median, s | Slowest, s |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    print(*(row(name, outcomes[name]) for name in options.only), row("All", everything), sep="\n")
    sys.exit(any(outcome.violations for outcome in everything))


if __name__ == "__main__":
    main()
