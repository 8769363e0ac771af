"""The repository as it was where the present work branched off."""

import os
from dataclasses import dataclass

from stilltrue.check.folder import Folder, LazyTree, decoded
from stilltrue.check.history import filters_off
from stilltrue.git import run_git
from stilltrue_core.errors import InvalidInput

_REGULAR_FILE = b"100"


@dataclass(frozen=True)
class Base:
    commit: str
    tree: LazyTree


def base_of(folder: Folder, ref: str) -> Base | None:
    """None before the first commit, when everything is new."""
    if folder.is_git and ref == "HEAD" and not run_git(folder.root, "rev-list", "--all", "-1"):
        return None
    commit = _merge_base(folder, ref)
    rows = [row.split(b"\t", 1) for row in _list(folder, "ls-tree", "-r", "-z", commit)]
    entries = {os.fsdecode(path): about.split() for about, path in rows}
    differing = _list(folder, "diff-index", "--name-only", "--no-renames", "-z", commit, "--")
    changed = set(map(os.fsdecode, differing))
    blobs = {
        path: name
        for path, (mode, _, name) in entries.items()
        if path in changed and mode.startswith(_REGULAR_FILE)
    }
    old = dict(zip(blobs, _read_blobs(folder, list(blobs.values())), strict=True))
    return Base(
        commit, LazyTree(entries, lambda at: old.get(at) if at in changed else folder.tree.read(at))
    )


def _merge_base(folder: Folder, ref: str) -> str:
    if not folder.is_git:
        raise InvalidInput(f"--since needs a git repository, and {folder.root} is not in one.")
    try:
        found = run_git(folder.root, "merge-base", "--end-of-options", ref, "HEAD", offline=True)
    except InvalidInput:
        raise InvalidInput(
            f"{ref} is not a commit that shares history with HEAD. "
            "A shallow clone needs that history fetched first."
        ) from None
    return found.decode().strip()


def _list(folder: Folder, *args: str) -> list[bytes]:
    return run_git(folder.root, *filters_off(folder.root), *args, offline=True).split(b"\0")[:-1]


def _read_blobs(folder: Folder, names: list[bytes]) -> list[str | None]:
    wanted = b"".join(name + b"\n" for name in names)
    output = run_git(folder.root, "cat-file", "--batch", input=wanted, offline=True)
    texts: list[str | None] = []
    at = 0
    for _ in names:
        end = output.index(b"\n", at)
        size = output[at:end].split()[-1]
        at = end + 1 + (int(size) + 1 if size.isdigit() else 0)
        texts.append(decoded(output[end + 1 : at - 1]) if size.isdigit() else None)
    return texts
