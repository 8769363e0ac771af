"""Whether the code still has the symbols and environment variables that a claim names."""

import posixpath
import re
from collections.abc import Iterator

from stilltrue_core.code.model import Anchor
from stilltrue_core.code.names import is_compound
from stilltrue_core.instructions import wording
from stilltrue_core.instructions.layout import is_within
from stilltrue_core.instructions.mentions import group, heads, mentions
from stilltrue_core.instructions.model import Mention, Outcome, Verdict
from stilltrue_core.instructions.paths import as_path, has_suffix
from stilltrue_core.instructions.repository import (
    Repository,
    field_names,
    is_program,
    is_prose,
    is_test,
)
from stilltrue_core.instructions.scope import Scope

_SYMBOL = re.compile(r"[@$]?(?P<owner>(?:\w+(?:\.|::))*)(?P<name>[A-Za-z_]\w{2,})(?:\(.*\)|=.*)?")
_VARIABLE = re.compile(r"[A-Z][A-Z0-9]*(?:_+[A-Z0-9]+)+")
_ASSIGNED = re.compile(rf"(?:export +)?({_VARIABLE.pattern})=")
_PLACED = re.compile(
    r"[`*]* (?:(?:class|function|method|type|interface|enum|struct|hook|helper|constant) )?"
    r"(?:\(|\(?(?:(?:is )?(?:defined|declared|implemented) |lives )?in |from )\[?`?"
    r"(?P<path>[\w./-]+\.\w+)"
)
_MAX_MENTIONS = 50
_MAX_TITLE_WORDS = 8


def check_symbols(scope: Scope) -> Iterator[Outcome]:
    claim = scope.claim
    if claim.kind == "shell" and (assigned := _ASSIGNED.match(claim.text)):
        yield _check_name(scope, group(assigned, 1), "")
    for mention in mentions(claim):
        found = _SYMBOL.fullmatch(mention.text)
        if not found or mention.style not in ("code", "bold") or has_suffix(mention.text):
            continue
        name = group(found, "name", mention.at)
        if misplaced := _check_place(scope, mention, name):
            yield misplaced
        elif is_compound(name.text) or mention.text.endswith(")"):
            yield _check_name(scope, name, found["owner"], heads(claim, mention))


def definition_of(repo: Repository, symbol: str, folder: str) -> Anchor | None:
    """The place that defines the symbol, if there is only one."""
    found = _definitions(repo, symbol, folder)
    return found[0] if len(found) == 1 else None


def _definitions(repo: Repository, symbol: str, folder: str) -> list[Anchor]:
    """One place for each file, outside tests, that defines it: in `folder`, or else anywhere."""
    name = symbol.rpartition(".")[2]
    holders = [at for at in repo.code_with_words(name) if is_program(at) and not is_test(at)]
    near = [path for path in holders if is_within(path, folder)]
    found = repo.definitions(symbol, near) or repo.definitions(symbol, holders)
    places = {
        path: Anchor(path, it.start, it.end, it.qualified)
        for path, it in reversed(found)
        if it.scope is None and it.kind != "impl"
    }
    return [places[path] for path in sorted(places)]


def _check_name(scope: Scope, name: Mention, owner: str, is_listed: bool = False) -> Outcome:
    repo, claim = scope.repo, scope.claim
    is_variable = bool(_VARIABLE.fullmatch(name.text))
    rule = "variable" if is_variable else "symbol"
    if repo.code_with_words(name.text) or repo.layout.ending_in(name.text):
        return Outcome("holds", rule, name)
    is_partial = name.text.endswith("_") or name.text.startswith("_")
    if wording.is_denied(claim, name) or wording.is_placeholder(name.text):
        return Outcome("skipped", rule, name)
    if _could_be_derived(repo, name.text):
        return Outcome("abstained", rule, name)
    reason = f"{name.text} appears nowhere in the code."
    if then := repo.history.defined_then(claim.file.path, claim.line_at(name.at), name.text):
        return Outcome("contradicted", rule, name, reason, history=then)
    if not (is_partial or wording.is_hypothetical(claim, name) or _is_respelt(repo, name.text)):
        if _is_own(repo, owner):
            return Outcome("contradicted", rule, name, reason)
        if is_listed:
            return Outcome("suspect", rule, name, reason)
    return Outcome("abstained", rule, name, reason)


def _could_be_derived(repo: Repository, name: str) -> bool:
    """Settings libraries make a variable's name from a prefix and the name of a field."""
    if not _VARIABLE.fullmatch(name):
        return False
    return "__" in name or any(map(repo.code_with_words, field_names(name)))


def _is_respelt(repo: Repository, name: str) -> bool:
    """Whether the code has it inside a longer name, or in the spelling of an option or a column."""
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z0-9]+|[A-Z]+(?![a-z])", name)]
    spellings = {name, "_".join(words), "-".join(words), "".join(map(str.title, words))[1:]}
    holders = (path for it in spellings for path in repo.tree.mentioning(it, _MAX_MENTIONS))
    return not all(map(is_prose, holders))


def _is_own(repo: Repository, owner: str) -> bool:
    """Whether it is a class of this repository that inherits nothing."""
    name = re.split(r"\.|::", owner)[-2] if owner else ""
    anchor = definition_of(repo, name, "") if name[:1].isupper() else None
    return anchor is not None and bool(
        re.search(
            rf"(?:class|struct|enum) {name}(?::| \{{|\((?:str, )?(?:Str)?Enum\))",
            repo.text(anchor.path),
        )
    )


def _check_place(scope: Scope, mention: Mention, name: Mention) -> Outcome | None:
    """Judge "`name` in `file`", and a list of names under a heading that names a place."""
    repo, claim = scope.repo, scope.claim
    stated = _PLACED.match(claim.text, mention.end)
    written = group(stated, "path") if stated else None
    place = _file_named(scope, written) if written else _listed_under(scope, mention)
    if place is None or wording.is_denied(claim, name) or wording.is_placeholder(name.text):
        return None
    if not (is_compound(name.text) or name.text[0].isupper() or mention.text.endswith(")")):
        return None
    if holders := list(repo.code_containing(name.text, place)):
        anchor = definition_of(repo, name.text, place) if len(holders) == 1 else None
        is_there = anchor is not None and is_within(anchor.path, place)
        return Outcome("holds", "symbol", name, anchors=(anchor,) if anchor and is_there else ())
    is_passed_on = "import *" in repo.text(place) or "export *" in repo.text(place)
    if is_passed_on or wording.is_hypothetical(claim, name):
        return None
    actual = _definitions(repo, name.text, claim.file.folder)
    if not actual and (repo.code_with_words(name.text) or not written):
        return None
    where = f"; it is defined in {' and '.join(it.path for it in actual[:2])}" if actual else ""
    verdict: Verdict = "contradicted" if written else "suspect"
    anchors = tuple(actual[:2]) or (Anchor(place),)
    return Outcome(verdict, "symbol", name, f"{place} has no {name.text}{where}.", anchors)


def _file_named(scope: Scope, written: Mention) -> str | None:
    if not as_path(written) or not is_program(written.text):
        return None
    anywhere = scope.repo.layout.ending_in(posixpath.normpath(written.text))
    if len(anywhere) != 1:
        return scope.find(written.text, scope.bases) if "/" in written.text else None
    return anywhere[0]


def _listed_under(scope: Scope, mention: Mention) -> str | None:
    claim = scope.claim
    title = (*claim.headings, *claim.leads)[-1:]
    if not heads(claim, mention) or not scope.context or not title:
        return None
    place = scope.context[0]
    is_title = len(title[0].split()) <= _MAX_TITLE_WORDS and not mention.text.islower()
    return place if is_title and place and posixpath.basename(place) in title[0] else None
