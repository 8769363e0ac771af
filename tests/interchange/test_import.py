import json

from tests.support.project import commit

AGENTS = """\
# Shop

- `MAX_RETRIES` in `src/upload.py` is 3.
- The parser lives in `src/parser.py`.
- Never log a customer's address.

## Servers

- The server listens on port 80.
- The server listens on port 8080.
"""


def trace(tenant):
    tenant.settle()
    tables = ("memories", "belief_log", "events", "judgements", "categories")
    return [tenant.sql(f"SELECT to_jsonb(t) FROM {table} AS t ORDER BY 1") for table in tables]


def live(tenant):
    return {memory.text for memory in tenant.memories(status="live")}


def test_importing_twice_changes_nothing_whatever_was_said_in_between(tenant):
    rows = [{"text": f"The port is {port}", "belief_key": "port"} for port in (80, 8080, 80)]
    rows += [
        {"text": "Owner: Ann", "belief_key": "owner", "observed_at": "2024-03-01"},
        {"text": "Owner: Bob", "belief_key": "owner", "observed_at": "2024-02-01"},
        {"text": "Owner: Ann", "belief_key": "owner", "observed_at": "2024-01-01"},
        {"text": "From a fast clock", "observed_at": "2999-01-01", "categories": ["clocks"]},
        {"text": "Seen on a forum", "channel": "web"},
    ]
    first = tenant.interchange.import_memories(rows)
    assert (first.added, first.repeated, first.new_categories) == (6, 2, ["clocks"])
    assert live(tenant) == {"The port is 80", "Owner: Ann", "From a fast clock"}
    tenant.remember("The port is 443", belief_key="port")
    before = trace(tenant)
    again = tenant.interchange.import_memories(rows)
    assert (again.added, again.repeated, again.known) == (0, 0, len(rows))
    assert trace(tenant) == before


def test_bad_rows_are_named_by_line_across_batches_and_the_rest_are_kept(tenant, tmp_path):
    tenant.push({"a.py": "LIMIT = 1\n"})
    lines = [json.dumps({"text": f"Met on day {n}", "kind": "episode"}) for n in range(260)]
    lines[3] = "{not json"
    lines[5] = json.dumps({"text": "a", "kind": "rumour"})
    lines[255] = json.dumps({"text": "b", "repo": "shop", "anchors": ["missing.py"]})
    lines[256] = json.dumps(
        {"text": "Anchored", "repo": "shop", "anchors": ["a.py:LIMIT"], "by": 1}
    )
    lines[257] = json.dumps({"text": "c", "observed_at": "01/02/2024"})
    (tmp_path / "notes.jsonl").write_text("\n".join(lines))
    done = tenant.cli("import", "notes.jsonl", "--json", cwd=tmp_path)
    report = json.loads(done.stdout)
    assert (done.returncode, report["added"]) == (1, 256)
    assert [each["line"] for each in report["problems"]] == [4, 6, 256, 258]
    [anchored] = tenant.memories(repo="shop")
    imported = tenant.history(anchored.id)[1]
    assert anchored.anchors[0].symbol == "LIMIT"
    assert (imported.reason, imported.detail) == (
        "Imported from notes.jsonl:257.",
        {"metadata": {"by": 1}},
    )
    assert tenant.recalled("day 259", repo=None)[0] == "Met on day 259"


def test_a_key_imports_no_more_than_it_could_write(tenant):
    tenant.change_settings(held_quota=2)
    agent, web = tenant.with_key(), tenant.with_key(channel="web")
    outcome = agent.interchange.import_memories([{"text": "a", "channel": "user"}, {"text": "b"}])
    assert "more reliable" in outcome.problems[0].reason
    rows = [{"text": "c", "categories": ["planted"]}, *({"text": text} for text in "def")]
    assert [each.index for each in web.interchange.import_memories(rows).problems] == [0, 3]
    stored = [(each.text, each.channel, each.status) for each in tenant.memories()]
    assert stored == [("e", "web", "held"), ("d", "web", "held"), ("b", "agent", "live")]
    reader = tenant.with_key("reader")
    assert reader.http.post("/v1/import", json={"items": []}).status_code == 403


def test_the_claims_of_instruction_files_are_watched_from_then_on(tenant, tmp_path):
    files = {"AGENTS.md": AGENTS, "CLAUDE.md": AGENTS, "src/upload.py": "MAX_RETRIES = 3\n"}
    root = commit(tmp_path / "shop", files)
    report = tenant.cli_json("import", ".", cwd=root)
    assert report["added"] == 4
    assert [(each["path"], each["line"]) for each in report["skipped"]] == [
        ("AGENTS.md", 4),
        ("CLAUDE.md", 4),
    ]
    tenant.settle()
    assert len(live(tenant)) == 4
    [convention] = tenant.memories(kind="convention")
    assert convention.text == "Shop: Never log a customer's address."

    commit(root, {"src/upload.py": "import os\n\nMAX_RETRIES = 3\n"})
    tenant.cli_json("sync", cwd=root)
    before = trace(tenant)
    assert tenant.cli_json("import", "CLAUDE.md", cwd=root)["known"] == 4
    assert trace(tenant) == before

    edited = AGENTS.replace("port 8080", "port 443")
    commit(root, {"src/upload.py": "MAX_RETRIES = 5\n", "AGENTS.md": edited})
    tenant.cli_json("sync", cwd=root)
    tenant.settle()
    [broken] = tenant.memories(verdict="contradicted")
    assert "MAX_RETRIES" in broken.text
    assert tenant.cli_json("import", "AGENTS.md", "--prune", cwd=root)["retracted"] == 1
    ports = {text.rpartition(" ")[2] for text in live(tenant) if "port" in text}
    assert ports == {"80.", "443."}
