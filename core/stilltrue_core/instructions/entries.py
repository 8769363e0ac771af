"""Whether the entries of a tree diagram are there. A diagram may leave out folders in between."""

from collections.abc import Iterator
from dataclasses import replace

from stilltrue_core.instructions import wording
from stilltrue_core.instructions.absences import missing
from stilltrue_core.instructions.layout import has_suffix, is_within, join, shown
from stilltrue_core.instructions.model import Mention, Outcome
from stilltrue_core.instructions.paths import PATH_SHAPE, check_path, holding
from stilltrue_core.instructions.scope import Scope


def check_entry(scope: Scope) -> Iterator[Outcome]:
    claim, repo = scope.claim, scope.repo
    name = _name(scope) if claim.kind == "entry" else ""
    if not PATH_SHAPE.fullmatch(name) or not (claim.parents or "/" in name or has_suffix(name)):
        return
    mention = Mention(name, 0)
    folder = diagram_folder(scope)
    target = None if folder is None else join(folder, name.strip("/"))
    if folder is None or not target:
        yield Outcome("skipped", "path", mention)
    elif not claim.parents:
        yield _check_top(scope, mention)
    elif found := repo.layout.spelled(target):
        yield holding(scope, mention, found)
    elif wording.is_placeholder(name) or repo.is_beyond_reach(target):
        yield Outcome("skipped", "path", mention)
    else:
        yield _check_absent(scope, mention, folder, target)


def diagram_folder(scope: Scope) -> str | None:
    """The folder of the entry's parent. None if that is missing, which is reported only once."""
    if not scope.claim.parents:
        return scope.claim.file.folder
    top, *below = (name.strip("/:") or "." for name in scope.claim.parents)
    folder = _top_folder(scope, top, [*below, _name(scope)][0])
    for name in below:
        folder = None if folder is None else next(iter(_folders_named(scope, name, folder)), None)
    return folder


def _name(scope: Scope) -> str:
    return scope.claim.text.split()[0].rstrip(",:")


def _folders_named(scope: Scope, name: str, folder: str) -> list[str]:
    layout = scope.repo.layout
    found = (at for at in layout.ending_in(name) if at != folder and is_within(at, folder))
    return sorted(filter(layout.is_folder, found), key=len)


def _top_folder(scope: Scope, top: str, child: str) -> str | None:
    """The top of a diagram may be a folder, the name of the repository, or both."""
    repo, home = scope.repo, scope.claim.file.folder
    exact = (scope.find(path, scope.bases) for path in (top, top.partition("/")[2] or top))
    readings = [at for at in exact if at is not None and repo.layout.is_folder(at)]
    readings += _folders_named(scope, top, home)
    could_be_own_name = not ("/" in top or wording.is_placeholder(top))
    roots = scope.home if could_be_own_name else []
    holders = (at for at in [*readings, *roots] if scope.find(child.strip("/"), [at]))
    fallbacks = readings if repo.removed.has(top) else [*readings, *roots]
    return next(holders, next(iter(fallbacks), None))


def _check_top(scope: Scope, mention: Mention) -> Outcome:
    outcome = check_path(scope, mention, scope.bases)
    is_first = scope.claim.line <= scope.claim.group + 1
    is_proved = outcome.history and "/" in mention.text.strip("/")
    if is_first and outcome.verdict != "holds" and not is_proved:
        return Outcome("skipped", "path", mention)
    return outcome


def _is_any_project(scope: Scope) -> bool:
    """Under `project/`, a tool draws the repositories of its users."""
    top = scope.claim.parents[0].strip("/")
    return top in ("project", "project-root", "workspace") and not scope.find(top, scope.bases)


def _check_absent(scope: Scope, mention: Mention, folder: str, target: str) -> Outcome:
    repo, tail = scope.repo, mention.text.strip("/")
    deeper = [at for at in repo.layout.spelled_anywhere(tail) if is_within(at, folder)]
    if (deeper and not repo.removed.has(target)) or ("/" in tail and scope.find(tail, scope.bases)):
        return Outcome("holds", "path", mention)
    if wording.is_denied(scope.claim, mention) or not (has_suffix(tail) or "/" in mention.text):
        return Outcome("skipped", "path", mention)
    once = [at for at in repo.removed.ending_in(tail) if is_within(at, folder)]
    if once:
        was_at = target if target in once else once[0]
        outcome = missing(scope, mention, was_at, "suspect" if deeper else "contradicted")
    elif wording.is_hypothetical(scope.claim, mention) or _is_any_project(scope):
        return Outcome("abstained", "path", mention)
    else:
        reason = f"There is no {mention.text} under {shown(folder)}."
        outcome = replace(missing(scope, mention, target, "suspect"), reason=reason)
    return outcome
