"""The code that a memory rests on, as it was and as it is."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from stilltrue_core.code.baseline import baseline_of
from stilltrue_core.code.follow import Follower
from stilltrue_core.code.imports import imports_by_alias
from stilltrue_core.code.languages import DATA_LANGUAGES, family_of
from stilltrue_core.code.model import Anchor, Baseline, Evidence, Fate, Role, Tree
from stilltrue_core.code.names import defined_names, mentions
from stilltrue_core.code.pieces import Piece
from stilltrue_core.code.places import Place
from stilltrue_core.code.references import footprint, is_peripheral, references_in
from stilltrue_core.code.render import BUDGET, render
from stilltrue_core.code.spans import follow_span
from stilltrue_core.code.syntax import parse
from stilltrue_core.code.tokens import comment_words

_ABOUT_COMMENTS = re.compile(
    r"(?i)\b(?:comment(?:s|ed)?|docstrings?|javadoc|jsdoc|todo|fixme|noqa)\b"
)
_MAX_FOLLOWED_MEMBERS = 40


def gather(note: str, baseline: Baseline, tree: Tree, budget: int = BUDGET) -> Evidence:
    """Compare a baseline with a tree. `budget` is the most characters that `text` may have."""
    comparison = _Comparison(note, baseline, tree)
    anchors = [comparison.anchor(place) for place in comparison.anchors]
    changed = [piece for piece in anchors if piece.fate != "unchanged"]
    strays = [stray for piece in changed for stray in comparison.strays(piece)]
    places = [piece.after for piece in anchors + strays if piece.after]
    named = footprint(note, places, tree)
    definitions = comparison.definitions(named)
    definitions += [found for piece in anchors for found in _rebound_imports(piece, named)]
    pieces = anchors + strays + definitions
    unchanged = all(piece.fate == "unchanged" for piece in pieces)
    unknown = any(piece.fate == "unknown" for piece in pieces)
    gone_names = frozenset() if unchanged or unknown else comparison.gone_names(pieces)
    context = [] if unchanged else comparison.context(pieces)
    text, excerpts, complete = render(note, pieces + context, gone_names, budget)
    kept = named if changed else [p.after for p in definitions if p.after and p.after.definition]
    moved = [
        _next_anchor(anchor, piece)
        for anchor, piece in zip(baseline.anchors, anchors, strict=True)
        if piece.after
    ]
    moved += [piece.after.anchor for piece in strays if piece.after]
    return Evidence(
        text=text,
        excerpts=excerpts,
        unchanged=unchanged,
        anchors_unchanged=not changed,
        unknown=unknown,
        before=baseline,
        after=baseline_of(moved, places, kept),
        gone_names=gone_names,
        complete=complete,
    )


def _next_anchor(anchor: Anchor, piece: Piece) -> Anchor:
    assert piece.after is not None
    if piece.after == piece.before:
        return anchor
    now = piece.after.anchor
    if anchor.symbol is None:
        # Lines that are shared with other code would be another place without their symbol.
        is_exact = (
            now.start is None
            or Place.of_anchor(piece.after.source, replace(now, symbol=None)) == piece.after
        )
        return replace(now, symbol=None) if is_exact else now
    return (
        now
        if now.symbol or not piece.after.source.find(anchor.symbol)
        else replace(now, symbol=anchor.symbol)
    )


class _Comparison:
    def __init__(self, note: str, baseline: Baseline, tree: Tree) -> None:
        def place(anchor: Anchor) -> Place:
            return Place.of_anchor(parse(anchor.path, baseline.files[anchor.path]), anchor)

        self.anchors = [place(anchor) for anchor in baseline.anchors]
        self._definitions = [place(anchor) for anchor in baseline.definitions]
        self._tree, self._follower = tree, Follower(tree)
        self._words = frozenset(mentions(note).words)
        self._comments_count = _ABOUT_COMMENTS.search(note) is not None

    def anchor(self, was: Place) -> Piece:
        if self._tree.is_skipped(was.source.path):
            return Piece("anchor", "unknown", was, None)
        if was.is_file:
            new = self._follower.file(was.source)
            return self._compare("anchor", was, Place.of_file(new) if new else None)
        if was.definition:
            return self._compare("anchor", was, self._follow(was))
        now, is_equal = follow_span(was, self._follower)
        if now is None:
            return self._compare("anchor", was, None)
        if was.imports and not was.tokens:
            return _compare_imports(was, now)
        is_equal = is_equal and (
            now == was or (_has_imports(was, now) and self._has_comments(was, now))
        )
        return Piece("anchor", "unchanged" if is_equal else "changed", was, now)

    def strays(self, piece: Piece) -> Iterator[Piece]:
        """Definitions of the anchored lines that went elsewhere than the rest."""
        was = piece.before
        if (
            was is None
            or piece.fate == "unknown"
            or was.definition
            or (was.is_file and piece.after)
        ):
            return
        members = was.members()
        inside = set(members)
        outermost = [d for d in members if d.parent not in inside and not d.scope]
        for definition in outermost[:_MAX_FOLLOWED_MEMBERS]:
            now = self._follower.definition(was.source, definition)
            if now and not (piece.after and piece.after.holds(now)):
                yield self._compare("anchor", Place.of_definition(was.source, definition), now)

    def definitions(self, named: Sequence[Place]) -> list[Piece]:
        """The baseline's definitions against what their names mean now, and any new ones."""
        in_place = {
            was: self._follower.in_place(was) for was in self._definitions if was.definition
        }
        claimed = set(in_place.values())
        unclaimed = [place for place in named if place not in claimed]
        pieces = []
        for was in self._definitions:
            now = in_place.get(was)
            if now is None or now not in named:
                now = _claim(was, unclaimed) or now or self._follow(was)
            pieces.append(self._compare("definition", was, now))
        followed = {piece.after for piece in pieces}
        added = [place for place in unclaimed if place not in followed]
        return pieces + [
            Piece("definition", "added", None, place, self._is_outline(place)) for place in added
        ]

    def _follow(self, was: Place) -> Place | None:
        if self._tree.is_skipped(was.source.path):
            return None
        found = self._follower.definition(was.source, was.definition) if was.definition else None
        new = None if found else self._follower.file(was.source)
        if found is None and new and (new.is_broken or was.definition is None):
            return follow_span(replace(was, definition=None), self._follower).place
        return found

    def _compare(self, role: Role, was: Place, now: Place | None) -> Piece:
        is_outline = role == "definition" and self._is_outline(was)
        fate: Fate
        if now is None:
            fate = "unknown" if self._may_be_hidden(was) else "gone"
        else:
            is_equal = now == was or self._is_equal(was, now, is_outline=is_outline)
            fate = "unchanged" if is_equal else "changed"
        return Piece(role, fate, was, now, is_outline)

    def _is_equal(self, was: Place, now: Place, *, is_outline: bool) -> bool:
        if is_outline:
            return was.outline() == now.outline()
        if was.is_file:
            has_code = bool(was.tokens or was.imports)
            is_equal = was.tokens == now.tokens and was.imports == now.imports
            return is_equal and self._has_comments(was, now, always=not has_code)
        is_key = was.source.language in DATA_LANGUAGES
        if is_key and was.anchor.symbol != now.anchor.symbol:
            return False
        return (
            was.tokens == now.tokens
            and was.setting() == now.setting()
            and self._has_comments(was, now)
        )

    def _has_comments(self, was: Place, now: Place, *, always: bool = False) -> bool:
        """Comments count where they are all there is, or where the note speaks of them."""
        if not (always or self._comments_count):
            return True
        then, later = (
            comment_words(p.source, p.start_byte, p.source.line_starts[p.end]) for p in (was, now)
        )
        return then == later

    def _is_outline(self, place: Place) -> bool:
        """Code that names a class uses only some methods, and names those too."""
        definition = place.definition
        if definition is None or definition.kind not in ("class", "module"):
            return False
        return definition.name not in self._words or any(place.holds(a) for a in self.anchors)

    def _may_be_hidden(self, was: Place) -> bool:
        """Whether code that cannot be found may be in a file that cannot be read."""
        old = was.source
        if self._tree.is_skipped(old.path):
            return True
        new = self._follower.file(old)
        if new and (new.is_broken and not old.is_broken) and was.definition:
            return was.definition.name.encode() in new.data
        can_move = was.definition and was.definition.kind not in ("key", "item", "local")
        if new and not can_move:
            return False
        kin = (path for path in self._tree.paths() if family_of(path) == family_of(old.path))
        return any(self._tree.is_skipped(path) for path in kin if not is_peripheral(path))

    def gone_names(self, pieces: Sequence[Piece]) -> frozenset[str]:
        gone = set()
        for piece in pieces:
            was = piece.before
            if was is None or piece.fate == "unchanged":
                continue
            own = [was.definition] if was.definition else []
            members = [] if piece.is_outline else was.members()
            names = {d.name for d in own + members if d.kind not in ("local", "item", "impl")}
            if piece.after:
                names -= piece.after.source.by_name.keys()
            gone |= {name for name in sorted(names)[:200] if not self._is_defined(name, was)}
        return frozenset(gone)

    def _is_defined(self, name: str, was: Place) -> bool:
        family = family_of(was.source.path)
        if any(family_of(path) == family for path in self._tree.defining(name)):
            return True
        # The index can miss a name, as in minified code, so its own file is asked too.
        new = self._follower.file(was.source)
        is_indexable = name in was.source.remember(
            "names", lambda: defined_names(was.source.original)
        )
        if new and (name in new.by_name or name in imports_by_alias(new)):
            return True
        return not is_indexable and bool(self._tree.mentioning(name, 1))

    def context(self, pieces: Sequence[Piece]) -> list[Piece]:
        shown = [piece.after for piece in pieces if piece.after and not piece.is_outline]
        found = [extra for piece in pieces for extra in self._context(piece)]
        return [
            extra
            for extra in dict.fromkeys(found)
            if extra.after and not any(place.holds(extra.after) for place in shown)
        ]

    def _context(self, piece: Piece) -> Iterator[Piece]:
        was = piece.before
        if was is None or piece.fate in ("unchanged", "unknown"):
            return
        if piece.fate == "gone" and was.definition and was.definition.kind != "local":
            for place in self._follower.namesakes(was)[:2]:
                remark = "has the same name as code that is gone, and may be unrelated"
                yield Piece("context", "added", None, place, remark=remark)
        scope = was.scope
        if piece.role == "anchor" and scope and (piece.fate == "gone" or not was.definition):
            now = self._follower.definition(was.source, scope)
            yield Piece("context", "added", None, now, remark="surrounds the anchored code's place")


def _claim(was: Place, unclaimed: list[Place]) -> Place | None:
    name = was.definition and was.definition.name
    found = next((p for p in unclaimed if p.definition and p.definition.name == name), None)
    if found:
        unclaimed.remove(found)
    return found


def _has_imports(was: Place, now: Place) -> bool:
    """Imports may be sorted, and so move into or out of the lines."""
    return (
        was.imports <= Place.of_file(now.source).imports
        and now.imports <= Place.of_file(was.source).imports
    )


def _compare_imports(was: Place, now: Place) -> Piece:
    aliases = imports_by_alias(now.source)
    found = [aliases[binding.alias] for binding in was.imports if binding.alias in aliases]
    if found:
        now = Place(now.source, min(f.start_byte for f in found), max(f.end_byte for f in found))
    return Piece("anchor", "unchanged" if _has_imports(was, now) else "changed", was, now)


def _rebound_imports(piece: Piece, named: Sequence[Place]) -> Iterator[Piece]:
    """Names in unchanged code that now come from another library."""
    was, now = piece.before, piece.after
    if was is None or now is None or was == now or was.is_file:
        return
    then, later = imports_by_alias(was.source), imports_by_alias(now.source)
    for _, name in references_in(now):
        old, new = then.get(name), later.get(name)
        if old is None or (new and new.binding == old.binding):
            continue
        resolved = {place.definition.name for place in named if place.definition}
        members = {member for qualifier, member in references_in(now) if qualifier == name}
        if name not in resolved and not members & resolved and new:
            places = Place(was.source, *old[1:]), Place(now.source, *new[1:])
            yield Piece("definition", "changed", *places, remark=f"the import of {name}")
