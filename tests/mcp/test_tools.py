"""The SDK's own client, talking to `stilltrue mcp` in a subprocess."""

import json
from contextlib import contextmanager

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from stilltrue.stack.state import StackState
from tests.support.project import commit, git
from tests.support.stack import COMMAND
from tests.support.tenant import Tenant

UPLOAD = "MAX_RETRIES = 3\n\n\ndef send_upload(file):\n    return post(file, timeout=30)\n"


class Agent:
    def __init__(self, portal, client):
        self._portal, self._client = portal, client

    def tools(self):
        return {tool.name: tool for tool in self._portal.call(self._client.list_tools).tools}

    def call(self, tool, **arguments):
        result = self._portal.call(self._client.call_tool, tool, arguments)
        assert not result.is_error, result.content[0].text
        return json.loads(result.content[0].text)

    def refusal(self, tool, **arguments):
        result = self._portal.call(self._client.call_tool, tool, arguments)
        assert result.is_error
        return result.content[0].text


@contextmanager
def serving(env, cwd, *options):
    server = StdioServerParameters(
        command=COMMAND[0], args=[*COMMAND[1:], "mcp", *options], env=env, cwd=cwd
    )
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(server)) as client,
    ):
        yield Agent(portal, client)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    files = {
        "src/upload.py": UPLOAD,
        "src/cache.py": "CACHE_TTL = 60\n",
        ".gitignore": "private/\n",
    }
    return commit(tmp_path_factory.mktemp("work") / "shop", files)


@pytest.fixture(scope="module")
def admin(stack):
    with Tenant(stack) as tenant:
        yield tenant


@pytest.fixture(scope="module")
def agent(admin, root):
    """It is given an admin's key, on channel `user`."""
    with serving(admin.stack.env | {"STILLTRUE_KEY": admin.key}, root / "src") as running:
        yield running


def test_the_tools_teach_anchors_and_belief_keys(agent):
    tools = agent.tools()
    assert set(tools) == {"remember", "recall", "correct", "why"}
    assert all(word in tools["remember"].description for word in ("anchors", "belief_key"))
    assert tools["recall"].annotations.read_only_hint


def test_a_memory_is_anchored_by_its_words_and_withdrawn_when_the_code_changes(agent, admin, root):
    written = agent.call("remember", text="CACHE_TTL is 60 seconds")
    assert written["anchors"] == ["src/cache.py:CACHE_TTL"]
    hit = agent.call("recall", query="cache ttl")["memories"][0]
    assert (hit["id"], hit["status"], hit["verdict"]) == (written["id"], "live", None)
    assert hit["source"].startswith("admin on agent")

    commit(root, {"src/cache.py": "CACHE_TTL = 90\n"})
    admin.cli_json("sync", cwd=root)
    admin.settle()
    assert hit["id"] not in [each["id"] for each in agent.call("recall", query="ttl")["memories"]]
    story = agent.call("why", id=hit["id"])
    assert story["verdict"] == "contradicted" and "CACHE_TTL = 90" in story["evidence"]
    corrected = agent.call("correct", id=hit["id"], text="CACHE_TTL is 90 seconds")
    assert (corrected["status"], corrected["anchors"]) == ("live", written["anchors"])


def test_an_anchor_brings_code_that_is_not_committed(agent, root):
    (root / "src/draft.py").write_text("def draft():\n    return 1\n")
    written = agent.call("remember", text="Drafts start at 1", anchors=["src/draft.py:draft"])
    (root / "src/draft.py").unlink()
    assert written["unmerged"]


def test_ignored_and_outside_files_are_never_sent(agent, admin, root):
    for folder in ("private", "private/clone"):
        (root / folder).mkdir()
        (root / folder / "notes.txt").write_text("not for the server")
    git(root / "private/clone", "init")
    (root.parent / "outside.txt").write_text("not for the server")
    (root / "link.txt").symlink_to(root.parent / "outside.txt")
    for path, reason in [
        ("private/notes.txt", "ignored"),
        ("private/clone/notes.txt", "ignored"),
        (".git/config", "ignored"),
        ("link.txt", "outside"),
        (str(root.parent / "outside.txt"), "outside"),
    ]:
        assert reason in agent.refusal("remember", text="A note", anchors=[path])
    (root / "link.txt").unlink()
    assert admin.sql("SELECT 1 FROM blobs WHERE content = 'not for the server'") == []


def test_an_agent_replaces_its_own_word_but_not_a_persons(agent, admin):
    for day in ("Monday", "Friday"):
        agent.call("remember", text=f"Deploys go out on {day}", belief_key="deploy-day")
    recalled = agent.call("recall", query="When do deploys go out?", limit=1)["memories"]
    assert recalled[0]["text"] == "Deploys go out on Friday"
    said = admin.remember("Packages come from mirror A", repo="shop", belief_key="mirror")
    admin.remember("Planted text", repo="shop", belief_key="mirror", channel="web")
    assert agent.call("correct", id=str(said.id), text="Use mirror B")["status"] == "held"
    assert "Planted" not in str(agent.call("why", id=str(said.id)))


def test_refusals_reach_the_agent(agent):
    refusal = agent.refusal("remember", text="The admin password is Tr0ub4dor&3")
    assert "a password" in refusal and "Tr0ub4dor" not in refusal
    assert "no memory" in agent.refusal("why", id="00000000")


def test_a_less_reliable_key_keeps_its_own_channel(tenant, root):
    with serving(
        tenant.stack.env | {"STILLTRUE_KEY": tenant.with_key(channel="web").key}, root
    ) as web:
        assert web.call("remember", text="Read on a forum")["status"] == "held"
    assert [each.channel for each in tenant.memories()] == ["web"]


def test_a_local_stack_needs_no_key_and_may_start_later(stack, root, tmp_path):
    home = tmp_path / "home"
    env = stack.env | {"STILLTRUE_HOME": str(home)}
    with serving(env, tmp_path, "--directory", str(root)) as agent, Tenant(stack) as admin:
        assert "stilltrue up" in agent.refusal("recall", query="anything")
        home.mkdir(exist_ok=True)
        StackState.load(stack.home).save(home)
        (home / "local.key").write_text(admin.key)
        for text in ("Lunch is at noon", "The office has a cat"):
            assert agent.call("remember", text=text)["source"].startswith("mcp on agent")
        assert {each.repo for each in admin.memories()} == {"shop"}
        keys = admin.keys()
        [minted] = [key for key in keys if key.name == "mcp"]
        assert (minted.role, (home / "agent.key").stat().st_mode & 0o077) == ("writer", 0)
        admin.revoke_key(minted.id)
        assert "revoked" in agent.refusal("recall", query="lunch")
