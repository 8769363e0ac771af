"""Bad input gets a problem document that names the cause, and changes nothing."""

import json

import pytest

from stilltrue_core import limits
from tests.support.code import PATH, module
from tests.support.tenant import REPO, Tenant


@pytest.fixture(scope="module")
def tenant(stack):
    with Tenant(stack) as shared:
        shared.push({PATH: module()})
        yield shared


def anchored(**anchor):
    return {"text": "A note", "repo": REPO, "anchors": [{"path": PATH, **anchor}]}


def push(files):
    return {"repo": REPO, "revision": "bad", "files": {"fine.py": "A = 1", **files}}


CASES = [
    ("POST /v1/memories", {"text": "a\x00b"}, "NUL"),
    ("POST /v1/memories", {"text": "a\ud800b"}, "surrogate"),
    ("POST /v1/memories", {"text": "a", "subject": "\udc00"}, "surrogate"),
    ("POST /v1/memories", {"text": " \n"}, "blank"),
    ("POST /v1/memories", {"text": "a" * (limits.MEMORY_CHARACTERS + 1)}, "20000"),
    ("POST /v1/memories", {"text": "a", "belief_key": "é" * 128}, "255 bytes"),
    ("POST /v1/memories", {"text": "a", "kind": "rumour"}, "convention"),
    ("POST /v1/memories", {"text": "a", "channel": "gossip"}, "no channel"),
    ("POST /v1/memories", {"text": "a", "anchor": []}, "anchor"),
    ("POST /v1/memories", {"text": "a", "observed_at": "0001-01-01T00:00:00+10:00"}, "1900"),
    ("POST /v1/memories", {"text": "a", "anchors": [{"path": PATH}]}, "need a repo"),
    ("POST /v1/memories", anchored(start=1, end=99), "outside"),
    ("POST /v1/memories", anchored(start=5, end=2), "before its start"),
    ("POST /v1/memories", anchored(start=0), "start"),
    ("POST /v1/memories", anchored(symbol="absent"), "does not define"),
    ("POST /v1/memories", anchored(path="src/absent.py"), "not in the repository"),
    ("POST /v1/memories", anchored(path="../etc/passwd"), "'..'"),
    ("POST /v1/memories", anchored(start=9, content="A = 1\n"), "outside"),
    ("POST /v1/memories", anchored() | {"repo": "unsynced"}, "not been synced"),
    ("POST /v1/sync", push({"a/../../b": ""}), "'..'"),
    ("POST /v1/sync", push({"/etc/passwd": ""}), "relative"),
    ("POST /v1/sync", push({"a\ud800": ""}), "surrogate"),
    ("POST /v1/sync", push({"a.bin": "\x00"}), "NUL"),
    ("POST /v1/sync", push({"big.txt": "a" * (limits.FILE_BYTES + 1)}), "over the limit"),
    ("POST /v1/recall", {"query": "\x00"}, "NUL"),
    ("POST /v1/recall", {"query": "a", "limit": 0}, "limit"),
    ("PATCH /v1/settings", {"support_threshold": 1.5, "log_failures": True}, "support_threshold"),
    ("PATCH /v1/settings", {"support_threshold": float("nan")}, "support_threshold"),
    ("PATCH /v1/settings", {"log_failure": True}, "log_failure"),
    ("GET /v1/memories?cursor=x", None, "cursor"),
    ("GET /v1/memories?repo=%00", None, "NUL"),
]


@pytest.mark.parametrize(("route", "body", "cause"), CASES, ids=[case[2] for case in CASES])
def test_it_is_refused_with_its_cause(tenant, route, body, cause):
    method, url = route.split()
    reply = tenant.http.request(method, url, content=json.dumps(body))
    assert (reply.status_code, reply.headers["content-type"]) == (422, "application/problem+json")
    assert cause in reply.json()["detail"]
    assert (list(tenant.memories()), tenant.repos()[0].revision) == ([], "r1")
    assert not tenant.settings().log_failures


@pytest.mark.parametrize("body", [b'{"text": ', b"\xff\xfe\xfd", b"[" * 100_000])
def test_a_body_that_is_not_json_is_refused(tenant, body):
    assert tenant.http.post("/v1/memories", content=body).status_code == 400


@pytest.mark.parametrize("chunked", [False, True])
def test_an_oversized_body_is_refused(tenant, chunked):
    body = b" " * (limits.BODY_BYTES + 1)
    reply = tenant.http.post("/v1/memories", content=iter([body]) if chunked else body)
    assert (reply.status_code, "8 MiB" in reply.json()["detail"]) == (413, True)


def test_a_path_that_is_no_id_is_not_found(tenant):
    assert {tenant.http.get(f"/v1/memories/{id}").status_code for id in ("nope", "ab", "%00")} == {
        404
    }
