"""Whether all that a note rests on is confirmed by the new code, or untouched by the change."""

from collections import defaultdict
from collections.abc import Iterable

from stilltrue_core.witness.assertions import Assertion, Note, stems_of
from stilltrue_core.witness.edits import Edit, edit_between
from stilltrue_core.witness.finding import Finding, shown
from stilltrue_core.witness.gone import describes_code
from stilltrue_core.witness.regions import Region
from stilltrue_core.witness.sides import Change, Side, names_in
from stilltrue_core.witness.values import Reading, counterparts, readings, values_in
from stilltrue_core.witness.words import stems, vocabulary

_LARGEST_EDIT = 0.2
_LEAST_GROUNDING = 0.4
_WORDS_PER_VALUE = 4
_FILLER = stems("default value use set get new return")
_ABSOLUTE = vocabulary("always never only any every all exactly no whatever regardless")


def support(note: Note, change: Change) -> Finding:
    claims = note.in_mood("states")
    if not change.after.anchors:
        return Finding("abstains", "The anchored code is gone, and the note names no part of it.")
    if not claims or note.in_mood("recounts"):
        return Finding("abstains", "The note gives experience or advice, which code cannot decide.")
    if lost := _lost_names(note, change):
        return Finding("abstains", f"The code no longer has `{lost[0]}`, which the note names.")
    confirmed = _confirmed(note, change)
    if doubt := _doubted(note, change, confirmed):
        return Finding("abstains", f"The value {shown(doubt)} cannot be confirmed in the new code.")
    own, wider = _edits(note, change)
    open_claims = [claim for claim in claims if not _is_settled(claim, confirmed, change.after)]
    if touched := _touched(claims, confirmed, own | wider if open_claims else own, change):
        return Finding("abstains", f'The change touches "{touched}", which the note speaks of.')
    if not open_claims:
        setting = confirmed[0].settings[0]
        return Finding("supports", f"{setting.label} is {shown(setting.text)}, as the note says.")
    return _untouched(open_claims, note, own, change)


def _untouched(claims: list[Assertion], note: Note, edit: Edit, change: Change) -> Finding:
    if note.is_personal or not _is_grounded(claims, change):
        return Finding("abstains", "The note says more than the anchored code shows.")
    is_absolute = any(_ABSOLUTE & set(c.words) or c.negation is not None for c in claims)
    if edit.changed > _LARGEST_EDIT * edit.size or (edit.diverts and is_absolute):
        return Finding("abstains", "The code changed too much to tell whether the note holds.")
    return Finding("supports", "The change touches nothing that the note speaks of.")


def _lost_names(note: Note, change: Change) -> list[str]:
    named = {token.last for token in note.tokens if token.kind == "name"}
    had = names_in([*change.before.anchors, *change.before.named]) | change.before.titles
    has = names_in([*change.after.functions, *change.after.named]) | change.after.titles
    return sorted(named & (had - has | change.evidence.gone_names))


def _confirmed(note: Note, change: Change) -> list[Reading]:
    """The stated values that are true of the new code, and of everything that they were true of."""
    shaken = [
        reading.stated.token
        for reading in readings(note, change.before)
        for old in reading.settings
        if {new.value for new in counterparts(old, change)} - _values_of(old.name, change.before)
        and not all(reading.stated.matches(new.value) for new in counterparts(old, change))
    ]
    return [
        reading
        for reading in readings(note, change.after)
        if not any(token is reading.stated.token for token in shaken)
    ]


def _values_of(name: str, side: Side) -> set[object]:
    return {setting.value for setting in side.all_settings if setting.name == name}


def _doubted(note: Note, change: Change, confirmed: list[Reading]) -> str | None:
    """A value that was true of the old code, and is not known to be true of the new."""
    for reading in readings(note, change.before):
        if not any(each.stated.token is reading.stated.token for each in confirmed):
            return reading.stated.token.text
    return None


def _is_settled(claim: Assertion, confirmed: list[Reading], side: Side) -> bool:
    """Whether a clause says little else than values, all of which are confirmed."""
    own = [reading for reading in confirmed if reading.stated.assertion is claim]
    stated = values_in(Note((claim,), is_personal=False), side)
    is_plain = claim.negation is None and not claim.is_conditional and "only" not in claim.words
    rest = claim.stems - _explained(own) - _title_stems(side) - _FILLER
    return bool(own) and len(own) == len(stated) and is_plain and len(rest) <= _WORDS_PER_VALUE


def _explained(confirmed: Iterable[Reading]) -> frozenset[str]:
    texts = [text for r in confirmed for s in r.settings for text in (s.name, *s.context)]
    values = [reading.stated.token for reading in confirmed]
    return stems_of(values).union(*map(stems, texts))


def _title_stems(side: Side) -> frozenset[str]:
    return frozenset().union(*map(stems, side.titles))


def _touched(
    claims: list[Assertion], confirmed: list[Reading], edit: Edit, change: Change
) -> str | None:
    for claim in claims:
        is_settled = _is_settled(claim, confirmed, change.after)
        known = _explained(confirmed) | _FILLER if is_settled else frozenset()
        for token in claim.tokens:
            is_title = token.last in change.before.titles
            if not is_title and stems(token.text) & edit.stems - known:
                return token.text
    return None


def _is_grounded(claims: list[Assertion], change: Change) -> bool:
    """Whether the clauses speak of this code, in words that it or its comments use."""
    before = change.before
    texts = (r.source.data[r.start : r.end] for r in (*before.functions, *before.named))
    known = before.stems.union(*(stems(text.decode(errors="replace")) for text in texts))
    said = frozenset().union(*(claim.stems for claim in claims)) - _title_stems(before)
    is_descriptive = any(map(describes_code, claims))
    return is_descriptive and len(said & known) >= max(1, _LEAST_GROUNDING * len(said))


def _edits(note: Note, change: Change) -> tuple[Edit, Edit]:
    """The change to what the note is about, and that to the other definitions which it uses."""
    old, new = _by_name(change.before), _by_name(change.after)
    is_focused = change.before.is_whole_file and any(_last(name) in note.names for name in old)
    own = Edit() if is_focused else edit_between(change.before.anchors, change.after.anchors)
    wider = Edit()
    for name in old.keys() | new.keys():
        edit = edit_between(old.get(name, []), new.get(name, []))
        if _last(name) in note.names and _last(name) not in change.before.titles:
            own |= edit
        elif _last(name) not in change.before.titles:
            wider |= edit
    return own, wider


def _by_name(side: Side) -> dict[str, list[Region]]:
    found = defaultdict(list)
    for region in side.named:
        found[region.definitions[0].qualified if region.definitions else ""].append(region)
    return found


def _last(qualified: str) -> str:
    return qualified.rpartition(".")[2]
