"""What a note says that code lacks: "has no jitter option", "`signal` is ignored"."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from stilltrue_core.witness import grammar
from stilltrue_core.witness.assertions import Assertion, stems_of
from stilltrue_core.witness.tokens import Token
from stilltrue_core.witness.words import FUNCTION_WORDS, stems, vocabulary

# With these verbs, a denial means that the code pays no attention to the thing at all.
_ATTENDING = stems("""
    accept take support know understand recognise recognize offer expose have provide handle parse
    read check consult honour honor respect look consider include contain list prepend append
""")
_CLASSIFIERS = stems("""
    option argument parameter kwarg keyword flag mode setting support entry format header field key
    knob hook value way variant member built-in builtin separate explicit extra
""")
_PASSIVE = re.compile(
    r"(?:is|are) (?:\w+ly |just )?(?:ignored|unsupported)\b(?! (?:by|for|on|in|if|when|unless))"
    r"|(?:(?:is|are) (?:not|never)|isn't|aren't) "
    r"(?:supported|accepted|recogni[sz]ed|read|consulted|honou?red"
    r"|listed|included|in|one of|part of)\b"
)
_ENDS = vocabulary(", ; ( ) in on at for from to of by as here yet") | grammar.CONDITIONS


@dataclass(frozen=True)
class Denial:
    thing: tuple[Token, ...]

    @property
    def stems(self) -> frozenset[str]:
        return stems_of([token for token in self.thing if not stems(token.text) <= _CLASSIFIERS])

    @property
    def is_classified(self) -> bool:
        """Whether it is called an option, a parameter or the like."""
        return any(token.word and stems(token.text) & _CLASSIFIERS for token in self.thing)

    @property
    def names(self) -> list[str]:
        return [token.last for token in self.thing if token.kind == "name"]

    def means(self, name: str) -> bool:
        if self.names:
            return name.lower() in (each.lower() for each in self.names)
        spelt = [token.text.lower() for token in self.thing if token.kind != "word"]
        return name.lower() in spelt or (bool(self.stems) and self.stems == stems(name))


def denials_in(assertion: Assertion) -> Iterator[Denial]:
    if assertion.mood != "states" or assertion.is_conditional or "by default" in assertion.prose:
        return
    tokens = [token for token in assertion.tokens if token.role == "stated"]
    for index in range(len(tokens)):
        if (start := _start_of_object(tokens, index)) is not None:
            yield from _things(tokens[start:])
        if _PASSIVE.match(" ".join(token.word or "_" for token in tokens[index : index + 5])):
            subjects = [t for t in tokens[:index] if t.kind != "word" or t.word == "and"]
            yield from _things(tokens[:1] if index == 1 else subjects)


def _start_of_object(tokens: Sequence[Token], index: int) -> int | None:
    word = tokens[index].word
    previous = tokens[index - 1].word if index else ""
    if word in ("ignores", "lacks"):
        return index + 1
    if word == "no":
        is_possession = previous in ("", "is", "are", "there", "with", "has")
        return index + 1 if is_possession or stems(previous) & _ATTENDING else None
    if word in ("never", "not", "cannot") or word.endswith("n't"):
        verb = tokens[index + 1].word if index + 1 < len(tokens) else ""
        is_attending = verb == "have" or bool(stems(verb) & _ATTENDING)
        return index + 2 if is_attending and not verb.endswith("ed") else None
    return None


def _things(tokens: Sequence[Token]) -> Iterator[Denial]:
    groups: list[list[Token]] = [[]]
    for position, token in enumerate(tokens):
        if token.word in ("or", "nor", "and") or (
            token.word == "," and _is_list(tokens[position:])
        ):
            groups.append([])
        elif token.word in _ENDS and groups[-1]:
            break
        elif token.kind != "mark" and token.word not in FUNCTION_WORDS:
            groups[-1].append(token)
    return (Denial(tuple(group)) for group in groups if 0 < len(group) <= 3)


def _is_list(rest: Sequence[Token]) -> bool:
    return any(token.word in ("or", "nor") for token in rest[:5])
