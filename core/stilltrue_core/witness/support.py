"""Whether all that a note rests on is confirmed by the new code, or untouched by the change."""

import re
from collections.abc import Iterable

from stilltrue_core.witness.assertions import Assertion, Note, stems_of
from stilltrue_core.witness.finding import Finding, shown
from stilltrue_core.witness.gone import describes_code
from stilltrue_core.witness.impact import Impact, impact_of
from stilltrue_core.witness.regions import IDENTIFIER
from stilltrue_core.witness.sides import Change, Side
from stilltrue_core.witness.values import Reading, counterparts, readings, values_in
from stilltrue_core.witness.words import akin, stems

UNDECIDABLE = "The note gives experience or advice, which code cannot decide."

_LARGEST_EDIT = 0.3
_LEAST_GROUNDING = 0.3
_WORDS_BESIDE_VALUES = 4
_COMMENTARY = stems("comment docstring javadoc jsdoc noqa")
_COUNTING = re.compile(
    r"\b(?:only|just|exactly|single|no|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve)"
    r"\b(?! (?:if|when|once|for|after|on)\b)"
)
_FILLER = stems("default value use set get new return")


def support(note: Note, change: Change) -> Finding:
    claims = note.in_mood("states")
    confirmed = _confirmed(note, change)
    if doubt := _doubt(note, change, confirmed):
        return Finding("abstains", doubt)
    impact = impact_of(change, note)
    settled = [claim for claim in claims if _is_settled(claim, confirmed, change.after)]
    # Advice is looked at too, as it often gives the reason for a claim.
    for assertion in claims if settled == claims else note.assertions:
        known = _explained(confirmed) | _FILLER if assertion in settled else frozenset()
        if token := impact.touched(assertion, known):
            reason = f'The change touches "{shown(token.text)}", which the note speaks of.'
            return Finding("abstains", reason)
    if settled == claims:
        setting = confirmed[0].settings[0]
        return Finding("supports", f"{setting.label} is {setting.shown}, as the note says.")
    return _untouched([claim for claim in claims if claim not in settled], note, impact, change)


def _doubt(note: Note, change: Change, confirmed: list[Reading]) -> str | None:
    if not note.in_mood("states") or note.in_mood("recounts"):
        return UNDECIDABLE
    if not change.after.anchors:
        return "The anchored code is gone, but that alone refutes nothing."
    if note.stems & _COMMENTARY:
        return "The note speaks of comments, which are not compared."
    if lost := _lost_names(note, change):
        return f"The code no longer has `{lost[0]}`, which the note names."
    for reading in readings(note, change.before):
        if not any(each.stated.token is reading.stated.token for each in confirmed):
            return f"The value {shown(reading.stated.token.text)} cannot be confirmed any more."
    return None


def _untouched(claims: list[Assertion], note: Note, impact: Impact, change: Change) -> Finding:
    edit = impact.own
    is_descriptive = any(map(describes_code, claims)) and not note.is_personal
    if not is_descriptive or (
        (edit.changed or edit.extends) and not _is_grounded(claims, change.before)
    ):
        return Finding("abstains", "The note says more than the anchored code shows.")
    is_diverted = any(
        (edit.diverts and claim.is_absolute) or (edit.extends and _COUNTING.search(claim.prose))
        for claim in claims
    )
    if edit.changed >= _LARGEST_EDIT * edit.size or is_diverted:
        return Finding("abstains", "The code changed too much to tell whether the note holds.")
    return Finding("supports", "The change leaves alone the code that the note speaks of.")


def _lost_names(note: Note, change: Change) -> list[str]:
    named = {token.last for token in note.tokens if token.kind == "name"}
    before, after = change.before, change.after
    had = {name for r in (*before.anchors, *before.named) for name in r.names} | before.titles
    has = {name for r in (*after.functions, *after.named) for name in r.names} | after.titles
    lost = named & (had - has | change.evidence.gone_names)
    return sorted(lost | _lost_types(note, change))


def _lost_types(note: Note, change: Change) -> set[str]:
    """Type hints are otherwise left out, as they change nothing that runs."""
    had, has = (
        {stem: name for region in side.anchors for name in region.hints for stem in stems(name)}
        for side in (change.before, change.after)
    )
    lost = (had.keys() - has.keys() - stems("optional union any typing none")) & note.stems
    return {had[stem] for stem in lost}


def _confirmed(note: Note, change: Change) -> list[Reading]:
    """The stated values that are true of the new code, and of all that they were true of."""
    shaken = [
        reading.stated.token
        for reading in readings(note, change.before)
        for old in reading.settings
        for new in counterparts(old, change)
        if new not in change.before.all_settings and not reading.stated.matches(new.value)
    ]
    return [
        reading
        for reading in readings(note, change.after)
        if not any(token is reading.stated.token for token in shaken)
    ]


def _is_settled(claim: Assertion, confirmed: list[Reading], side: Side) -> bool:
    """Whether a clause says little else than values, all of which are confirmed."""
    own = [reading for reading in confirmed if reading.stated.assertion is claim]
    stated = values_in(Note((claim,), is_personal=False), side)
    is_plain = claim.negation is None and not claim.is_conditional and "only" not in claim.words
    rest = claim.stems - _explained(own) - _title_stems(side) - _FILLER
    return bool(own) and len(own) == len(stated) and is_plain and len(rest) <= _WORDS_BESIDE_VALUES


def _explained(confirmed: Iterable[Reading]) -> frozenset[str]:
    texts = [text for r in confirmed for s in r.settings for text in (s.name, *s.context)]
    values = [reading.stated.token for reading in confirmed]

    return stems_of(values).union(*map(stems, texts))


def _title_stems(side: Side) -> frozenset[str]:
    return frozenset().union(*map(stems, side.titles))


def _is_grounded(claims: list[Assertion], side: Side) -> bool:
    """Whether the clauses speak of this code, in words that it or its comments use."""
    words = {word for r in (*side.functions, *side.named) for word in IDENTIFIER.findall(r.text)}
    known = side.stems.union(*map(stems, words))
    said = frozenset().union(*(claim.stems for claim in claims)) - _title_stems(side)
    return len(akin(said, known)) >= max(1, _LEAST_GROUNDING * len(said))
