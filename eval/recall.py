"""Recall in a large tenant beside many small ones, against embedding and a bare pgvector query.

With `mem0ai` and `psycopg-pool` installed, `--mem0` adds that library on the same Postgres.
"""

import argparse
import http.client
import json
import os
import tempfile
import time
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from uuid import uuid4

import numpy as np
from psycopg.types.json import Jsonb

from eval.corpus import embeddings, sentences
from eval.seeding import Seed, analyze, seed, superuser, vector_index_built_afterwards
from stilltrue_core.config import Config
from stilltrue_core.search.embedding import make_embedder
from tests.support.stack import Stack
from tests.support.tenant import REPO, Tenant

SMALL_TENANTS, SMALL_SIZE = 200, 50
TOP, WARM_UP = 10, 50

Search = Callable[[str], list[str]]

embedder = make_embedder(Config())


def populate(stack: Stack, size: int) -> Tenant:
    total = size + SMALL_TENANTS * SMALL_SIZE
    pairs = zip(sentences(total), embeddings(total), strict=True)
    seeds = [Seed(text, REPO, vector=vector) for text, vector in pairs]
    with vector_index_built_afterwards(stack):
        seed(large := Tenant(stack), seeds[:size])
        for start in range(size, total, SMALL_SIZE):
            with Tenant(stack) as small:
                seed(small, seeds[start : start + SMALL_SIZE])
    return large


def over_http(tenant: Tenant, strategy: str) -> Search:
    connection = http.client.HTTPConnection("127.0.0.1", tenant.stack.state.port)

    def search(query: str) -> list[str]:
        body = json.dumps({"query": query, "repo": REPO, "limit": TOP, "strategy": strategy})
        connection.request("POST", "/v1/recall", body, {"Authorization": f"Bearer {tenant.key}"})
        return [hit["text"] for hit in json.load(connection.getresponse())["items"]]

    return search


def bare(stack: Stack, breadth: int) -> Search:
    """The same index and the hits' text, with no tenant, key, filter, keywords or HTTP."""
    db = superuser(stack)
    db.execute(f"SET hnsw.ef_search = {breadth}")
    nearest = f"""
        SELECT (SELECT text FROM memories WHERE tenant_id = passages.tenant_id AND id = memory_id)
        FROM passages WHERE dimensions = 384 AND trusted
        ORDER BY embedding::halfvec(384) <#> %s::halfvec LIMIT {TOP}
    """
    return lambda query: [
        text for [text] in db.execute(nearest, [str(embedder.embed([query])[0].tolist())])
    ]


def with_mem0(stack: Stack, size: int) -> Search:
    os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=tempfile.mkdtemp(dir=stack.home))
    from mem0 import Memory

    # Its language model and embedder must be configured, but a search calls neither of these.
    unused = {"provider": "openai", "config": {"api_key": "none", "openai_base_url": stack.url}}
    store = {"connection_string": stack.database_url, "hnsw": True}
    store |= {"collection_name": "mem0", "embedding_model_dims": 384}
    memory = Memory.from_config(
        {
            "vector_store": {"provider": "pgvector", "config": store},
            "llm": unused,
            "embedder": unused,
        }
    )
    memory.embedding_model = SimpleNamespace(
        embed=lambda text, _: embedder.embed([text])[0].tolist()
    )
    total = size + SMALL_TENANTS * SMALL_SIZE
    with superuser(stack) as db:
        db.execute("CREATE TABLE mem0 (id uuid PRIMARY KEY, vector vector(384), payload jsonb)")
        with db.cursor().copy("COPY mem0 FROM STDIN") as copy:
            for at, (text, vector) in enumerate(
                zip(sentences(total), embeddings(total), strict=True)
            ):
                user = "large" if at < size else f"small {at // SMALL_SIZE}"
                payload = {"data": text, "text_lemmatized": text, "user_id": user}
                copy.write_row((uuid4(), str(vector.tolist()), Jsonb(payload)))
        db.execute("ALTER SYSTEM SET maintenance_work_mem = '1GB'")
        db.execute("SELECT pg_reload_conf()")
    memory.vector_store.create_col()

    def search(query: str) -> list[str]:
        found = memory.search(query, top_k=TOP, filters={"user_id": "large"})
        return [hit["memory"] for hit in found["results"]]

    return search


def exact_top(queries: Sequence[str], count: int) -> list[set[str]]:
    texts, cosines = sentences(count), embedder.embed(queries) @ embeddings(count).T
    return [{texts[at] for at in np.argpartition(-row, TOP)[:TOP]} for row in cosines]


def race(arms: dict[str, Search], queries: Sequence[str]) -> dict[str, tuple[list, list]]:
    """The arms take turns in blocks, each on other queries, so none warms a page for another."""
    results = {name: ([0.0] * len(queries), [[]] * len(queries)) for name in arms}
    for search in arms.values():
        for query in queries[:WARM_UP]:
            search(query)
    for block in range(0, len(queries), WARM_UP):
        for turn, (name, search) in enumerate(arms.items()):
            for step in range(block, block + WARM_UP):
                at = (step + turn * 3 * WARM_UP) % len(queries)
                started = time.perf_counter()
                results[name][1][at] = search(queries[at])
                results[name][0][at] = 1000 * (time.perf_counter() - started)
    return results


def measure(stack: Stack, large: Tenant, size: int, count: int, *, mem0: bool) -> dict:
    everyone = size + SMALL_TENANTS * SMALL_SIZE
    queries = [" ".join(text.split()[:12]) for text in sentences(everyone + count)[everyone:]]
    peer = {"mem0ai, in process": with_mem0(stack, size)} if mem0 else {}
    analyze(stack)
    arms = {
        "bare": bare(stack, 40),
        "bare, ef_search 100": bare(stack, 100),
        "recall": over_http(large, "fusion"),
        "recall, vectors only": over_http(large, "vectors"),
    }
    results = race(arms | peer, queries)
    own, anyones = exact_top(queries, size), exact_top(queries, everyone)
    report = {}
    for name, (times, hits) in results.items():
        p50, p95 = np.percentile(times, [50, 95])
        report[name] = {"p50_ms": round(p50, 1), "p95_ms": round(p95, 1)}
        report[name]["p95_of_bare"] = round(p95 / np.percentile(results["bare"][0], 95), 2)
        if name != "recall":
            pairs = zip(anyones if name.startswith("bare") else own, hits, strict=True)
            shared = np.mean([len(best.intersection(found)) for best, found in pairs])
            report[name]["of_exact_top_10"] = round(shared / TOP, 3)
    return report


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memories", type=int, default=100_000)
    parser.add_argument("--queries", type=int, default=1000)
    parser.add_argument("--mem0", action="store_true")
    options = parser.parse_args()
    with Stack({"STILLTRUE_GC_SECONDS": 86_400}) as stack:
        large = populate(stack, options.memories)
        report = measure(stack, large, options.memories, options.queries, mem0=options.mem0)
    print(json.dumps(report, indent=2))


if __name__ == "__main__":
    main()
