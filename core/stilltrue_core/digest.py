"""Hashes that are stored, and so must never change."""

import hashlib
import json


def content_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def digest(*parts: object) -> str:
    return content_hash(json.dumps(parts, sort_keys=True, default=str))


def digest_number(*parts: object) -> int:
    """A digest that fits a Postgres bigint."""
    return int(digest(*parts)[:15], 16)
