"""The values that a note states, each with the words that say what it is the value of."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from stilltrue_core.witness import grammar
from stilltrue_core.witness.assertions import Assertion, stems_of
from stilltrue_core.witness.literals import Members, Null, Symbol, Value, as_quantity, spelling
from stilltrue_core.witness.quantities import Quantity, read_quantity
from stilltrue_core.witness.tokens import Token
from stilltrue_core.witness.words import FUNCTION_WORDS, stems, vocabulary

_FLAGS: dict[str, Value] = {
    **dict.fromkeys(("true", "on", "enabled"), True),
    **dict.fromkeys(("false", "off", "disabled"), False),
    **dict.fromkeys(("none", "null", "nil", "undefined", "unset"), Null()),
}
_AFTER_A_FLAG = vocabulary(", . ) and by unless but") | {""}
_INTRODUCING = grammar.COPULAS | vocabulary("to of ( at always only just all both still")
_COMPARING = vocabulary("than over under above below beyond between least from past")
_CIRCUMSTANTIAL = vocabulary("by in on across for since #")
_EXAMPLE = re.compile(r"(?:e\.g\.|such as|for (?:example|instance)|\blike)(?: ,)?(?: \w*){0,2}$")
_CAPACITY = stems("size max min number per capacity threshold concurrency batch")
_HOLDING = stems("hold keep allow contain return show accept take fit run start open use")
_REPEATS = stems("times attempts")
_OFFERING = stems("accept support allow have take know understand offer recognise recognize handle")


@dataclass(frozen=True)
class Stated:
    assertion: Assertion
    index: int
    value: Value
    phrase: tuple[Token, ...]
    """What stands since the previous value, and the nouns that follow this one."""
    nouns: tuple[Token, ...]

    @property
    def token(self) -> Token:
        return self.assertion.tokens[self.index]

    @cached_property
    def stems(self) -> frozenset[str]:
        said = " ".join(token.text.lower() for token in self.phrase)
        timing = ("time out" in said or "times out" in said) and stems("timeout")
        repeating = any(token.word == "times" for token in self.nouns) and stems("retry")
        return stems_of(self.phrase).union(timing or (), repeating or ())

    @property
    def is_introduced(self) -> bool:
        """As in "is 3", "defaults to 3" and "limit (3)"."""
        return _word_before(self.assertion.tokens, self.index) in _INTRODUCING

    @property
    def is_ceiling(self) -> bool:
        words = self.assertion.words[max(self.index - 2, 0) : self.index]
        return words in (["at", "most"], ["up", "to"]) or words[-1:] == ["within"]

    @property
    def is_distinctive(self) -> bool:
        """Whether the value alone can tell which setting is meant."""
        value = self.value
        return isinstance(value, Quantity) and (abs(value.amount) not in (0, 1) or self.has_unit)

    @property
    def has_unit(self) -> bool:
        return isinstance(self.value, Quantity) and self.value.unit is not None

    def may_be_of(self, name: str) -> bool:
        """Whether it stands where a value of that name would: not as in "has 3 callers"."""
        own, tokens = stems(name), self.assertion.tokens
        previous = _word_before(tokens, self.index)
        if not isinstance(self.value, Quantity):
            is_offered = previous == "has" or stems(previous) & _OFFERING
            return not (isinstance(self.value, str) and is_offered)
        if self.has_unit:
            return True
        if self.nouns:
            return self._counts(own, previous)
        is_labelled = self.index > 0 and bool(stems(tokens[self.index - 1].text) & own)
        # A name, one word and a number say the same in most languages.
        is_labelled |= len(tokens) == 3 and tokens[0].text == name
        is_large = self.value.amount >= 100 and previous != "#"
        return self.is_introduced or is_labelled or is_large or bool(stems(previous) & _HOLDING)

    def _counts(self, own: frozenset[str], previous: str) -> bool:
        if previous in _CIRCUMSTANTIAL:
            return False
        counted = stems_of(self.nouns)
        if counted & (own | _REPEATS) or (self.is_introduced and previous != "are"):
            return True
        return bool(own & _CAPACITY) and (
            self.is_ceiling or bool(stems(previous) & _HOLDING) or previous == "after"
        )

    def matches(self, value: Value | None) -> bool:
        mine = self.value
        if value is None or isinstance(value, Members):
            return False
        if isinstance(mine, Quantity):
            return (theirs := as_quantity(value)) is not None and mine.matches(theirs)
        if isinstance(mine, str):
            spelt = (spelling(value), value.name if isinstance(value, Symbol) else "")
            return mine.lower() in (text.lower() for text in spelt)
        return mine == (_FLAGS.get(value.lower()) if isinstance(value, str) else value) and not (
            isinstance(value, Quantity)
        )


def stated_values(assertion: Assertion, spellings: frozenset[str]) -> list[Stated]:
    """`spellings` are the code's own text values, which a note may state without quotes."""
    tokens = assertion.tokens
    values = {i: v for i in range(len(tokens)) if (v := _value(tokens, i, spellings)) is not None}
    found, start = [], 0
    for index, value in values.items():
        nouns = tuple(_nouns(tokens, index + 1, values))
        before = [token for token in tokens[start:index] if token.role != "condition"]
        if nouns and tokens[index].kind == "number":
            before = _since_last_comma(before)
        if _is_asserted(assertion, index):
            found.append(Stated(assertion, index, value, (*before, *nouns), nouns))
        start = index + 1 + len(nouns)
    return found


def _value(tokens: Sequence[Token], index: int, spellings: frozenset[str]) -> Value | None:
    token, text = tokens[index], tokens[index].text.lower()
    following = tokens[index + 1].text.lower() if index + 1 < len(tokens) else ""
    if token.role != "stated":
        return None
    if token.kind == "number" or (token.quoted and read_quantity(text)):
        return read_quantity(token.text)
    if text in _FLAGS and (text not in ("on", "off") or following in _AFTER_A_FLAG):
        return _FLAGS[text]
    is_named = token.kind == "name" and following in grammar.COPULAS
    is_spelt = text in spellings and text not in FUNCTION_WORDS and index > 0 and not is_named
    return token.text if is_spelt or (token.kind == "text" and token.quoted) else None


def _nouns(tokens: Sequence[Token], start: int, values: dict[int, Value]) -> Iterator[Token]:
    for index in range(start, min(start + 3, len(tokens))):
        token = tokens[index]
        is_verb = index > start and grammar.is_verb(token) and not stems(token.text) & _REPEATS
        if index in values or is_verb or token.kind == "mark" or token.word in FUNCTION_WORDS:
            return
        yield token


def _since_last_comma(tokens: list[Token]) -> list[Token]:
    commas = [index for index, token in enumerate(tokens) if token.word == ","]
    return tokens[commas[-1] :] if commas else tokens


def _is_asserted(assertion: Assertion, index: int) -> bool:
    """Not denied, not a bound, not an example, not one of several choices and not the subject."""
    tokens = assertion.tokens
    nearby = [*_since_last_comma(list(tokens[:index])), *tokens[index + 1 : index + 3]]
    if any(map(grammar.is_negator, nearby)) and index >= len(assertion.affirmed):
        return False
    previous = _word_before(tokens, index)
    if _EXAMPLE.search(" ".join(assertion.words[:index])):
        return False
    if previous in _COMPARING or "or" in (previous, *assertion.words[index + 1 : index + 2]):
        return False
    return not _is_subject(tokens, index)


def _is_subject(tokens: Sequence[Token], index: int) -> bool:
    """As in "a timeout of 30 is enough", which holds whatever the timeout is."""
    previous = _word_before(tokens, index)
    if any(map(grammar.is_verb, tokens[:index])) or previous in ("to", ":", "default"):
        return False
    is_counting = tokens[index].kind == "number" and previous not in ("=", "of")
    following = takewhile(lambda token: token.word != ",", tokens[index + 1 + is_counting :])
    return any(map(grammar.is_verb, following))


def _word_before(tokens: Sequence[Token], index: int) -> str:
    words = [token.word for token in tokens[:index] if token.word not in ("a", "an", "the")]
    return words[-1] if words else ""
