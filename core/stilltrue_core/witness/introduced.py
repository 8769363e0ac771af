"""Witness: the anchored code now attends to something that the note says it does not know."""

import re
from collections.abc import Iterator

from stilltrue_core.witness.assertions import Assertion, Note
from stilltrue_core.witness.denials import Denial, denials_in
from stilltrue_core.witness.finding import shown
from stilltrue_core.witness.sides import Change, names_in
from stilltrue_core.witness.values import counterparts
from stilltrue_core.witness.words import stems

# Code that gets rid of a thing, or refuses it, bears the denial out.
_REFUSAL = re.compile(
    r"(?i)\b(?:del|delete|pop|remove\w*|discard|omit|strip\w*|raise|throw|assert|warn\w*|deprecat\w*"
    r"|log\w*|debug|ignor\w*|skip|continue|unsupported|panic"
    r"|errors?\.New|Errorf)\b|!=|\bnot in\b|\breturn;?\s*$"
)
_REACTION = re.compile(r"(?i)cancel|abort|timeout")
_HEADER = re.compile(r"""(?<=["'])\w+(?:-\w+)+(?=["'])""")
_FIXED = re.compile(
    r"\bhard-?coded\b|\bnot configurable\b|\b(?:can't|cannot) be (?:changed|overridden)"
)
_ENVIRONMENT = re.compile(r"environ|[gG]etenv|process\.env|env::var")


def introduced_mentions(note: Note, change: Change) -> Iterator[str]:
    for assertion in note.in_mood("states"):
        yield from _made_configurable(assertion, change)
        for denial in denials_in(assertion):
            if name := _newly_used(denial, change):
                yield f"The code now uses `{name}`, which the note says it does not."


def _newly_used(denial: Denial, change: Change) -> str | None:
    had = frozenset().union(*map(stems, names_in(change.before.functions)))
    known = {
        name.lower() for r in change.before.called for name in (*r.names, *_HEADER.findall(r.code))
    }
    is_code = any(token.kind != "word" or token.text[0].isupper() for token in denial.thing)
    regions = change.after.called if denial.names else change.after.anchors
    code = "\n".join(region.code for region in regions)
    for name in sorted(names_in(regions) | set(_HEADER.findall(code))):
        is_spelt_out = denial.names or "-" in name
        is_new = name.lower() not in known and (is_spelt_out or not stems(name) & had)
        is_meant = denial.means(name) and (is_code or denial.is_classified)
        if is_new and is_meant and _is_attended_to(name, code):
            return name
    return None


def _is_attended_to(name: str, code: str) -> bool:
    lines = code.splitlines()
    places = [i for i, line in enumerate(lines) if re.search(rf"\b{re.escape(name)}\b", line)]
    # An error may be the very way of attending to it, as with a signal that is aborted.
    near = [" ".join(lines[i : i + 2]) for i in places]
    if re.search(rf"\.{re.escape(name)} = ", code) and not re.search(
        rf"= .*\b{re.escape(name)}\b", code
    ):
        return False
    return not any(_REFUSAL.search(text) and not _REACTION.search(text) for text in near)


def _made_configurable(assertion: Assertion, change: Change) -> Iterator[str]:
    if not _FIXED.search(assertion.prose) or re.search(r"(?:not|n't) hard", assertion.prose):
        return
    named = {token.last for token in assertion.tokens if token.kind == "name"}
    for old in change.before.all_settings:
        if old.name in named and old.value is not None and not _ENVIRONMENT.search(old.text):
            for new in counterparts(old, change):
                if _ENVIRONMENT.search(new.text):
                    yield f"`{old.name}` was {shown(old.text)}, is now {shown(new.text)}."
