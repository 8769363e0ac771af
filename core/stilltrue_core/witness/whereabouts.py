"""Whether something that left the anchored code may only have gone somewhere else."""

import re
import sys
from collections.abc import Iterator

from stilltrue_core.code.imports import imports_by_alias
from stilltrue_core.code.languages import family_of
from stilltrue_core.code.model import Anchor
from stilltrue_core.code.names import is_compound
from stilltrue_core.code.syntax import Source
from stilltrue_core.witness.regions import Region, code_of
from stilltrue_core.witness.sides import Change, Side, names_in

_REFERENCE = re.compile(r"(?:([\w$]++)(?:\(\))?\s*+(?:\??\.|::)\s*+)?([\w$]++)(?=(\()?)")
_OWN_OBJECT = ("self", "this", "cls", "super", "Self")
_FORWARDING = re.compile(r"(?:\*\*|\.\.\.)[A-Za-z_]")
_STANDARD_LIBRARY = {
    "javascript": re.compile(r"node:.*|assert|buffer|crypto|events|fs|https?|net|os|path|url|util"),
    "go": re.compile(r"[^.]*"),
    "rust": re.compile(r"(?:std|core|alloc)\b.*"),
    "java": re.compile(r"javax?\..*"),
}


def may_be_elsewhere(text: str, change: Change) -> bool:
    """For a name or a text that the anchored code had and no longer has."""
    pattern = re.compile(rf"(?<![\w$]){re.escape(text)}(?![\w$])".encode(errors="replace"), re.I)
    if any(pattern.search(region.code.encode()) for region in change.after.reach):
        return True
    has_spread = not _holders(pattern, change.after) <= _holders(pattern, change.before)
    return has_spread or leans_on_unseen_code(change)


def leans_on_unseen_code(change: Change) -> bool:
    """Whether the new code hands work to something that the evidence does not hold."""
    before, after = change.before, change.after
    if _forwards(after) and not _forwards(before):
        return True
    known = names_in(before.reach)
    fresh = [r for r in after.reach if r.enclosing and r.enclosing[-1].name not in known]
    regions = dict.fromkeys([*after.functions, *fresh])
    return any(any(_unseen(region, known, after)) for region in regions)


def renames(change: Change) -> dict[str, str]:
    """The definitions that are the same under a new name."""
    found = {}
    for excerpt in change.evidence.excerpts:
        old = _title(excerpt.before_place, change.before)
        new = _title(excerpt.after_place, change.after)
        if old and new and old[0] != new[0]:
            is_same = "".join(old[1].replace(old[0], new[0]).split()) == "".join(new[1].split())
            if is_same or old[0].removeprefix("_") == new[0].removeprefix("_"):
                found[old[0]] = new[0]
    return found


def is_standard(source: Source, module: str) -> bool:
    family = family_of(source.path)
    if family == "python":
        return module.partition(".")[0] in sys.stdlib_module_names
    return family in _STANDARD_LIBRARY and bool(_STANDARD_LIBRARY[family].fullmatch(module))


def _title(place: Anchor | None, side: Side) -> tuple[str, str] | None:
    if place is None or place.path not in side.sources:
        return None
    region = Region.of_lines(side.sources[place.path], place.start, place.end)
    return (region.definitions[0].name, region.code) if region.definitions else None


def _forwards(side: Side) -> bool:
    return any(_FORWARDING.search(region.code) for region in side.functions)


def _unseen(region: Region, known: frozenset[str], side: Side) -> Iterator[str]:
    source = region.source
    imports = imports_by_alias(source)
    for qualifier, name, is_called in _REFERENCE.findall(region.code):
        if name in known or any(side.defining([name])):
            continue
        imported = imports.get(qualifier or name)
        if imported:
            if not is_standard(source, imported.binding.module):
                yield name
        elif is_called and (qualifier in _OWN_OBJECT or (is_compound(name) and name[0].islower())):
            yield name


def _holders(pattern: re.Pattern[bytes], side: Side) -> set[str]:
    """The names of the definitions in which something is written."""
    return {
        next((d.name for d in reversed(Region(source, *match.span()).enclosing)), "")
        for source in side.sources.values()
        for match in pattern.finditer(code_of(source))
    }
