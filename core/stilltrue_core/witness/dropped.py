"""Witness: the anchored code no longer has a name or a text that the note says it uses."""

import re
from collections.abc import Iterator

from stilltrue_core.code.imports import imports_by_alias
from stilltrue_core.code.names import is_compound
from stilltrue_core.witness.assertions import Assertion, Note
from stilltrue_core.witness.effects import is_exception
from stilltrue_core.witness.finding import shown
from stilltrue_core.witness.gone import describes_code
from stilltrue_core.witness.regions import Region
from stilltrue_core.witness.sides import Change, names_in
from stilltrue_core.witness.tokens import Token
from stilltrue_core.witness.whereabouts import is_standard, may_be_elsewhere, renames
from stilltrue_core.witness.words import FUNCTION_WORDS, parts, plain

_STRING = re.compile(r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|`[^`]*+`""")
_MIN_TEXT = 4


def dropped_mentions(note: Note, change: Change) -> Iterator[str]:
    if not change.after.anchors:
        return
    for assertion in note.in_mood("states"):
        if describes_code(assertion):
            for token in assertion.affirmed:
                if token.role != "condition":
                    yield from _dropped(token, assertion, change)


def _dropped(token: Token, assertion: Assertion, change: Change) -> Iterator[str]:
    if token.kind == "text" and (text := _dropped_text(token, change)):
        yield f"The code no longer has the text '{shown(text)}'."
    elif token.kind == "name" and token.role == "stated" and _is_dropped_name(token, change):
        yield f"The code no longer uses `{token.last}`."
    elif token.kind != "text" and _is_dropped_library(token, change):
        yield f"The code no longer uses `{token.segments[0]}`."


def _is_dropped_name(token: Token, change: Change) -> bool:
    name, before, after = token.last, change.before, change.after
    used = [*before.anchors, *(r for r in before.named if _is_called(r, change))]
    if name not in names_in(used) or name in before.titles | names_in(after.functions):
        return False
    is_code = is_compound(name) or (len(token.segments) > 1 and token.text in before.code)
    is_local = any(d.kind == "local" for r in used for d in r.source.by_name.get(name, ()))
    if not is_code or is_local or is_exception(name) or name in renames(change):
        return False
    is_respelt = plain(name) in map(plain, names_in(after.reach))
    return not is_respelt and not may_be_elsewhere(name, change)


def _is_called(region: Region, change: Change) -> bool:
    found = region.definitions[:1]
    return any(d.kind == "function" and d.name in change.before.names for d in found)


def _dropped_text(token: Token, change: Change) -> str | None:
    text = token.text.strip()
    pattern = re.compile(rf"(?<!\w){re.escape(text)}(?!\w)")
    if len(text) < _MIN_TEXT or not any(map(pattern.search, _STRING.findall(change.before.code))):
        return None
    # The text may now be put together from pieces, or matched by a pattern.
    words = set(parts(text)) - FUNCTION_WORDS
    if any(
        words <= set(parts(region.code)) for region in change.after.reach if _is_new(region, change)
    ):
        return None
    return None if not words or may_be_elsewhere(text, change) else text


def _is_new(region: Region, change: Change) -> bool:
    known = names_in(change.before.reach)
    return region in change.after.functions or any(
        d.name not in known for d in region.definitions[:1]
    )


def _is_dropped_library(token: Token, change: Change) -> bool:
    """A library that the anchored code used, and that its files do not even speak of now."""
    library = token.segments[0] if token.segments else ""
    is_used = any(
        found.binding.module.partition(".")[0] == library
        and not is_standard(region.source, library)
        for region in change.before.anchors
        for alias, found in imports_by_alias(region.source).items()
        if alias in region.names
    )
    return (
        is_used
        and not any(library.lower() in s.original.lower() for s in change.after.sources.values())
        and not may_be_elsewhere(library, change)
    )
