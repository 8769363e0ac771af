"""Every process sees the same list, across restarts, and the LLM is shown exactly that."""

import json

import httpx
import psycopg

from tests.support.stack import Stack
from tests.support.tenant import Tenant

CONFIG = """
categories = [
    {{name = "zoo", description = "{}"}},
    {{name = "Art", description = "Paintings."}},
    {{name = "zoo", description = "Listed twice."}},
]
"""


def asked_to_file(scorer):
    return [asked for asked in scorer.requests if asked.kind == "category"]


def shown(asked):
    lines = asked.blocks["categories"].split("\n")
    return [tuple(json.loads(line.partition(" ")[2])) for line in lines]


def listed(tenant):
    return [(each.name, each.description) for each in tenant.categories.list()]


def write_and_file(tenant, text):
    memory = tenant.remember(text, kind="episode")
    tenant.settle()
    return tenant.get(memory.id)


def test_the_list_reaches_the_categoriser_before_and_after_a_restart(scorer, tmp_path):
    scorer.script = lambda asked: asked.note.split()[0]
    config = tmp_path / "stilltrue.toml"
    config.write_text(CONFIG.format("Animals."))
    environment = {"STILLTRUE_CONFIG": config, "STILLTRUE_WORKERS": 2}
    with Stack(environment | scorer.environment("chat")) as stack, Tenant(stack) as tenant:
        assert listed(tenant) == [("zoo", "Animals."), ("Art", "Paintings.")]
        for name in ("ops", "OPS"):
            tenant.categories.create(name, "At first.")
        assert write_and_file(tenant, "OPS is loud.").categories == ["OPS"]
        tenant.categories.change("ops", description="Paging.")
        tenant.categories.change("zoo", description="Overruled.")
        assert write_and_file(tenant, "zoo is open.").categories == ["zoo"]
        run_time = [("OPS", "At first."), ("ops", "Paging.")]
        expected = [("zoo", "Animals."), ("Art", "Paintings."), *run_time]
        assert shown(asked_to_file(scorer)[-1]) == listed(tenant) == expected

        ids = [each.id for each in tenant.categories.list()]
        config.write_text(CONFIG.format("Beasts."))
        for role in ("api", "worker"):
            stack.stop(role)
            stack.start(role)
        assert write_and_file(tenant, "ops is quiet.").categories == ["ops"]
        assert shown(asked_to_file(scorer)[-1]) == [("zoo", "Beasts."), *expected[1:]]
        assert [each.id for each in tenant.categories.list()] == ids

        with psycopg.connect(stack.database_url, autocommit=True) as db:
            db.execute("REVOKE SELECT ON categories FROM stilltrue_tenant")
        assert not httpx.get(f"{stack.url}/readyz").is_success


def test_only_what_a_change_affects_costs_a_call(judged, scorer):
    scorer.script = lambda asked: asked.note.split()[0]
    judged.categories.create("ops")
    judged.remember("ops was chosen.", kind="episode", categories=["data"])
    _, gone, later = (write_and_file(judged, f"{name} it is.") for name in ("data", "ops", "art"))
    assert later.categories == []

    def calls_of_a_rebuild():
        scorer.requests.clear()
        judged.settle()
        judged.finish(judged.rebuild())
        return len(asked_to_file(scorer))

    assert len(asked_to_file(scorer)) == 3
    assert calls_of_a_rebuild() == 0
    judged.categories.delete("ops")
    judged.settle()
    assert [asked.note for asked in asked_to_file(scorer)] == [gone.text]
    assert calls_of_a_rebuild() == 0
    judged.categories.create("art")
    assert calls_of_a_rebuild() == 3
    assert judged.get(later.id).categories == ["art"]
