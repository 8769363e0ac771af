"""Categories."""

from uuid import UUID

from stilltrue_core.wire.base import Name, Prose, Reply, Request


class NewCategory(Request):
    name: Name
    description: Prose | None = None
    """What belongs in it. The categoriser goes by this."""


class CategoryChange(Request):
    """Only the fields that are given change."""

    name: Name | None = None
    description: Prose | None = None


class Category(Reply):
    id: UUID
    name: str
    description: str
    configured: bool
    """The operator's config lists it, so it keeps that name and description."""
