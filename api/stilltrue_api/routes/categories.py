from uuid import UUID

from fastapi import APIRouter, Response

from stilltrue_api.operations import categories
from stilltrue_api.routes.shared import Calling, Paged
from stilltrue_core.wire import categories as wire
from stilltrue_core.wire.base import Page

router = APIRouter(tags=["categories"])


@router.get("/categories")
def list_categories(caller: Calling, paging: Paged) -> Page[wire.Category]:
    """List categories: the configured ones in their order, then the others by name."""
    return categories.list_categories(caller, paging)


@router.post(
    "/categories",
    status_code=201,
    responses={200: {"model": wire.Category, "description": "It exists, and was left as it is"}},
)
def create_category(caller: Calling, new: wire.NewCategory, response: Response) -> wire.Category:
    """Writer. Create a category."""
    category, created = categories.create_category(caller, new)
    response.status_code = 201 if created else 200
    return category


@router.patch("/categories/{id}")
def change_category(caller: Calling, id: UUID, change: wire.CategoryChange) -> wire.Category:
    """Writer. Rename or describe a category."""
    return categories.change_category(caller, id, change)


@router.delete("/categories/{id}", status_code=204)
def delete_category(caller: Calling, id: UUID) -> None:
    """Admin. Delete a category; its memories are filed anew."""
    categories.delete_category(caller, id)
