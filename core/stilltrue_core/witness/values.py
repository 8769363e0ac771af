"""Witness: a constant, default or key that the note gives a value has another one now."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

from stilltrue_core.witness.assertions import Note
from stilltrue_core.witness.literals import (
    Members,
    Null,
    Symbol,
    as_quantity,
    read_scalar,
    spelling,
)
from stilltrue_core.witness.quantities import UNITS
from stilltrue_core.witness.settings import Setting
from stilltrue_core.witness.sides import Change, Side
from stilltrue_core.witness.stated import Stated, stated_values
from stilltrue_core.witness.words import akin, parts, plain, stems

_EMPTY_WORDS = stems("default value use enable flag " + " ".join(UNITS)) - stems("min")
_WEAK_WORDS = stems("max min number size")
_FEW_SETTINGS = 3
_DEFAULTING = re.compile(
    r"\b(?:defaults?|unless|out of the box|falls? back|starts? (?:out )?with)\b"
)


class Link(IntEnum):
    """How clearly a note's words point at a setting."""

    NONE = 0
    ALONE = 1
    RELATED = 2
    DESCRIBED = 3
    NAMED = 4


@dataclass(frozen=True)
class Reading:
    """A stated value, and the settings that it can be about and is true of."""

    stated: Stated
    link: Link
    settings: list[Setting]


def changed_values(note: Note, change: Change) -> Iterator[str]:
    now = readings(note, change.after)
    for reading in readings(note, change.before):
        by_name = defaultdict(list)
        for setting in reading.settings:
            by_name[setting.name].append(_witness(reading, setting, note, change, now))
        witnesses = [found[0] if all(found) else None for found in by_name.values()]
        if reading.link == Link.NAMED or all(witnesses):
            yield from filter(None, witnesses)


def changed_switches(note: Note, change: Change) -> Iterator[str]:
    """As in "keys are not sorted by default", which gives `sort_keys` a value without naming it."""
    titles = frozenset().union(*map(stems, change.before.titles))
    for assertion in note.in_mood("states"):
        if "by default" not in assertion.prose or assertion.is_conditional:
            continue
        said = assertion.stems - titles - _EMPTY_WORDS
        is_on = assertion.negation is None and "off" not in assertion.words
        for old in change.before.settings(change.before.anchors):
            own = stems(old.name) - _EMPTY_WORDS
            is_meant = own and akin(own, said) == own and akin(said, own) == said
            successors = counterparts(old, change) if is_meant and old.value is is_on else []
            if successors and all(new.value is (not is_on) for new in successors):
                yield f"{old.label} was {old.shown}, is now {successors[0].shown}."


def values_in(note: Note, side: Side) -> list[Stated]:
    texts = [s.value for s in side.all_settings if isinstance(s.value, str | Symbol)]
    spellings = frozenset(
        text.lower()
        for value in texts
        for text in ((spelling(value), value.name) if isinstance(value, Symbol) else (value,))
        if isinstance(value, str) or _family(value)
    )
    return [stated for each in note.in_mood("states") for stated in stated_values(each, spellings)]


def readings(note: Note, side: Side) -> list[Reading]:
    found = []
    for stated in values_in(note, side):
        if not any(stated.matches(setting.value) for setting in side.all_settings):
            continue
        links = {setting: _link(stated, setting, note, side) for setting in side.all_settings}
        true = [setting for setting in links if stated.matches(setting.value)]
        best = max((links[setting] for setting in true), default=Link.NONE)
        # Words that clearly mean a setting with another value mean no setting with this one.
        rivals = (link for s, link in links.items() if type(s.value) is type(stated.value))
        if best and (best >= Link.DESCRIBED or max(rivals, default=best) < Link.DESCRIBED):
            linked = [setting for setting in true if links[setting] == best]
            found.append(Reading(stated, best, _narrowed(linked, stated, note)))
    return found


def _link(stated: Stated, setting: Setting, note: Note, side: Side) -> Link:
    own = stems(setting.name) - _EMPTY_WORDS
    around = frozenset().union(*map(stems, setting.context))
    if not stated.may_be_of(setting.name):
        return Link.NONE
    if setting.form != "inline":
        if _is_named(setting, stated, note):
            return Link.NAMED
        if (
            own
            and akin(own, stated.stems) == own
            and (len(own) > 1 or _is_enough(stated, setting, side))
        ):
            return Link.DESCRIBED
    if side.is_whole_file or setting not in side.anchored_settings:
        is_constant = setting.name.isupper() and stated.is_distinctive
        return Link.RELATED if is_constant and (own - _WEAK_WORDS) & stated.stems else Link.NONE
    return _loose_link(stated, setting, own | around, note, side)


def _loose_link(
    stated: Stated, setting: Setting, words: frozenset[str], note: Note, side: Side
) -> Link:
    is_text = isinstance(stated.value, str) and (
        stated.token.kind == "text" or stated.is_introduced
    )
    named = {token.last for token in stated.phrase if token.kind == "name"}
    if not (stated.is_distinctive or is_text) or named - {*setting.context, *side.titles}:
        return Link.NONE
    if stems(setting.name) & stated.stems:
        return Link.RELATED
    is_setting = (
        stated.is_introduced
        or stated.has_unit
        or not stated.nouns
        or "times" in stated.assertion.words
    )
    if setting.form == "default" and setting.name in note.names:
        return Link.RELATED
    is_alone = len(side.anchored_settings) <= _FEW_SETTINGS and setting.form != "inline"
    return Link.ALONE if is_setting and (is_alone or words & stated.stems) else Link.NONE


def _is_named(setting: Setting, stated: Stated, note: Note) -> bool:
    spellings = {plain(setting.name)}
    spellings |= {plain(outer + setting.name) for outer in setting.context}
    names = [token for token in stated.phrase if token.kind in ("name", "text")]
    if not names and "by default" in stated.assertion.prose and len(note.assertions) == 2:
        # "Hints are off by default; opt in with show_hints()."
        later = note.assertions[1]
        is_switch = re.search(r"\b(?:opt (?:in|out)|enable|disable|turn)\b", later.prose)
        names = [token for token in later.tokens if token.kind == "name" and is_switch]
    return any({plain(token.last), plain(token.text)} & spellings for token in names)


def _is_enough(stated: Stated, setting: Setting, side: Side) -> bool:
    """One ordinary word, such as "timeout", means a setting only where the anchor points."""
    is_anchored = not side.is_whole_file and setting in side.anchored_settings
    return is_anchored or (stated.is_distinctive and not setting.context)


def _narrowed(settings: list[Setting], stated: Stated, note: Note) -> list[Setting]:
    """Of settings that share a name, those in the function or section that the note speaks of."""

    def closeness(setting: Setting) -> int:
        return len(frozenset().union(*map(stems, setting.context)) & note.stems)

    return [
        setting
        for setting in settings
        if closeness(setting) == max(closeness(s) for s in settings if s.name == setting.name)
    ]


def _witness(
    reading: Reading, old: Setting, note: Note, change: Change, now: list[Reading]
) -> str | None:
    stated, successors = reading.stated, counterparts(old, change)
    if not successors or not all(_differs(stated, old, new) for new in successors):
        return None
    if old.is_default and _is_passed(old, stated, note):
        return None
    if (note.is_personal and old.form == "default") or _has_other_use(old, stated, change):
        return None
    for other in now:
        is_same = other.stated.token is stated.token
        if (is_same and _has_moved(other, reading, change)) or (
            not is_same and set(other.settings) & set(successors)
        ):
            return None
    if isinstance(successors[0].value, Null) and _is_applied_later(old, reading, change):
        return None
    return f"{old.label} was {old.shown}, is now {successors[0].shown}."


def _is_passed(setting: Setting, stated: Stated, note: Note) -> bool:
    """As in "timeout=10 means ten seconds", which is about a caller's value and not the default."""
    if _DEFAULTING.search(stated.assertion.prose) or _DEFAULTING.search(note.assertions[0].prose):
        return False
    tokens = note.tokens
    return any(
        name.last == setting.name
        and sign.word in ("=", ":")
        and (value is stated.token or stated.matches(read_scalar(value.text)))
        for name, sign, value in zip(tokens, tokens[1:], tokens[2:], strict=False)
    )


def _has_other_use(setting: Setting, stated: Stated, change: Change) -> bool:
    """A text that the function wrote twice may be meant of the place that did not change."""
    if not isinstance(setting.value, str) or (stated.is_introduced and not setting.is_argument):
        return False
    written = re.compile(rf"""["'`]{re.escape(setting.value)}["'`]""")
    return any(written.search(region.code) for region in change.after.functions)


def counterparts(old: Setting, change: Change) -> list[Setting]:
    """What the same name in the same place is set to now."""
    same = [s for s in change.after.all_settings if (s.name, s.form) == (old.name, old.form)]
    kept = {s.context for s in change.before.all_settings if s.name == old.name}
    moved = [s for s in same if s.context not in kept and s in change.after.anchored_settings]
    return [s for s in same if s.context == old.context] or moved


def _differs(stated: Stated, old: Setting, new: Setting) -> bool:
    value = new.value
    if value is None or isinstance(value, Members) or stated.matches(value) or value == old.value:
        return False
    if isinstance(value, Symbol) or isinstance(old.value, Symbol):
        return (
            isinstance(value, Symbol)
            and isinstance(old.value, Symbol)
            and (_family(value) == _family(old.value) != "")
        )
    was, quantity = as_quantity(old.value), as_quantity(value)
    if was and quantity:
        is_rescaled = was.amount * 1000 == quantity.amount and was.unit == quantity.unit is None
        is_within = stated.is_ceiling and quantity.amount < was.amount
        return not (is_rescaled or is_within or was.matches(quantity))
    if isinstance(value, str) and isinstance(old.value, str):
        return stated.is_introduced or not _begins_with_words(value, old.value)
    return isinstance(value, Null) or isinstance(old.value, Null) or type(value) is type(old.value)


def _begins_with_words(text: str, start: str) -> bool:
    return parts(text)[: len(parts(start))] == parts(start)


def _family(symbol: Symbol) -> str:
    """The `Level` of `Level.INFO`. Two members of one family differ; two aliases may not."""
    owner, _, member = symbol.name.replace("::", ".").rpartition(".")
    return owner if member[:1].isupper() or owner == "hashlib" else ""


def _has_moved(now: Reading, then: Reading, change: Change) -> bool:
    """Whether the stated value is true of a setting that has only just appeared."""
    known = {(setting.name, setting.context) for setting in change.before.all_settings}
    is_new = any((setting.name, setting.context) not in known for setting in now.settings)
    return is_new and now.link >= min(then.link, Link.DESCRIBED)


def _is_applied_later(old: Setting, reading: Reading, change: Change) -> bool:
    """None often stands for "the usual value", which is then filled in somewhere else."""
    pattern = re.compile(rf"(?<![\w.]){re.escape(old.text.strip(chr(34) + chr(39)))}(?![\w.])")
    was, now = (
        sum(len(pattern.findall(region.code)) for region in side.functions)
        for side in (change.before, change.after)
    )
    is_elsewhere = reading.stated.is_distinctive or isinstance(old.value, str)
    if is_elsewhere and any(pattern.search(region.code) for region in change.after.files):
        return True
    return old.form == "default" or reading.link < Link.NAMED or (is_elsewhere and now >= was)
