"""What a change touched, in words that can be set against a note's."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from stilltrue_core.witness.regions import Region
from stilltrue_core.witness.statements import Statement, statements_in
from stilltrue_core.witness.words import plain, stems, vocabulary

_MAX_CHANGES = 300
_MAX_PAIRS = 2_500
_EXITS = vocabulary("return raise throw continue break assert panic")
_OUTCOMES = stems("raise error return")
_NOISE = stems("new else elif self this none true false")


@dataclass(frozen=True)
class Edit:
    stems: frozenset[str] = frozenset()
    """Of the statements that changed, and of those that a changed condition governs."""
    kept: frozenset[str] = frozenset()
    """Of the other statements."""
    changed: int = 0
    """Words of code, on both sides."""
    size: int = 0
    diverts: bool = False
    """A way out was added or taken away, so later statements may run in other cases."""
    extends: bool = False
    """There is one more parameter, key or member."""

    def __or__(self, other: "Edit") -> "Edit":
        return Edit(
            self.stems | other.stems,
            self.kept | other.kept,
            self.changed + other.changed,
            self.size + other.size,
            self.diverts or other.diverts,
            self.extends or other.extends,
        )


def edit_between(before: Sequence[Region], after: Sequence[Region]) -> Edit:
    old, new = _statements(before), _statements(after)
    _undo_renames(old, new, _locals(before), _locals(after))
    pairs = list(_pairs(old, new))
    changed = {was for was, _ in pairs}
    kept = _stems(word for statement in old if statement not in changed for word in statement.words)
    # A statement that only passes on what a changed one computed is not apart from the change.
    kept -= _stems(was.words[0] for was in changed if was and was.words[1:2] == ["="])
    edit = Edit(kept=kept, size=sum(len(statement.words) for statement in (*old, *new)))
    if len(pairs) > _MAX_CHANGES:
        return edit | Edit(kept | _stems(word for s in new for word in s.words), changed=edit.size)
    for was, now in pairs:
        if was is None and now and _is_new_option(now):
            edit |= Edit(_stems(now.words) - kept, extends=True)
        else:
            edit |= _edit(was, now, [*old, *new])
    return edit


def _statements(regions: Sequence[Region]) -> list[Statement]:
    """Whole definitions are put in the order of their names, as their own does not matter."""
    found = [statement for region in regions for statement in statements_in(region)]
    if any(region.source.root is None or region.widened != region for region in regions):
        return found
    return sorted(found, key=lambda statement: statement.definition)


def _locals(regions: Sequence[Region]) -> list[str]:
    return [
        found.name
        for region in regions
        for found in region.source.bindings
        if found.kind == "local" and region.start <= found.start_byte < region.end
    ]


def _is_new_option(statement: Statement) -> bool:
    """A parameter, a key or an attribute that is set, which alone changes nothing that was."""
    if statement.is_entry:
        return not statement.is_item
    words = statement.words
    return words[0] in ("self", "this") and words[2:3] == ["="] and len(words) <= 4


def _undo_renames(
    old: list[Statement], new: list[Statement], old_locals: list[str], new_locals: list[str]
) -> None:
    """A local variable under a new name, or a name in another case style, is the same one."""
    had, has = ({w for s in side for w in s.words if w.isidentifier()} for side in (old, new))
    spellings = {plain(word): word for word in had - has}
    former = {word: spellings[plain(word)] for word in has - had if plain(word) in spellings}
    gone = [name for name in dict.fromkeys(old_locals) if name not in has]
    come = [name for name in dict.fromkeys(new_locals) if name not in had]
    if len(gone) == len(come):
        former |= zip(come, gone, strict=True)
    for statement in new:
        statement.words = [former.get(word, word) for word in statement.words]


Pair = tuple[Statement | None, Statement | None]


def _pairs(old: list[Statement], new: list[Statement]) -> Iterator[Pair]:
    """Each statement that differs, with what it became. None if it was added or removed."""
    old_keys, new_keys = ([statement.key for statement in side] for side in (old, new))
    matcher = SequenceMatcher(None, old_keys, new_keys, autojunk=len(new) > 1_000)
    for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if tag == "equal":
            continue
        gone, come = old[old_start:old_end], new[new_start:new_end]
        is_small = len(gone) * len(come) <= _MAX_PAIRS
        for was in gone:
            now = _most_alike(was, come) if is_small else None
            if now:
                come.remove(now)
            yield was, now
        yield from ((None, now) for now in come)


def _most_alike(statement: Statement, candidates: list[Statement]) -> Statement | None:
    def likeness(other: Statement) -> float:
        mine, theirs = set(statement.words), set(other.words)
        return len(mine & theirs) / len(mine | theirs)

    best = max(candidates, key=likeness, default=None)
    return best if best and likeness(best) >= 0.4 else None


def _edit(was: Statement | None, now: Statement | None, everything: list[Statement]) -> Edit:
    old, new = (Counter(side.words if side else ()) for side in (was, now))
    differing = [*(old - new).elements(), *(new - old).elements()]
    if was and now and differing and _is_rewording(differing, was, now):
        changed = _stems((old - new).elements()) ^ _stems((new - old).elements())
        return Edit(changed, changed=len(changed))
    involved = [side for side in (was, now) if side]
    touched = _stems(
        word for each in involved for s in _affected(each, everything) for word in s.words
    )
    # That one more thing fails or returns says nothing against the ways that were known.
    touched -= _OUTCOMES if was is None else frozenset()
    return Edit(
        touched,
        changed=max(len(differing), 1),
        diverts=bool(_EXITS & set(differing)),
        extends=was is None and _is_one_more(involved[0], everything),
    )


def _is_one_more(added: Statement, everything: list[Statement]) -> bool:
    """Of a collection, or of a run of statements of one shape, as an enum's members are."""
    others = [statement for statement in everything if statement.key != added.key]
    return added.is_entry or any(
        len(other.words) == len(added.words) and other.guards == added.guards
        for other in others
        if set(other.words) & set(added.words)
    )


def _affected(statement: Statement, everything: list[Statement]) -> list[Statement]:
    if statement.is_entry:
        return (
            [statement, statement.parent] if statement.is_item and statement.parent else [statement]
        )
    governed = [s for s in everything if statement in s.guards] if statement.is_branch else []
    return [statement, *statement.guards[:1], *governed]


def _is_rewording(differing: list[str], was: Statement, now: Statement) -> bool:
    """Only a message changed, or what an exception of the same type is given."""
    if len(was.guards) != len(now.guards):
        return False
    head = 3 if was.words[1:2] == ["new"] else 2
    if was.words[0] in ("raise", "throw") and was.words[:head] == now.words[:head]:
        return True
    quoted = {word[1:] for word in (*was.words, *now.words) if word.startswith('"')}
    return len(quoted) > 5 and all(word.removeprefix('"') in quoted for word in differing)


def _stems(words: Iterable[str]) -> frozenset[str]:
    return frozenset().union(*map(stems, words)) - _NOISE
