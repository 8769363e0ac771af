"""Categories through the API and the command line, filed by embedding."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from stilltrue_core.categories import BUILT_IN
from stilltrue_core.errors import Conflict, Forbidden, InvalidInput, NotFound
from tests.support.tenant import Tenant

BILLING = "Invoices, payments, refunds and credit cards."
REFUNDS = "A refund reaches the customer's credit card five days after the invoice is cancelled."


def names(tenant):
    return [each.name for each in tenant.categories.list()]


def filed(tenant, memory):
    tenant.settle()
    return tenant.get(memory.id).categories


def test_with_an_empty_config_every_built_in_name_has_a_row(tenant):
    listed = tenant.http.get("/v1/categories").json()
    assert [each["name"] for each in listed["items"]] == list(BUILT_IN)
    assert listed["next"] is None
    rows = tenant.sql("SELECT CAST(id AS text), name FROM categories")
    assert set(rows) == {(each["id"], each["name"]) for each in listed["items"]}


def test_creates_of_one_name_at_once_give_one_row_and_one_line(tenant):
    def create(description):
        return tenant.http.post("/v1/categories", json={"name": "ops", "description": description})

    with ThreadPoolExecutor(3) as pool:
        replies = list(pool.map(create, "abc"))
    assert sorted(reply.status_code for reply in replies) == [200, 200, 201]
    assert len({reply.text for reply in replies}) == 1
    assert names(tenant) == [*BUILT_IN, "ops"]
    assert tenant.sql("SELECT count(*) FROM categories WHERE name = 'ops'") == [(1,)]


def test_case_variants_are_two_categories(tenant):
    lower, upper = tenant.categories.create("ops"), tenant.categories.create("OPS")
    assert lower.id != upper.id
    assert names(tenant)[-2:] == ["OPS", "ops"]
    tenant.remember("The pager rotates on Mondays.", categories=["ops"])
    tenant.remember("The pager is tested on Fridays.", categories=["OPS"])
    assert tenant.recalled("pager", category="OPS") == ["The pager is tested on Fridays."]
    assert [m.text for m in tenant.memories(category="ops")] == ["The pager rotates on Mondays."]


def test_an_unknown_name_is_refused_and_nothing_is_written(tenant):
    with pytest.raises(InvalidInput, match=r"no category 'Testing'.*testing"):
        tenant.remember("Tests run with pytest.", categories=["Testing"])
    assert not list(tenant.memories())


def test_workers_file_by_the_vectors_that_the_api_stored(tenant):
    tenant.categories.create("billing", BILLING)
    assert tenant.sql("SELECT count(*) FROM categories WHERE embedding IS NULL") == [(0,)]
    assert filed(tenant, tenant.remember(REFUNDS)) == ["billing"]
    assert filed(tenant, tenant.remember("Run the unit tests with pytest -x.")) == ["testing"]
    assert filed(tenant, tenant.remember("Otters sleep afloat, paw in paw.")) == []


def test_a_writers_choice_outlasts_a_rebuild_and_a_correction(tenant):
    memory = tenant.remember(REFUNDS, categories=["people", "data", "people"])
    tenant.categories.create("billing", BILLING)
    assert tenant.finish(tenant.rebuild()).report["to_file"] == 0
    assert filed(tenant, memory) == ["people", "data"]
    assert tenant.correct(memory.id, "A refund takes a week.").categories == ["people", "data"]


def test_a_repeat_may_choose_only_on_a_trusted_channel(tenant):
    for channel, expected in (("agent", ["people"]), ("web", ["data"])):
        memory = tenant.remember(REFUNDS, channel=channel, categories=["data"])
        tenant.remember(REFUNDS, channel=channel, categories=["people"])
        assert filed(tenant, memory) == expected


def test_rebuild_refiles_under_a_new_category_and_a_dry_run_does_not(tenant):
    memory = tenant.remember(REFUNDS)
    before = filed(tenant, memory)
    tenant.categories.create("billing", BILLING)
    assert tenant.finish(tenant.rebuild(dry_run=True)).report["to_file"] == 1
    assert filed(tenant, memory) == before
    assert tenant.finish(tenant.rebuild()).report["filed"] == 1
    assert filed(tenant, memory) == ["billing"]
    assert tenant.finish(tenant.rebuild()).report["to_file"] == 0


def test_renaming_keeps_the_memories_and_deleting_refiles_them(tenant):
    tenant.categories.create("qa")
    only = tenant.remember("Run the unit tests with pytest -x.", categories=["qa"])
    also = tenant.remember("Fixtures live in conftest.py.", categories=["qa", "people"])
    tenant.categories.change("qa", name="quality")
    assert filed(tenant, only) == ["quality"]
    tenant.categories.delete("quality")
    assert (filed(tenant, only), filed(tenant, also)) == (["testing"], ["people"])
    assert names(tenant) == list(BUILT_IN)


def test_configured_names_and_taken_names_are_kept(tenant):
    tenant.categories.create("ops")
    with pytest.raises(Conflict, match="already a category named 'testing'"):
        tenant.categories.change("ops", name="testing")
    with pytest.raises(Conflict, match="config"):
        tenant.categories.change("testing", name="qa")
    with pytest.raises(Conflict, match="config"):
        tenant.categories.delete("testing")
    assert names(tenant) == [*BUILT_IN, "ops"]


@pytest.mark.parametrize(("role", "channel"), [("admin", "web"), ("reader", "user")])
def test_untrusted_channels_and_readers_only_read(tenant, role, channel):
    ours = tenant.categories.create("ops")
    with tenant.with_key(role, channel) as other:
        for edit in (
            lambda: other.categories.create("spam"),
            lambda: other.categories.change(ours.id, description="Everything."),
            lambda: other.categories.delete(ours.id),
        ):
            with pytest.raises(Forbidden):
                edit()
        assert other.categories.list()[-1] == ours


def test_another_tenant_sees_none_of_it(tenant, stack):
    ours = tenant.categories.create("ops")
    with Tenant(stack) as other:
        assert "ops" not in names(other)
        with pytest.raises(NotFound):
            other.categories.change(ours.id, name="mine")
        with pytest.raises(NotFound):
            other.categories.delete(ours.id)


def test_the_command_line(tenant):
    assert tenant.cli_json("categories", "create", "ops", "[red]Paging\x1b")["name"] == "ops"
    assert "[red]Paging\\x1b" in tenant.cli("categories").stdout
    assert "config's description wins" in tenant.cli("categories", "describe", "data", "x").stderr
    assert tenant.cli_json("categories", "rename", "ops", "on-call")["name"] == "on-call"
    tenant.cli_json("categories", "delete", "on-call")
    assert names(tenant) == list(BUILT_IN)
