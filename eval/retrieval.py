"""Recall@5 by strategy, and what a score under 0.3 means. Runs the whole stack."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from typing import get_args

import click

from eval.beliefs import settle
from eval.beliefs_data import DATA, OTHERS, UPDATES, longmemeval_option, read_rows
from stilltrue_core.vocabulary import Strategy
from tests.support.stack import Stack
from tests.support.tenant import Tenant

TOP = 5


@dataclass(frozen=True)
class Question:
    query: str
    gold: tuple[str, ...]


def store(tenant: Tenant, questions: Sequence[Question]) -> None:
    for text in dict.fromkeys(text for question in questions for text in question.gold):
        tenant.remember(text)
    settle(tenant)


def report_strategies(stack: Stack, questions: Sequence[Question]) -> None:
    with Tenant(stack) as tenant:
        store(tenant, questions)
        for strategy in get_args(Strategy):
            found = [
                len({*each.gold} & {*tenant.recalled(each.query, limit=TOP, strategy=strategy)})
                / len({*each.gold})
                for each in questions
            ]
            some = mean(share > 0 for share in found)
            print(
                f"  {strategy:9} recall@{TOP} {mean(found):.1%}, some gold {some:.1%}", flush=True
            )


def report_threshold(stack: Stack, questions: Sequence[Question]) -> None:
    """Only every other question's gold is stored; the rest cannot be answered."""
    with Tenant(stack) as tenant:
        store(tenant, questions[::2])
        stored = {text for question in questions[::2] for text in question.gold}
        missing = [question for question in questions if stored.isdisjoint(question.gold)]
        threshold = tenant.settings().low_confidence_threshold
        for name, group in (("answerable", questions[::2]), ("unanswerable", missing)):
            best = [
                max((hit.score for hit in tenant.recall(each.query)), default=0) for each in group
            ]
            under = sum(score < threshold for score in best)
            print(
                f"  {name:13} {under} of {len(group)} under {threshold} ({under / len(group):.1%}),"
                f" {best.count(0)} of them with no hit",
                flush=True,
            )


@click.command(help=__doc__)
@longmemeval_option
def main(longmemeval: Path | None) -> None:
    facts = read_rows(DATA / "facts.jsonl")
    sets = {"facts.jsonl": [Question(row["query"], (row["first"],)) for row in facts]}
    if longmemeval:
        sets["LongMemEval"] = [
            Question(row["question"], tuple(turn["text"] for turn in row["turns"]))
            for name in (UPDATES, OTHERS)
            for row in read_rows(longmemeval / name)
            if not row["abstention"]
        ]
    with Stack() as stack:
        for title, questions in sets.items():
            texts = {text for question in questions for text in question.gold}
            print(f"{title}: {len(questions)} queries, {len(texts)} memories")
            report_strategies(stack, questions)
            report_threshold(stack, questions)


if __name__ == "__main__":
    main()
