"""Witness: a function's parameters are no longer what the note says."""

import re
from collections.abc import Iterator
from itertools import takewhile

from stilltrue_core.witness.assertions import Assertion, Note
from stilltrue_core.witness.denials import denials_in
from stilltrue_core.witness.gone import describes_code
from stilltrue_core.witness.regions import IDENTIFIER
from stilltrue_core.witness.sides import Change
from stilltrue_core.witness.signatures import Signature, signature_pairs
from stilltrue_core.witness.words import plain, stems

_TAKING = r"(?:takes?|accepts?|has|have|receives?|expects?)"
_CLOSED = re.compile(rf"\b(?:{_TAKING} (?:only|just|exactly)|(?:only|just) {_TAKING})\b(.*)")
_NOTHING_ELSE = re.compile(rf"\b{_TAKING} (.*) nothing else\b")
_COUNTED = re.compile(
    rf"\b{_TAKING} (?:only |just |exactly )?(no|a single|one|two|three|four)"
    r" (?:\w+ )?(?:arg|argument|param|parameter)s?(?: [,;(]| *$)"
)
_COUNTS = {"no": 0, "a single": 1, "one": 1, "two": 2, "three": 3, "four": 4}
_ORDINALS = ("first", "second", "third", "fourth", "fifth")
_PARAMETER = r"(?:arg|argument|param|parameter|kwarg|keyword|option)"
_PLACE = rf"(?P<place>{'|'.join(_ORDINALS)}) (?:positional )?{_PARAMETER}\b"
_POSITIONS = (
    re.compile(rf"\b{_PLACE}.{{0,40}}? is (?P<name>\w+)"),
    re.compile(rf"\b(?P<name>\w+) (?:is|as) (?:the|its|an?) (?:optional )?{_PLACE}"),
)
_ABOUT_PARAMETERS = re.compile(rf"\b(?:{_TAKING}|pass|args?|arguments?|param\w*|keyword|kwargs?)\b")


def changed_parameters(note: Note, change: Change) -> Iterator[str]:
    for old, new in signature_pairs(note, change):
        for assertion in note.in_mood("states", "recommends"):
            yield from _lost(assertion, old, new)
            yield from _gained(assertion, old, new)
            yield from _moved(assertion, old, new)
            yield from _made_required(assertion, old, new)
            yield from _broken_call(assertion, old, new)


def _lost(assertion: Assertion, old: Signature, new: Signature) -> Iterator[str]:
    if new.is_open or not describes_code(assertion) or "arguments" in new.region.names:
        return
    used = IDENTIFIER.findall(re.sub(r"\b(?:self|this)\.\w+ =", "", new.region.code))
    for index, token in enumerate(assertion.affirmed):
        name = token.text
        if name not in old.parameters or name in used or token.role == "condition":
            continue
        is_keyword = assertion.words[index + 1 : index + 2] == ["="]
        is_listed = (
            token.role == "argument"
            or (token.kind == "name" and _ABOUT_PARAMETERS.search(assertion.prose))
            or re.search(rf"^pass {name} to\b|\b{name} {_PARAMETER}\b", assertion.prose)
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
    if assertion.is_conditional or re.search("positional|required", assertion.prose):
        return False
    if counted := _COUNTED.search(assertion.prose):
        return _COUNTS[counted[1]] == len(old.parameters)
    closed = _CLOSED.search(assertion.prose) or _NOTHING_ELSE.search(assertion.prose)
    listed = closed[1].split() if closed else []
    named = [
        name
        for name in old.parameters
        if name.lower() in listed or stems(name) & stems(" ".join(listed))
    ]
    is_spelt = any(token.kind == "name" and [token.text] == listed for token in assertion.tokens)
    is_about_values = len(named) < 2 and not (
        is_spelt or re.search(r"\barg|\bparam", assertion.prose)
    )
    return bool(named) and len(named) == len(old.parameters) and not is_about_values


def _moved(assertion: Assertion, old: Signature, new: Signature) -> Iterator[str]:
    if assertion.negation is not None:
        return
    for stated in filter(None, (pattern.search(assertion.prose) for pattern in _POSITIONS)):
        for name in old.parameters[_ORDINALS.index(stated["place"]) :][:1]:
            if name.lower() == stated["name"]:
                yield from _displaced(name, old, new)
    for name in sorted(new.keyword_only - old.keyword_only):
        passed = rf"\b{re.escape(name.lower())} (?:can be passed |is )?positional"
        if name in old.parameters and re.search(passed, assertion.prose):
            yield from _displaced(name, old, new)


def _displaced(name: str, old: Signature, new: Signature) -> Iterator[str]:
    if name in new.keyword_only - old.keyword_only:
        yield f"`{old.title}` now takes `{name}` by keyword only."
    elif name in new.parameters:
        was, now = (side.parameters.index(name) + 1 for side in (old, new))
        if was != now:
            yield f"`{name}` was parameter {was} of `{old.title}`, is now {now}."


def _made_required(assertion: Assertion, old: Signature, new: Signature) -> Iterator[str]:
    for name in sorted(new.required.intersection(old.parameters) - old.required):
        word = re.escape(name.lower())
        optional = (
            rf"\b{word} (?:{_PARAMETER} )?(?:is optional|defaults to|can be (?:omitted|left out))"
            rf"|\boptional {word}\b|\bworks without (?:an? )?{word}\b"
        )
        if re.search(optional, assertion.prose):
            yield f"`{old.title}` now requires `{name}`."


def _broken_call(assertion: Assertion, old: Signature, new: Signature) -> Iterator[str]:
    """A call written out with the old parameters, where how to call it is the point."""
    given = _arguments(assertion, old.title)
    is_the_point = assertion.mood == "recommends" or _ABOUT_PARAMETERS.search(assertion.prose)
    if not (given and is_the_point and given == old.parameters[: len(given)]):
        return
    for name in given:
        yield from _displaced(name, old, new)
    missing = [name for name in new.parameters[len(given) :] if name in new.required]
    if missing and old.required <= set(given):
        yield f"`{old.title}` now also requires `{missing[0]}`."


def _arguments(assertion: Assertion, title: str) -> tuple[str, ...]:
    """The leading positional arguments of the clause's call of a function."""
    tokens = assertion.affirmed
    start = next((i for i, t in enumerate(tokens) if t.called and t.last == title), len(tokens))
    inside = takewhile(lambda token: token.role == "argument", tokens[start + 1 :])
    call = re.fullmatch(r"\(([\w,]+?)(?:,\*\*\w+)?\)", "".join(token.text for token in inside))
    return tuple(call[1].split(",")) if call else ()
