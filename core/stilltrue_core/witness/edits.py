"""What a change touched, in words that can be set against a note's."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from tree_sitter import Node

from stilltrue_core.code.syntax import Source
from stilltrue_core.code.tokens import CLOSE, OPEN, tokens_of
from stilltrue_core.witness.regions import Region, field
from stilltrue_core.witness.words import stems, vocabulary

_MAX_TOKENS = 3_000
_DECLARING = {"var": "let", "const": "let"}
_UNITS = vocabulary("""
    pair block_mapping_pair keyed_element field_initializer default_parameter const_spec var_spec
    typed_default_parameter typed_parameter assignment_pattern parameters formal_parameters
    parameter_list except_clause elif_clause decorator match_arm const_item static_item
""")
_EXITS = vocabulary("return raise throw continue break assert panic")
_NOISE = stems("def function let const var new return else elif self this cls none true false")


@dataclass(frozen=True)
class Edit:
    stems: frozenset[str] = frozenset()
    """Of the statements that changed, and of the conditions that they stand under."""
    changed: int = 0
    """Tokens, on both sides."""
    size: int = 0
    diverts: bool = False
    """A way out was added or taken away, so later statements may run in other cases."""

    def __or__(self, other: "Edit") -> "Edit":
        return Edit(
            self.stems | other.stems,
            self.changed + other.changed,
            self.size + other.size,
            self.diverts or other.diverts,
        )


@dataclass(frozen=True)
class _Word:
    text: str
    source: Source
    byte: int


def edit_between(before: Sequence[Region], after: Sequence[Region]) -> Edit:
    old, new = ([word for region in side for word in _words(region)] for side in (before, after))
    changed = list(_differing(old, new))
    units = {(word.source, _unit(word)) for word in changed}
    touched = frozenset().union(
        *(stems(word.text) for word in changed),
        *(_stems_around(source, unit) for source, unit in units if unit),
    )
    diverts = any(word.text in _EXITS for word in changed)
    return Edit(touched - _NOISE, len(changed), len(old) + len(new), diverts)


def _differing(old: list[_Word], new: list[_Word]) -> Iterator[_Word]:
    was, now = [word.text for word in old], [word.text for word in new]
    if was == now:
        return
    if max(len(old), len(new)) > _MAX_TOKENS:
        yield from (*old, *new)
        return
    matcher = SequenceMatcher(None, was, now, autojunk=len(now) > 600)
    for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if tag != "equal":
            yield from (*old[old_start:old_end], *new[new_start:new_end])


def _words(region: Region) -> list[_Word]:
    """Its tokens, without type annotations and the choice between `var`, `let` and `const`."""
    source = region.source
    tokens = tokens_of(source)
    skipped = {index for span in _annotations(region) for index in range(*tokens.within(*span))}
    return [
        _Word(_DECLARING.get(text, text), source, tokens.starts[index])
        for index in range(*tokens.within(region.start, region.end))
        if (text := tokens.texts[index]) not in (OPEN, CLOSE) and index not in skipped
    ]


def _annotations(region: Region) -> Iterator[tuple[int, int]]:
    for node in region.nodes() if region.source.language == "python" else ():
        if node.type == "type" and (mark := node.prev_sibling) and mark.type in (":", "->"):
            yield mark.start_byte, node.end_byte


def _unit(word: _Word) -> Node | None:
    """The statement, entry or parameter that a token is part of."""
    root = word.source.root
    is_code = root is not None and word.text.isprintable()
    node = root.descendant_for_byte_range(word.byte, word.byte + 1) if root and is_code else None
    while node and node.type not in _UNITS and not node.type.endswith(("statement", "declaration")):
        node = None if node.type.endswith("definition") else node.parent
    return None if node is None or field(node, "parameters") or "parameters" in node.type else node


def _stems_around(source: Source, unit: Node) -> frozenset[str]:
    code = [Region(source, unit.start_byte, unit.end_byte).code]
    node = unit
    while parent := node.parent:
        if guard := field(parent, "condition", "key"):
            code.append(Region(source, guard.start_byte, guard.end_byte).code)
        node = parent
    return frozenset().union(*map(stems, re.findall(r"\w+", " ".join(code))))
