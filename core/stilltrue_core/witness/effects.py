"""Witness: what the anchored function raises, warns of or returns is not what the note says."""

import builtins
import re
from collections.abc import Iterator

from stilltrue_core.witness.assertions import Assertion, Note
from stilltrue_core.witness.finding import shown
from stilltrue_core.witness.regions import Region
from stilltrue_core.witness.sides import Change, Side
from stilltrue_core.witness.whereabouts import may_be_elsewhere

_RAISED = re.compile(r"\b(?:raise|throw)\s+(?:new\s+)?(?:\w+\.)*(\w+)")
_RAISING = re.compile(r"\b(?:raise|throw|assert|panic)\b|\bthrowError|\.error\(")
_WARNING = re.compile(r"\b(?:warn|warning|deprecate|emitWarning)\(")
_RETURNED = re.compile(r"(?m)\b(?:return|yield)[ \t]+(?!None\b|null\b|undefined\b)([^\s;}].*)")
_SCRIPT_ERRORS = ("Error", "RangeError", "URIError")
_UNCONDITIONALLY = r"(?: at all| anything| an? (?:exception|error))?(?: [,;]| *$)"
_NEVER_RAISES = re.compile(
    rf"(?:never|doesn't|does not) (?:raises?|throws?|validates?){_UNCONDITIONALLY}"
    r"|(?:does|performs|has) no validation *,?$"
)
_NEVER_WARNS = re.compile(
    r"(?:never|doesn't|does not) warns? *,?$|(?:emits|logs|gives) no \w* ?warning"
)
_RETURNS_NOTHING = re.compile(
    r"returns (?:none|nothing|undefined)(?: on success)?(?: [,;]| *$)"
    r"|(?:doesn't|does not) return anything"
)


def changed_effects(note: Note, change: Change) -> Iterator[str]:
    if len(change.before.functions) != 1 or len(change.after.functions) != 1:
        return
    for assertion in note.in_mood("states"):
        yield from _other_exception(assertion, change)
        if _is_about_the_function(assertion, note, change.before):
            yield from _new_effect(assertion, change)


def _other_exception(assertion: Assertion, change: Change) -> Iterator[str]:
    was, now = (
        set(_RAISED.findall(side.functions[0].code)) for side in (change.before, change.after)
    )
    instead = sorted(name for name in now - was if name[0].isupper())
    for token in assertion.affirmed:
        name = token.last
        if token.role != "stated" or name not in was - now or not name[0].isupper():
            continue
        is_compatible = any(_may_be_kind_of(other, name, change) for other in instead)
        if is_compatible or may_be_elsewhere(name, change):
            continue
        if instead:
            yield f"The code raised `{name}`, and now raises `{instead[0]}`."
        # The language raises its own errors without being told to.
        elif not now and any(change.before.defining([name])):
            yield f"The code no longer raises `{name}`."


def _may_be_kind_of(new: str, old: str, change: Change) -> bool:
    if old in ("Error", "Exception", "BaseException", "RuntimeException"):
        return True
    child, parent = getattr(builtins, new, None), getattr(builtins, old, None)
    if isinstance(child, type):
        return isinstance(parent, type) and issubclass(child, parent)
    return new not in _SCRIPT_ERRORS and not any(change.after.defining([new]))


def _is_about_the_function(assertion: Assertion, note: Note, side: Side) -> bool:
    """An unconditional clause about the anchored function, or about "it" in a note that is."""
    region = side.functions[0]
    function = region.enclosing[-1] if region.enclosing else None
    if function is None or function.kind != "function" or assertion.is_conditional:
        return False
    subject = next((token for token in note.tokens if token.word not in ("the", "a")), None)
    leading = assertion.tokens[0]
    is_same_subject = assertion is note.assertions[0] or leading.word in ("and", "it")
    return is_same_subject and subject is not None and subject.last in side.titles


def _new_effect(assertion: Assertion, change: Change) -> Iterator[str]:
    old, new = change.before.functions[0], change.after.functions[0]
    for denial, effect, verb in (
        (_NEVER_RAISES, _RAISING, "raise"),
        (_NEVER_WARNS, _WARNING, "warn"),
        (_RETURNS_NOTHING, _RETURNED, "return a value"),
    ):
        is_new = not effect.search(old.code) and (line := _line_with(effect, new))
        if denial.search(assertion.prose) and is_new and not _is_guarded(new):
            yield f"The code did not {verb}, and now has `{shown(line)}`."


def _line_with(effect: re.Pattern[str], region: Region) -> str:
    return next((line for line in region.code.splitlines() if effect.search(line)), "")


def _is_guarded(region: Region) -> bool:
    """A `try` may catch what is raised, and an inner function returns for itself."""
    inner = [
        node for node in region.nodes() if re.search("function|lambda|closure|^try", node.type)
    ]
    return len({node.end_byte for node in inner}) > 1
