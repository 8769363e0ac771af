"""Whether the files and folders that a claim names are there."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from urllib.parse import unquote

from stilltrue_core.code.languages import suffix_of
from stilltrue_core.code.model import Anchor
from stilltrue_core.instructions import wording
from stilltrue_core.instructions.layout import is_respelling, is_within, join, upwards
from stilltrue_core.instructions.mentions import heads, mentions
from stilltrue_core.instructions.model import Mention, Outcome, Verdict
from stilltrue_core.instructions.scope import Scope

_SOURCE = "py pyi ts tsx js jsx mjs cjs mts go rs java kt swift rb php cs cpp c h sh vue svelte sql"
_OTHER = (
    "md mdx mdc rst txt json jsonc jsonl yaml yml toml ini cfg conf xml html css scss proto tf lock"
    " ipynb prisma graphql gradle mod ps1 example template sample csv mk nix"
)
_SUFFIXES = frozenset(f"{_SOURCE} {_OTHER}".split())
PATH_SHAPE = re.compile(r"[\w.@+/<>{},*$\[\]()…-]+")
_LOCATION = re.compile(r"::.*|:[\w.,()-]*$|#.*")
_HOST = re.compile(r"[\w.-]+\.(?:com|org|io|dev|net|ai|land|in|sh|app|co)/")
_VARIABLE_PART = re.compile(r"[<{*$…]|\.\.\.")
_LIBRARY_NAME = re.compile(
    r"^[A-Z]\w*\.(?:js|cpp)$|(?i:(?:^|^\w+/)(?:node|next|vue|three|d3|chart|express|nuxt)\.js(?:$|/))"
    r"|^coverage\.py$"
)


def check_paths(scope: Scope) -> Iterator[Outcome]:
    for mention in mentions(scope.claim):
        if scope.claim.kind == "entry" and mention.at == 0:
            continue
        if mention.style == "link":
            yield from _check_link(scope, mention)
        elif path := as_path(mention):
            yield check_path(scope, path, scope.bases)


def as_path(mention: Mention) -> Mention | None:
    """The mention without a line number or symbol after it, if it is spelt like a path."""
    text = _LOCATION.sub("", mention.text)
    if not PATH_SHAPE.fullmatch(text) or _HOST.match(text) or _LIBRARY_NAME.search(text):
        return None
    if text.startswith("@") and has_suffix(text) and not text.startswith("@/"):
        return Mention(text[1:], mention.at + 1, "bare")
    is_marked = mention.style == "code" or text.endswith("/") or text.startswith("./")
    if has_suffix(text) or ("/" in text.strip(".") and is_marked and text.strip("./")):
        return replace(mention, text=text)
    return None


def has_suffix(path: str) -> bool:
    stem, _, suffix = posixpath.basename(path).rpartition(".")
    return bool(stem) and suffix in _SUFFIXES


def check_path(scope: Scope, mention: Mention, bases: Sequence[str]) -> Outcome:
    """Judge a path that may be written from any of `bases`, or from a folder left unsaid."""
    path = _fixed_part(mention.text)
    if not path or path.startswith(("@", "~")):
        return Outcome("skipped", "path", mention)
    targets = [at for base in bases if (at := join(base, path.lstrip("/"))) is not None]
    layout = scope.repo.layout
    exact = next(filter(layout.has, targets), None)
    if exact is not None:
        return holding(scope, mention, exact)
    if spelled := next(filter(None, map(layout.spelled, targets)), None):
        return holding(scope, mention, spelled)
    if path.startswith("/") and not _is_rooted(scope, path):
        return Outcome("skipped", "path", mention)
    if elsewhere := layout.spelled_anywhere(re.sub(r"^(?:\.{0,2}/)+", "", path).rstrip("/")):
        return _check_misplaced(scope, mention, targets, elsewhere)
    if (
        not targets
        or any(map(scope.repo.is_beyond_reach, targets))
        or wording.is_denied(scope.claim, mention)
    ):
        return Outcome("skipped", "path", mention)
    return _check_missing(scope, replace(mention, text=path), targets, path != mention.text)


def holding(scope: Scope, mention: Mention, path: str) -> Outcome:
    anchors = (Anchor(path),) if scope.repo.tree.read(path) is not None else ()
    return Outcome("holds", "path", mention, anchors=anchors)


def missing(scope: Scope, mention: Mention, target: str, verdict: Verdict) -> Outcome:
    """The finding that nothing is at `target`, with whatever shows where it went."""
    repo = scope.repo
    removal = repo.history.removal(target) if repo.removed.has(target) else None
    moved = removal.moved_to if removal and repo.layout.has(removal.moved_to or "/") else None
    namesakes = repo.layout.likely_meant(target)
    reason = f"{target} does not exist."
    if moved:
        reason = f"{target} was moved to {moved}."
    elif len(namesakes) == 1 and (not removal or re.search("[-_]", posixpath.basename(target))):
        reason = f"{target} does not exist; there is {namesakes[0]}."
        moved = namesakes[0] if is_respelling(target, namesakes[0]) and not removal else None
    return Outcome(
        verdict,
        "path",
        mention,
        reason,
        (Anchor(moved),) if moved else (),
        _respelt(mention.text, target, moved) if moved else None,
        f"{'Moved' if moved else 'Removed'} in {removal.commit}." if removal else None,
    )


def _respelt(written: str, target: str, moved: str) -> str | None:
    """`moved`, written from the same folder and in the same manner as `target` was."""
    core = posixpath.normpath(written.lstrip("/"))
    if not is_within(target[::-1], core[::-1]):
        return None
    base = target[: -len(core)].rstrip("/")
    respelt = posixpath.relpath(f"/{moved}", f"/{base}")
    # Climbing out of the folder suggests that the folder itself is what should change.
    return None if respelt.startswith("..") else written.replace(core, respelt, 1)


def _fixed_part(text: str) -> str:
    """The path, or the folders before its first wildcard or placeholder."""
    if not _VARIABLE_PART.search(text):
        return text
    fixed = _VARIABLE_PART.split(text)[0].rpartition("/")[0]
    return f"{fixed}/" if fixed.strip(".") else ""


def _is_rooted(scope: Scope, path: str) -> bool:
    """Whether a leading slash means the repository's root, and not a route or the machine's."""
    first, _, rest = path[1:].partition("/")
    is_file_like = has_suffix(path) or path.endswith("/")
    return bool(rest) and is_file_like and scope.repo.layout.is_folder(first)


def _check_misplaced(
    scope: Scope, mention: Mention, targets: Sequence[str], elsewhere: Sequence[str]
) -> Outcome:
    """A path that is found only from a folder left unsaid is fine, unless it has moved there."""
    claim, repo = scope.claim, scope.repo
    is_specific = heads(claim, mention) or ("/" in mention.text and has_suffix(mention.text))
    if is_specific and not any(map(scope.repo.is_beyond_reach, targets)):
        was_at = next(filter(repo.removed.has, targets), None)
        if was_at and not wording.is_denied(claim, mention):
            outcome = missing(scope, mention, was_at, "suspect")
            if outcome.anchors:
                return outcome
    near = [path for path in elsewhere if is_within(path, claim.file.folder)] or elsewhere
    return holding(scope, mention, near[0]) if len(near) == 1 else Outcome("holds", "path", mention)


def _check_missing(
    scope: Scope, mention: Mention, targets: Sequence[str], is_pattern: bool
) -> Outcome:
    repo, path = scope.repo, mention.text
    tail = posixpath.normpath(path.lstrip("/"))
    is_plain = not has_suffix(path) and not path.endswith("/")
    if _is_import_specifier(scope, path) or _is_sibling_checkout(scope, path, targets):
        return Outcome("skipped", "path", mention)
    once = [at for at in targets if repo.removed.has(at)] or [
        at for at in repo.removed.ending_in(tail) if is_within(at, scope.claim.file.folder)
    ]
    rooted = _rooted_target(scope, tail, targets)
    is_firm = not wording.is_hypothetical(scope.claim, mention)
    if once and "/" in tail and (rooted or once[0] in targets or not is_plain):
        return missing(scope, mention, once[0], "contradicted")
    if (
        wording.is_placeholder(path)
        or _is_made_by_code(scope, tail)
        or _is_ignored_somewhere(scope, tail)
    ):
        return Outcome("skipped", "path", mention)
    is_cited_code = suffix_of(tail) in _SOURCE.split() and not wording.shows_a_naming_style(
        scope.claim, mention
    )
    if once and not is_plain and (is_firm or is_cited_code):
        return missing(scope, mention, once[0], "contradicted")
    if is_firm and not is_pattern:
        if rooted and not (is_plain and (tail.count("/") == 1 or not tail.islower())):
            return missing(scope, mention, rooted, "contradicted")
        if heads(scope.claim, mention) and not is_plain:
            return missing(scope, mention, rooted or targets[0], "suspect")
        if has_suffix(tail) and _is_pointed_at(scope, mention):
            return replace(missing(scope, mention, tail, "contradicted"), replacement=None)
    return Outcome("abstained", "path", mention)


def _rooted_target(scope: Scope, tail: str, targets: Sequence[str]) -> str | None:
    """The reading of the path that starts in a real folder and follows real folders furthest."""
    is_folder = scope.repo.layout.is_folder
    absent = {at: sum(not is_folder(folder) for folder in upwards(at)) for at in targets}
    best = min(targets, key=absent.__getitem__)
    return best if absent[best] <= tail.count("/") - tail.count("../") else None


def _is_import_specifier(scope: Scope, path: str) -> bool:
    is_plain = not has_suffix(path) and not path.endswith("/")
    return is_plain and path.partition("/")[0] in scope.repo.manifests.node_packages


def _is_sibling_checkout(scope: Scope, path: str, targets: Sequence[str]) -> bool:
    first = re.match(r"(?:\.\./)+[^/]*/", path)
    return bool(
        first
        and not scope.find(first[0], scope.bases)
        and not any(map(scope.repo.removed.has, targets))
    )


def _is_made_by_code(scope: Scope, tail: str) -> bool:
    """Code that spells a missing path out usually writes it, or looks for it somewhere else."""
    name = posixpath.basename(tail)
    spellings = [tail] if "/" in tail or has_suffix(name) else [f"{name}/", f'"{name}"']
    if has_suffix(name) and suffix_of(name) not in _SOURCE.split():
        spellings += [f'"{name}"', f"'{name}'"]
    return any(any(scope.repo.code_containing(spelling)) for spelling in spellings)


def _is_ignored_somewhere(scope: Scope, tail: str) -> bool:
    folders = map(posixpath.dirname, scope.repo.layout.ending_in(".gitignore"))
    near = (folder for folder in folders if is_within(folder, scope.claim.file.folder))
    return any(scope.repo.is_ignored(posixpath.join(folder, tail)) for folder in near)


def _is_pointed_at(scope: Scope, mention: Mention) -> bool:
    before, _ = wording.sentence_around(scope.claim, mention)
    return bool(re.search(r"\b(?:in|see|at|from|via|under|read)\W+$|@$", before, re.IGNORECASE))


def _check_link(scope: Scope, mention: Mention) -> Iterator[Outcome]:
    written = replace(mention, text=re.split(r"[#?]", mention.text)[0])
    path = unquote(written.text)
    if not path or ":" in path:
        return
    beside = posixpath.dirname(scope.claim.file.path)
    bases = [beside, *scope.home]
    target = join("" if path.startswith("/") else beside, path.lstrip("/"))
    outcome = check_path(scope, replace(written, text=path), bases)
    is_open = outcome.verdict in ("abstained", "suspect") and has_suffix(path)
    if is_open and target and not wording.is_hypothetical(scope.claim, mention):
        outcome = missing(scope, written, target, "contradicted")
    yield outcome if path == written.text else replace(outcome, subject=written, replacement=None)
