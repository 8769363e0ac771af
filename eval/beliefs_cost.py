"""What one write costs, with its background jobs, as the tenant grows. Runs the whole stack."""

import time

import click

from eval.beliefs import settle
from eval.corpus import embeddings, sentences
from eval.seeding import Seed, analyze, seed, superuser, vector_index_built_afterwards
from tests.support.stack import Stack
from tests.support.tenant import REPO, Tenant

STATISTICS_DELAY = 11
"""Seconds within which an idle Postgres connection reports what it has read."""


def pages_read(stack: Stack) -> int:
    time.sleep(STATISTICS_DELAY)
    with superuser(stack) as db:
        [[pages]] = db.execute(
            "SELECT blks_hit + blks_read FROM pg_stat_database WHERE datname = current_database()"
        )
    return pages


def report(tenant: Tenant, size: int, texts: list[str]) -> None:
    tenant.remember("The first write also embeds the tenant's categories.", kind="episode")
    settle(tenant)
    pages, started = pages_read(tenant.stack), time.perf_counter()
    for text in texts:
        tenant.remember(text, repo=REPO)
    settle(tenant)
    milliseconds = 1000 * (time.perf_counter() - started) / len(texts)
    pages = (pages_read(tenant.stack) - pages) / len(texts)
    asked = [n for [n] in tenant.sql("SELECT count(*) FROM judgements GROUP BY newer_id")]
    mean, most = sum(asked) / len(texts), max(asked, default=0)
    print(f"{size:9,}{milliseconds:9.1f}{pages:12,.0f}{mean:11.1f}{most:9}", flush=True)


@click.command(help=__doc__)
@click.option("--size", "sizes", multiple=True, default=(500, 5_000, 50_000), show_default=True)
@click.option("--writes", default=100, show_default=True)
def main(sizes: tuple[int, ...], writes: int) -> None:
    most = max(sizes)
    pairs = zip(sentences(most), embeddings(most), strict=True)
    seeds = [Seed(text, REPO, vector=vector) for text, vector in pairs]
    with Stack({"STILLTRUE_GC_SECONDS": 86_400}) as stack:
        tenants = {size: Tenant(stack) for size in sizes}
        with vector_index_built_afterwards(stack):
            for size, tenant in tenants.items():
                seed(tenant, seeds[:size])
        analyze(stack)
        print(" memories       ms  pages read  questions  at most")
        for size, tenant in tenants.items():
            report(tenant, size, sentences(most + writes)[most:])


if __name__ == "__main__":
    main()
