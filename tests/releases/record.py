"""Records a small database of this release, and what the API says of it, for later ones to open.

Run `.venv/bin/python -m tests.releases.record` once for each new migration that is released.
A recorded file is never changed.
"""

import json
import subprocess
from pathlib import Path

from stilltrue.stack.programs import program_path
from tests.support.code import PATH, module
from tests.support.stack import Stack
from tests.support.tenant import REPO, Tenant

FOLDER = Path(__file__).parent
ORIGINAL = module(3)
LISTS = ("memories", "categories", "failures", "keys", "repos", "settings", "labels")


def libpq_url(url):
    return url.replace("+psycopg", "")


def what_it_says(tenant):
    def read(route):
        return tenant.http.get(route).raise_for_status().json()

    replies = {f"/v1/{name}": read(f"/v1/{name}") for name in LISTS}
    for memory in replies["/v1/memories"]["items"]:
        for part in ("", "/history", "/why"):
            route = f"/v1/memories/{memory['id']}{part}"
            replies[route] = read(route)
    return replies


def fill(tenant):
    """One of each thing that a tenant can store, where the passing of time changes none."""
    tenant.change_settings(log_failures=True, failure_retention_days=36_500)
    tenant.categories.create("ops", "Running the service.")
    tenant.push({PATH: ORIGINAL, "limits.toml": "upload_mb = 10\n"})
    tenant.note("MAX_TRIES is 3", PATH, 1)
    restored = tenant.note("upload_mb is 10", "limits.toml", 1, categories=["ops"])
    for seconds in (30, 60):
        tenant.remember(f"The cache TTL is {seconds} s", belief_key="ttl")
    with tenant.with_key("writer", "web") as web:
        web.remember("The cache TTL is 1 s", belief_key="ttl")
    tenant.retract(tenant.remember("Die Sicherung läuft nachts", subject="Jörg").id)
    tenant.remember("デプロイは火曜日", repo=REPO, kind="decision", idempotency_key="once")
    tenant.push({PATH: module(5), "limits.toml": "upload_mb = 20\n"})
    tenant.restore(restored.id)
    tenant.http.post("/v1/failures", json={"items": [{"type": "no_hit", "query": "ferry times"}]})
    tenant.settle()
    tenant.finish(tenant.gc())


def main():
    with Stack() as stack, Tenant(stack) as tenant:
        fill(tenant)
        with stack.database.engine.connect() as connection:
            version = connection.exec_driver_sql("SELECT * FROM alembic_version").scalar_one()
        dump = [program_path("pg_dump"), "--no-owner", libpq_url(stack.database_url)]
        with (FOLDER / f"{version}.sql").open("xb") as file:
            subprocess.run(dump, stdout=file, check=True)
        recorded = {"key": tenant.key, "replies": what_it_says(tenant)}
        text = json.dumps(recorded, indent=1, ensure_ascii=False)
        (FOLDER / f"{version}.json").write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
