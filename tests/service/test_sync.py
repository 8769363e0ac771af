import pytest

from stilltrue import Conflict, Forbidden
from stilltrue_core.digest import content_hash
from tests.support.code import PATH, module, tries_note
from tests.support.tenant import REPO


def test_a_sync_makes_stale_only_the_memories_that_watch_a_changed_file(tenant):
    tenant.change_settings(auto_verify=False)
    tenant.push({"other.py": "X = 1\n"})
    watcher, bystander = tries_note(tenant), tenant.note("X is 1", "other.py", 1)

    synced = tenant.push({PATH: module(5), "other.py": "X = 1\n"}, wait=False)

    assert (synced.stale, synced.changed) == (1, 1)
    assert tenant.get(bystander.id).status == "live"
    tenant.recall("MAX_TRIES", repo=REPO)
    stale = tenant.get(watcher.id)
    assert (stale.status, stale.verdict, stale.reason) == ("stale", None, f"{PATH} changed.")


def test_a_sync_out_of_order_is_refused_with_the_head(tenant):
    tenant.sync(REPO, "a", {PATH: module()})
    with pytest.raises(Conflict) as refusal:
        tenant.sync(REPO, "c", {PATH: module(5)}, parent="b")
    assert refusal.value.facts == {"head": "a"}
    assert tenant.repos()[0].revision == "a"


def test_the_head_again_changes_nothing(tenant):
    memory = tries_note(tenant)
    again = tenant.sync(REPO, "r1", {PATH: module(5)}, parent="r0")
    assert (again.stale, tenant.finish(again.job).state) == (0, "done")
    assert tenant.get(memory.id).status == "live"


def test_a_full_sync_deletes_the_files_that_it_leaves_out(tenant):
    memory = tries_note(tenant)
    tenant.push({"other.py": "X = 1\n"}, full=True)
    assert tenant.get(memory.id).verdict == "contradicted"


def test_a_skipped_file_is_unknown_and_not_gone(tenant):
    memory = tries_note(tenant)
    tenant.push({}, skipped=[PATH], full=True)
    assert tenant.get(memory.id).verdict == "inconclusive"
    tenant.push({PATH: module()})
    assert tenant.get(memory.id).status == "live"


def test_files_can_be_named_by_the_hash_of_an_upload(tenant):
    hashes = {PATH: content_hash(module())}
    with pytest.raises(Conflict, match="never uploaded"):
        tenant.sync(REPO, "a", hashes=hashes)
    assert tenant.missing(hashes.values()) == list(hashes.values())
    tenant.upload([module()])
    assert tenant.missing(hashes.values()) == []
    assert tenant.sync(REPO, "a", hashes=hashes).changed == 1


def test_a_definition_in_another_file_is_watched_too(tenant):
    caller = "from config import RETRIES\n\n\ndef fetch():\n    return get(tries=RETRIES)\n"
    tenant.push({"config.py": "RETRIES = 3\n", "fetch.py": caller})
    memory = tenant.note("fetch uses RETRIES, which is 3", "fetch.py", 4, 5)
    tenant.push({"config.py": "RETRIES = 9\n"})
    assert tenant.get(memory.id).verdict == "contradicted"


def test_code_that_moves_is_followed_and_watched_in_its_new_file(tenant):
    memory = tries_note(tenant)
    tenant.push({PATH: None, "lib/sending.py": module(top="import os\n\n")})
    moved = tenant.get(memory.id)
    assert (moved.verdict, moved.anchors[0].path, moved.anchors[0].start) == (
        "unchanged",
        "lib/sending.py",
        3,
    )
    tenant.push({"lib/sending.py": module(5)})
    assert tenant.get(memory.id).verdict == "contradicted"


def test_code_that_is_deleted_and_later_appears_elsewhere_brings_its_memory_back(tenant):
    memory = tries_note(tenant)
    tenant.push({PATH: None})
    tenant.finish(tenant.gc())
    assert tenant.get(memory.id).status == "archived"
    tenant.push({"lib/sending.py": module()})
    assert tenant.get(memory.id).status == "live"


def test_the_tracked_line_cannot_contradict_a_memory_of_unmerged_code(tenant):
    tenant.push({PATH: module()})
    anchor = {"path": PATH, "start": 1, "content": module(7)}
    memory = tenant.remember("MAX_TRIES is 7", repo=REPO, anchors=[anchor])

    tenant.push({PATH: module(4)})
    waiting = tenant.get(memory.id)
    assert (waiting.status, waiting.unmerged, waiting.verdict) == ("live", True, None)

    tenant.sql("UPDATE memories SET unmerged_since = now() - interval '31 days'")
    assert [each.review for each in tenant.memories(review=True)] == ["unmerged"]

    tenant.push({PATH: module(7, timeout=5)})
    assert not tenant.get(memory.id).unmerged
    tenant.push({PATH: module(8)})
    assert tenant.get(memory.id).verdict == "contradicted"


def test_an_edit_elsewhere_in_the_brought_file_does_not_make_it_unmerged(tenant):
    tenant.push({PATH: module()})
    anchor = {"path": PATH, "start": 2, "content": module(timeout=1, top="import os\n")}
    memory = tenant.remember("MAX_TRIES is 3", repo=REPO, anchors=[anchor])
    assert (memory.unmerged, memory.anchors[0].start) == (False, 1)


@pytest.mark.parametrize(("role", "channel"), [("reader", "user"), ("admin", "web")])
def test_readers_and_untrusted_channels_may_not_sync(tenant, role, channel):
    with pytest.raises(Forbidden):
        tenant.with_key(role, channel).sync(REPO, "a", {PATH: module()})
