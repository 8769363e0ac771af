from fastapi import APIRouter

from stilltrue_api.operations import sync
from stilltrue_api.routes.shared import Calling
from stilltrue_core.wire import repos as wire
from stilltrue_core.wire.base import Name, Page

router = APIRouter(tags=["repos"])


@router.post("/sync", status_code=202)
def sync_repo(caller: Calling, push: wire.Sync) -> wire.Synced:
    return sync.sync(caller, push)


@router.post("/blobs/missing")
def find_missing_files(caller: Calling, offer: wire.Hashes) -> wire.Missing:
    return wire.Missing(missing=sync.find_missing(caller, offer.hashes))


@router.post("/blobs", status_code=204)
def upload_files(caller: Calling, upload: wire.Upload) -> None:
    sync.upload(caller, upload.texts)


@router.get("/repos")
def list_repos(caller: Calling, name: Name | None = None) -> Page[wire.Repo]:
    return Page(items=sync.list_repos(caller, name))
