import random
import string

import pytest

from stilltrue import InvalidInput
from stilltrue_core.credentials import find_secret

LETTERS = string.ascii_letters + string.digits


def noise(length, alphabet=LETTERS, seed=1):
    """Made here, so that no scanner takes this file for a leak."""
    return "".join(random.Random(seed).choices(alphabet, k=length))


SECRETS = [
    ("AWS", "Deploy with AKIA" + noise(16, string.ascii_uppercase + "234567")),
    ("GitHub", f"CI uses ghp_{noise(36)}."),
    ("GitLab", f"`glpat-{noise(20)}`"),
    ("Anthropic", f"key sk-ant-api03-{noise(80)}"),
    ("OpenAI", f"OPENAI_API_KEY=sk-proj-{noise(48)}"),
    ("Stripe", f"sk_live_{noise(24)}"),
    ("Slack", f"xoxb-{noise(12, string.digits)}-{noise(24)}"),
    ("Google", f"AIza{noise(35)}"),
    ("Stilltrue", f"STILLTRUE_KEY=st_{noise(43)}"),
    ("Web Token", f"eyJ{noise(20)}.eyJ{noise(30)}.{noise(43)}"),
    ("private key", "-----BEGIN RSA PRIVATE" + f" KEY-----\n{noise(64)}\n"),
    ("in a URL", f"postgres://app:{noise(14)}7@db.internal/shop"),
    ("Authorization", f"Send Authorization: Bearer {noise(40)}"),
    ("password", "The password for the staging database is Tr0ub4dor&3."),
    ("password", "DB_PASSWORD=hunter2hunter2"),
    ("API key", f'aws_secret_access_key = "{noise(40)}"'),
    ("API key", f"The Datadog API key is {noise(32, string.hexdigits[:16])}"),
]


@pytest.mark.parametrize(("kind", "text"), SECRETS)
def test_a_secret_is_named_by_its_kind(kind, text):
    assert kind in find_secret(text)


@pytest.mark.parametrize(
    "text",
    [
        "Fixed in 3f786850e387550fdab836ed7e6dc881de23001b, reverted in 89e6c98d.",
        "The tenant is 123e4567-e89b-42d3-a456-426614174f0a.",
        "The idempotency token is 123e4567-e89b-42d3-a456-426614174f0a.",
        f"The image is app@sha256:{noise(64, string.hexdigits[:16])}",
        "Set GITHUB_TOKEN=ghp_" + "x" * 36,
        "OPENAI_API_KEY=sk-your-key-goes-here-and-is-rather-long",
        "AWS documents AKIAIOSFODNN7" + "EXAMPLE as its sample key.",
        "The password is in DB_PASSWORD_V2, and the token is ${{ secrets.NPM_TOKEN }}.",
        "password = os.environ['DB2_PASSWORD']",
        "password: <your-password-1>",
        "DATABASE_URL=postgres://app:${PASSWORD}@db.internal/shop",
        "Tests use postgres://postgres:postgres@db:5432 and redis://:s3cret99@localhost.",
        "The password is bcrypt-hashed, and the password is sha256-hashed in v1.",
        "The password is argon2id with a minimum of 12 characters.",
        "The secret is kept at secret/data/prod/s3-uploader-v2.",
        "The token is refreshOAuth2AccessTokenIfExpired's return value.",
        "The API key is base64url-encoded; password_min_length=12; max_token=100000000",
        "Key files begin with -----BEGIN PRIVATE" + " KEY----- and are never committed.",
        "The class sk-learn-compatible-estimator-wrapper-base is deprecated.",
        "Send Authorization: Bearer YOUR_ACCESS_TOKEN_GOES_HERE",
        "st_compute_bounding_box_of_all_geometries_in_x is slow.",
    ],
)
def test_names_placeholders_and_hashes_pass(text):
    assert find_secret(text) is None


def test_every_way_in_refuses_a_secret_without_repeating_it(tenant):
    secret = f"ghp_{noise(36)}"
    text = f"CI pushes with {secret}"
    known = tenant.remember("CI pushes with a token")
    reasons = [tenant.interchange.import_memories([{"text": text}]).problems[0].reason]
    reasons += [
        tenant.interchange.import_memories([{"text": "CI", "metadata": {"a": secret}}])
        .problems[0]
        .reason
    ]
    for write in (lambda: tenant.remember(text), lambda: tenant.correct(known.id, text)):
        with pytest.raises(InvalidInput) as refusal:
            write()
        reasons.append(str(refusal.value))
    assert all("a GitHub token" in reason and secret[4:12] not in reason for reason in reasons)
    assert [memory.id for memory in tenant.memories()] == [known.id]
    assert secret not in tenant.stack.logs()
