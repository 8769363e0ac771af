"""Witness: the note describes or recommends a definition that no longer exists."""

import re
from collections.abc import Iterator

from stilltrue_core.witness import grammar
from stilltrue_core.witness.assertions import Assertion, Note
from stilltrue_core.witness.regions import Region
from stilltrue_core.witness.sides import Change, names_in
from stilltrue_core.witness.tokens import Token
from stilltrue_core.witness.whereabouts import renames
from stilltrue_core.witness.words import plain

# These are as true of something that is gone as they were before.
_DISMISSIVE = re.compile(
    r"\b(?:(?:is|are) (?:\w+ ){0,2}(?:deprecated|obsolete|legacy|dead|unused|broken|removed|gone)"
    r"|replace[sd]|supersede[sd]|successor|renamed|ported|like|similar|equivalent|same as)\b"
)


def gone_definitions(note: Note, change: Change) -> Iterator[str]:
    for assertion in note.in_mood("states", "recommends"):
        for name in relied_on(assertion, change):
            if name in renames(change) or _has_twin(name, change):
                continue
            if name in change.evidence.gone_names and not _is_still_written(name, change):
                yield f"`{name}` is no longer defined anywhere."
            elif qualified := _gone_member(name, change):
                yield f"`{qualified}` is no longer defined."


def relied_on(assertion: Assertion, change: Change) -> Iterator[str]:
    """The names that must exist for a clause to be true."""
    if not describes_code(assertion):
        return
    for index, token in enumerate(assertion.affirmed):
        if token.role == "stated" and (
            token.kind == "name" or _is_subject(assertion, index, change)
        ):
            yield from _own_segments(token, change)


def describes_code(assertion: Assertion) -> bool:
    """Whether it says what code is or does, rather than merely mentioning it."""
    if _DISMISSIVE.search(assertion.prose):
        return False
    return assertion.mood == "recommends" or any(
        grammar.is_describing_verb(token)
        or token.word in grammar.COPULAS
        or (grammar.is_base_verb(token) and previous.word.endswith("s"))
        for previous, token in zip(assertion.tokens, assertion.tokens[1:], strict=False)
    )


def _is_subject(assertion: Assertion, index: int, change: Change) -> bool:
    """An ordinary word can be a name, as in "fetch retries twice"."""
    following = assertion.tokens[index + 1 : index + 2]
    is_title = assertion.tokens[index].text in change.before.titles
    return index == 0 and is_title and any(map(grammar.is_describing_verb, following))


def _own_segments(token: Token, change: Change) -> list[str]:
    """Not the `wrap` of `textwrap.wrap`, nor an acronym that happens to be a constant too."""
    name = token.last
    if name.isupper() and "_" not in name and not token.quoted and name not in change.before.titles:
        return []
    return token.segments


def _has_twin(name: str, change: Change) -> bool:
    added = names_in(change.after.files) - names_in(change.before.files)
    return not name.startswith("__") and any(
        plain(other) == plain(name) and not other.startswith("__") for other in added
    )


def _is_still_written(name: str, change: Change) -> bool:
    """It may be served by `__getattr__`, an import or a macro."""
    was_used = any(name in region.names for region in change.after.functions)
    return was_used or any(
        re.search(rf"""["']{re.escape(name)}["']""", region.code) for region in change.after.files
    )


def _gone_member(name: str, change: Change) -> str | None:
    """An anchored method that is gone from its class, although its name is used by others."""
    if name not in change.before.titles or change.after.anchors:
        return None
    for region in change.before.anchors:
        definition = region.enclosing[-1] if region.enclosing else None
        if definition and definition.name == name and definition.owner:
            is_whole = Region.of(region.source, definition).code.split() == region.code.split()
            return (
                definition.qualified if is_whole and not _may_be_inherited(name, change) else None
            )
    return None


def _may_be_inherited(name: str, change: Change) -> bool:
    return False
