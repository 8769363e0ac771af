"""Listing and editing categories."""

from contextlib import suppress
from uuid import UUID

from sqlalchemy import any_, delete, literal, update
from sqlalchemy.exc import IntegrityError

from stilltrue_api.access import Caller
from stilltrue_api.paging import Paging
from stilltrue_core.errors import Conflict, NotFound, Unavailable
from stilltrue_core.wire import categories as wire
from stilltrue_core.wire.base import Page
from stilltrue_schema import categories
from stilltrue_schema.database import Transaction
from stilltrue_schema.memories import ids_by_repo
from stilltrue_schema.tables import Category, Memory


def list_categories(caller: Caller, paging: Paging) -> Page[wire.Category]:
    with caller.transaction() as tx:
        listed = categories.advertised(tx, caller.services.config)
    start = int(paging.cursor or 0)
    end = start + paging.limit
    return Page(items=listed[start:end], next=str(end) if end < len(listed) else None)


def create_category(caller: Caller, new: wire.NewCategory) -> tuple[wire.Category, bool]:
    caller.require("writer")
    with caller.transaction() as tx:
        made = categories.create_category(
            tx, caller.services.config, new.name, new.description or ""
        )
    embed_categories(caller)
    return made


def change_category(
    caller: Caller, category_id: UUID, change: wire.CategoryChange
) -> wire.Category:
    caller.require("writer")
    try:
        with caller.transaction() as tx:
            category = _find(tx, caller, category_id)
            if change.name not in (None, category.name):
                _refuse_if_configured(category, "renamed")
            if given := change.model_dump(exclude_none=True):
                tx.execute(update(Category).where(Category.id == category_id).values(given))
            changed = _find(tx, caller, category_id)
    except IntegrityError:
        raise Conflict(f"There is already a category named {change.name!r}.") from None
    embed_categories(caller)
    return changed


def delete_category(caller: Caller, category_id: UUID) -> None:
    """Its memories stay, and are filed again."""
    caller.require("admin")
    with caller.transaction() as tx:
        _refuse_if_configured(_find(tx, caller, category_id), "deleted")
        tx.execute(delete(Category).where(Category.id == category_id))
        filed_there = literal(category_id) == any_(Memory.category_ids)
        categories.request_filing(tx, ids_by_repo(tx, filed_there))


def chosen_ids(caller: Caller, names: list[str] | None) -> list[UUID] | None:
    """A writer's choice of categories, or None where it leaves the choice to the workers."""
    if names is None:
        if caller.key.tenant_id not in caller.services.tenants_embedded:
            embed_categories(caller)
        return None
    with caller.transaction() as tx:
        return categories.resolve_categories(tx, caller.services.config, names)


def embed_categories(caller: Caller) -> None:
    """This process has the model loaded anyway, so it spares every worker from loading it."""
    services = caller.services
    if services.config.scorer_api == "builtin":
        with caller.transaction() as tx:
            listed = categories.advertised(tx, services.config)
        with suppress(Unavailable), caller.transaction() as tx:
            categories.category_vectors(tx, services.embedder, listed)
            services.tenants_embedded.add(tx.tenant_id)


def _find(tx: Transaction, caller: Caller, category_id: UUID) -> wire.Category:
    for category in categories.advertised(tx, caller.services.config):
        if category.id == category_id:
            return category
    raise NotFound(f"There is no category {category_id}.")


def _refuse_if_configured(category: wire.Category, action: str) -> None:
    if category.configured:
        raise Conflict(
            f"{category.name!r} comes from the operator's config, so it cannot be {action}. "
            "Set `categories` in stilltrue.toml to a list without it first."
        )
