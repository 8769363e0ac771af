"""Whether a change comes near what a note speaks of."""

from collections import defaultdict
from dataclasses import dataclass

from stilltrue_core.witness.assertions import Assertion, Note
from stilltrue_core.witness.edits import Edit, edit_between
from stilltrue_core.witness.regions import Region
from stilltrue_core.witness.sides import Change, Side
from stilltrue_core.witness.tokens import Token
from stilltrue_core.witness.words import akin, plain, stems

_SMALL_HELPER = 30
_COMMONPLACE = stems("return")
_VAGUE = stems("use value")


@dataclass(frozen=True)
class Impact:
    own: Edit
    """Of the anchored code."""
    near: Edit
    """Of the definitions that the note names, and of the constants and one-liners in use."""
    far: frozenset[str]
    """Stems that changed in the other definitions, and that the anchored code does not have."""
    subjects: frozenset[str]

    def touched(self, assertion: Assertion, known: frozenset[str]) -> Token | None:
        """A word of the clause that changed code has too, other than the `known` stems.

        A word that unchanged code has as well may be meant of that, if half of the clause is.
        """
        edit = self.own | self.near
        shared = self._having(assertion, edit.stems | self.far, known)
        kept = self._having(assertion, edit.kept, known)
        telling = self._having(assertion, edit.kept - _COMMONPLACE, known)
        sure = [
            t for t in shared if t not in kept and t in self._having(assertion, edit.stems, known)
        ]
        is_outweighed = (
            len(set(telling) - set(shared)) >= len(set(shared)) and not assertion.is_absolute
        )
        return next(iter(sure or ([] if is_outweighed else shared)), None)

    def _having(
        self, assertion: Assertion, code: frozenset[str], known: frozenset[str]
    ) -> list[Token]:
        found = []
        for token in assertion.tokens:
            is_name = token.kind == "name"
            own = stems(token.last if is_name else token.text) - _VAGUE
            own -= akin(own, known)
            met = akin(own, code)
            if met and (met == own or not is_name) and plain(token.last) not in self.subjects:
                found.append(token)
        return found


def impact_of(change: Change, note: Note) -> Impact:
    before, after = change.before, change.after
    old, new = _by_name(before), _by_name(after)
    named = {plain(name) for name in note.names}
    titles = frozenset(plain(title) for title in before.titles)
    own = edit_between(before.anchors, after.anchors)
    near = far = Edit()
    for name in (old.keys() | new.keys()) - titles:
        was, now = old.get(name, []), new.get(name, [])
        is_type = any(region.is_type for region in (*was, *now))
        if (is_type and name not in named) or not ((was and now) or own.changed):
            continue
        edit = edit_between(was, now)
        if was and now and not is_type and (name in named or edit.size <= _SMALL_HELPER):
            near |= edit
        else:
            far |= edit
    subjects = titles if len(before.anchors) == len(after.anchors) else frozenset()
    return Impact(own, near, far.stems - after.stems - {"0", "1"}, subjects)


def _by_name(side: Side) -> dict[str, list[Region]]:
    found = defaultdict(list)
    for region in side.named:
        if region.title and region not in side.anchors:
            found[plain(region.title)].append(region)
    return found
