"""Witness: a function lost a parameter that the note uses, or gained one that it rules out."""

import re
from collections.abc import Iterator

from stilltrue_core.witness.assertions import Assertion, Note
from stilltrue_core.witness.denials import denials_in
from stilltrue_core.witness.gone import describes_code
from stilltrue_core.witness.sides import Change
from stilltrue_core.witness.signatures import Signature, signature_pairs
from stilltrue_core.witness.words import plain, stems

_TAKING = r"(?:takes?|accepts?|has|have|receives?|expects?)"
_CLOSED = re.compile(rf"\b(?:{_TAKING} (?:only|just|exactly)|(?:only|just) {_TAKING})\b(.*)")
_COUNTED = re.compile(
    rf"\b{_TAKING} (?:only |just |exactly )?(no|a single|one|two|three|four)"
    r" (?:\w+ )?(?:arg|argument|param|parameter)s?(?: [,;(]| *$)"
)
_COUNTS = {"no": 0, "a single": 1, "one": 1, "two": 2, "three": 3, "four": 4}
_ORDINALS = ("first", "second", "third", "fourth", "fifth")
_POSITION = re.compile(
    rf"\b({'|'.join(_ORDINALS)}) (?:positional )?(?:arg|argument|param|parameter)\b"
    r".{0,40}? is (\w+)"
)
_ABOUT_PARAMETERS = re.compile(rf"\b(?:{_TAKING}|pass|args?|arguments?|param\w*|keyword|kwargs?)\b")


def changed_parameters(note: Note, change: Change) -> Iterator[str]:
    for old, new in signature_pairs(note, change):
        if old.parameters == new.parameters:
            continue
        for assertion in note.in_mood("states", "recommends"):
            yield from _lost(assertion, old, new)
            yield from _gained(assertion, old, new)
            yield from _moved(assertion, old, new)


def _lost(assertion: Assertion, old: Signature, new: Signature) -> Iterator[str]:
    if new.is_open or not describes_code(assertion) or "arguments" in new.region.names:
        return
    for index, token in enumerate(assertion.affirmed):
        name = token.text
        if name not in old.parameters or name in new.region.names or token.role == "condition":
            continue
        is_keyword = assertion.words[index + 1 : index + 2] == ["="]
        is_listed = token.role == "argument" or (
            token.kind == "name" and _ABOUT_PARAMETERS.search(assertion.prose)
        )
        by_keyword = old.region.source.language == "python" and is_keyword
        if by_keyword or (is_listed and not _is_renamed(name, old, new)):
            yield f"`{old.title}` no longer has the parameter `{name}`."


def _is_renamed(name: str, old: Signature, new: Signature) -> bool:
    """A new name in the same place, or an options object, changes little for a caller."""
    added = [each for each in new.parameters if each not in old.parameters]
    if any(plain(each) == plain(name) or stems(each) & stems("options config") for each in added):
        return True
    position = old.parameters.index(name)
    is_in_place = position < len(new.parameters) and new.parameters[position] in added
    return is_in_place and (
        len(old.parameters) < 6 or bool(stems(name) & stems(new.parameters[position]))
    )


def _gained(assertion: Assertion, old: Signature, new: Signature) -> Iterator[str]:
    uses = re.sub(r"\.\w+", "", old.region.code)
    added = [name for name in new.parameters if not re.search(rf"\b{re.escape(name)}\b", uses)]
    if old.is_open or assertion.mood != "states":
        return
    for denial in denials_in(assertion):
        for name in added:
            is_meant = denial.means(name) or _is_part(denial.stems, name, old)
            if (denial.is_classified and is_meant) or (denial.names and denial.means(name)):
                yield f"`{old.title}` now has the parameter `{name}`."
    public = [name for name in added if not name.startswith("_")]
    if public and len(new.parameters) > len(old.parameters) and _closes(assertion, old):
        yield f"`{old.title}` now also takes `{public[-1]}`."


def _is_part(denied: frozenset[str], name: str, old: Signature) -> bool:
    """As "jitter" is of `backoff_jitter`."""
    had = frozenset().union(*map(stems, old.region.names))
    return bool(denied) and denied <= stems(name) and not denied & had


def _closes(assertion: Assertion, old: Signature) -> bool:
    """Whether the clause says that these were all of the parameters."""
    if assertion.is_conditional:
        return False
    if counted := _COUNTED.search(assertion.prose):
        return _COUNTS[counted[1]] == len(old.parameters)
    closed = _CLOSED.search(assertion.prose)
    listed = closed[1].split() if closed else []
    named = [
        name
        for name in old.parameters
        if name.lower() in listed or stems(name) & stems(" ".join(listed))
    ]
    is_about_values = len(named) < 2 and not re.search(r"\barg|\bparam", assertion.prose)
    return bool(named) and len(named) == len(old.parameters) and not is_about_values


def _moved(assertion: Assertion, old: Signature, new: Signature) -> Iterator[str]:
    if assertion.negation is None and (stated := _POSITION.search(assertion.prose)):
        position, name = _ORDINALS.index(stated[1]), stated[2]
        was, now = ([each.lower() for each in side.parameters] for side in (old, new))
        if was[position : position + 1] == [name] and name in now and now.index(name) != position:
            place = now.index(name) + 1
            yield f"`{name}` was parameter {position + 1} of `{old.title}`, is now {place}."
