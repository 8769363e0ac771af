"""Whether a folder holds as many providers, packages or files as a claim says."""

import re
from collections.abc import Iterator

from stilltrue_core.instructions import wording
from stilltrue_core.instructions.entries import diagram_folder
from stilltrue_core.instructions.layout import is_within
from stilltrue_core.instructions.mentions import group, heads, mentions
from stilltrue_core.instructions.model import Mention, Outcome
from stilltrue_core.instructions.scope import Scope

# Only things that get a file or a folder each can be counted without reading the code.
_COUNTED = re.compile(
    r"(?<![\w.~≈>+-])(?<!about )(?<!over )(?<!around )(\d{1,3}) (?:\w+ )?(?:providers|adapters"
    r"|backends|drivers|integrations|plugins|packages|crates|modules|files|workflows)\b"
)
_SCAFFOLDING = re.compile(
    r"[_.].*|.*\.md|(?:base|index|mod|configs?|types?|utils?|common|factory|tests?)(?:\..*)?"
)
_COUNT_CELL = re.compile(r"^([\w ]+) \| (?:.* \| )?(\d{1,3})(?: \||$)")


def check_counts(scope: Scope) -> Iterator[Outcome]:
    claim = scope.claim
    counted = _COUNTED.findall(claim.text)
    if len(counted) == 1 and (folder := _listed_folder(scope)):
        yield from (_compare(scope, group(it, 1), folder) for it in _COUNTED.finditer(claim.text))
        return
    row = _COUNT_CELL.match(claim.text) if "count" in map(str.lower, claim.columns) else None
    if row and (folder := _folder_called(scope, row[1])):
        yield _compare(scope, group(row, 2), folder)


def _listed_folder(scope: Scope) -> str | None:
    claim = scope.claim
    first = next(iter(mentions(claim)), None)
    if first is None or not heads(claim, first):
        return None
    parent = diagram_folder(scope) if claim.kind == "entry" else None
    found = scope.find(first.text, scope.bases if parent is None else [parent])
    return found if found and scope.repo.layout.is_folder(found) else None


def _folder_called(scope: Scope, title: str) -> str | None:
    name = title.lower().replace(" ", "_")
    spellings = {name, name.removesuffix("s"), name.replace("_", "-")}
    found = [at for spelling in spellings for at in scope.repo.layout.ending_in(spelling)]
    found = [at for at in found if is_within(at, scope.claim.file.folder)]
    depth = min((at.count("/") for at in found), default=0)
    nearest = [at for at in found if at.count("/") == depth and scope.repo.layout.is_folder(at)]
    return nearest[0] if len(nearest) == 1 else None


def _compare(scope: Scope, stated: Mention, folder: str) -> Outcome:
    """Some of a folder's entries may be helpers, so only a count well below them is too low."""
    children = scope.repo.layout.children(folder)
    count = sum(not _SCAFFOLDING.fullmatch(name) for name in children)
    number, nested = int(stated.text), sum(1 for _ in scope.repo.layout.files_under(folder))
    says_files = re.match(r" (?:\w+ )?files", scope.claim.text[stated.end :])
    if number == count or (says_files and number in (len(children), nested)):
        return Outcome("holds", "count", stated)
    is_flat = nested == len(children)
    is_off = count < number <= 1.5 * count and is_flat
    if not is_off or says_files or wording.is_denied(scope.claim, stated):
        return Outcome("abstained", "count", stated)
    reason = f"{folder}/ holds {count} modules, not counting shared ones such as a base class."
    return Outcome("contradicted", "count", stated, reason)
