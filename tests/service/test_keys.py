import pytest

from stilltrue import Conflict, Forbidden, QuotaExceeded, Unauthenticated


def test_only_a_keys_hash_is_stored(tenant):
    assert tenant.key not in str(tenant.sql("SELECT * FROM keys"))


def test_no_key_mints_or_names_a_more_reliable_channel(tenant):
    admin = tenant.with_key("admin", "agent")
    assert admin.remember("From a page", channel="web").status == "held"
    with pytest.raises(Forbidden):
        admin.create_key("better", channel="user")
    with pytest.raises(Forbidden):
        admin.remember("From me", channel="user")


def test_a_writer_retracts_only_its_own_and_decides_nothing_else(tenant):
    writer, theirs = tenant.with_key(), tenant.remember("The admin's note")
    own = writer.remember("The writer's joke", kind="convention")
    assert own.source.name == "writer on agent"
    assert writer.retract(own.id).status == "archived"
    for refused in (writer.retract, writer.restore, writer.promote, writer.dismiss, writer.erase):
        with pytest.raises(Forbidden):
            refused(theirs.id)


def test_an_untrusted_key_cannot_take_back_what_was_promoted(tenant):
    web = tenant.with_key("writer", "web")
    memory = tenant.promote(web.remember("The mirror is B").id)
    with pytest.raises(Forbidden):
        web.retract(memory.id)


def test_untrusted_channels_are_under_a_quota(tenant):
    tenant.change_settings(held_quota=2)
    held = [tenant.remember(f"Rumour {number}", channel="web") for number in range(2)]
    with pytest.raises(QuotaExceeded):
        tenant.remember("Rumour 2", channel="web")
    tenant.dismiss(held[0].id)
    assert tenant.remember("Rumour 2", channel="web").status == "held"


def test_a_revoked_key_stops_working_and_the_last_admin_key_cannot_be(tenant):
    writer = tenant.with_key()
    tenant.revoke_key(writer.key_id)
    with pytest.raises(Unauthenticated):
        writer.status()
    with pytest.raises(Conflict, match="last admin key"):
        tenant.revoke_key(tenant.keys()[0].id)
