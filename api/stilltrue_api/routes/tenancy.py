from uuid import UUID

from fastapi import APIRouter

from stilltrue_api.operations import keys, settings
from stilltrue_api.routes.shared import Calling
from stilltrue_core.wire import tenancy as wire
from stilltrue_core.wire.base import Page

router = APIRouter(tags=["tenant"])


@router.get("/settings")
def read_settings(caller: Calling) -> wire.Settings:
    return caller.settings


@router.patch("/settings")
def change_settings(caller: Calling, change: wire.SettingsChange) -> wire.Settings:
    return settings.change_settings(caller, change)


@router.put("/calibration")
def apply_calibration(caller: Calling, calibration: wire.Calibration) -> wire.Settings:
    return settings.apply_calibration(caller, calibration)


@router.post("/keys", status_code=201)
def create_key(caller: Calling, wanted: wire.NewKey) -> wire.MintedKey:
    return keys.create_key(caller, wanted)


@router.get("/keys")
def list_keys(caller: Calling) -> Page[wire.Key]:
    return Page(items=keys.list_keys(caller))


@router.delete("/keys/{id}")
def revoke_key(
    caller: Calling, id: UUID, withdraw: bool = False, body: wire.Revocation | None = None
) -> wire.Key:
    """`withdraw` may stand in the query or in the body."""
    return keys.revoke_key(caller, id, withdraw=withdraw or (body is not None and body.withdraw))
