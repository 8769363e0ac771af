"""Splitting a note into the clauses that can each be true or false."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from typing import Literal

from stilltrue_core.witness import experience, grammar
from stilltrue_core.witness.tokens import Token, tokenize
from stilltrue_core.witness.words import stems, vocabulary

Mood = Literal["states", "recommends", "advises", "recounts"]

_CONJUNCTIONS = vocabulary("but so because since whereas although though therefore hence")
_ABSOLUTES = vocabulary("always only any every all exactly whatever regardless last")
_NOT_EXTREMES = stems("request test rest digest manifest suggest ingest guest nest")
_MEANS = vocabulary("with via through using")
_OPENERS = vocabulary("so and but then always just also therefore hence")


@dataclass(frozen=True)
class Assertion:
    tokens: tuple[Token, ...]
    mood: Mood
    """Only what it `states` can be false, and the names of what it `recommends` can be gone."""

    @cached_property
    def words(self) -> list[str]:
        return [token.word for token in self.tokens]

    @cached_property
    def stems(self) -> frozenset[str]:
        return stems_of(self.tokens)

    @cached_property
    def prose(self) -> str:
        return " ".join(token.text.lower() for token in self.tokens if token.role != "argument")

    @cached_property
    def negation(self) -> int | None:
        """The position of the first word that denies what follows it."""
        return next(
            (
                index
                for index, token in enumerate(self.tokens)
                if grammar.is_negator(token) and token.role == "stated"
            ),
            None,
        )

    @property
    def is_conditional(self) -> bool:
        return any(token.role == "condition" for token in self.tokens)

    @property
    def is_absolute(self) -> bool:
        """Whether one more case in the code could make it false."""
        is_extreme = any(
            word.endswith("est") and stems(word) - _NOT_EXTREMES for word in self.words
        )
        return (
            not self.affirmed
            or "never" in self.words
            or is_extreme
            or not _ABSOLUTES.isdisjoint(self.words)
        )

    @cached_property
    def affirmed(self) -> tuple[Token, ...]:
        """The tokens that no negation touches, neither as its object nor as its subject."""
        first = self.negation
        if first is None:
            return self.tokens
        head, negator = self.tokens[:first], self.words[first]
        is_contrast = negator in ("instead", "rather", "without", "except", "unlike") or (
            first > 0 and self.words[first - 1] in (",", "and", "with")
        )
        has_verb = any(grammar.is_describing_verb(token) for token in head[:-1])
        return head if is_contrast or has_verb else ()


@dataclass(frozen=True)
class Note:
    assertions: tuple[Assertion, ...]
    is_personal: bool
    """It speaks of "us", or goes on to tell of experience, so only plain values are checked."""

    def in_mood(self, *moods: Mood) -> list[Assertion]:
        return [assertion for assertion in self.assertions if assertion.mood in moods]

    @cached_property
    def tokens(self) -> list[Token]:
        return [token for assertion in self.assertions for token in assertion.tokens]

    @cached_property
    def stems(self) -> frozenset[str]:
        return stems_of(self.tokens)

    @cached_property
    def names(self) -> frozenset[str]:
        """Every word or part of a dotted name, as it is spelt."""
        return frozenset(segment for token in self.tokens for segment in token.segments)


def stems_of(tokens: Sequence[Token]) -> frozenset[str]:
    return frozenset().union(*(stems(token.text) for token in tokens if "n't" not in token.word))


def read_note(text: str, code_words: frozenset[str] = frozenset()) -> Note:
    """`code_words` are the stems of the anchored code, in which "customer" may be plain fact."""
    assertions: list[Assertion] = []
    is_personal = is_story = False
    for sentence in _sentences(list(tokenize(text))):
        clauses = [_with_conditions(clause) for clause in _clauses(sentence)]
        moods = _moods(clauses)
        stated = [t for c, mood in zip(clauses, moods, strict=True) if mood == "states" for t in c]
        said = stated if stated else sentence if not assertions else []
        is_story = (
            is_story
            or experience.reports_experience(said or sentence)
            or experience.tells_of_other_times(said)
            or experience.tells_of_surroundings(said, code_words)
        )
        is_personal = is_personal or is_story or experience.is_first_person(sentence)
        assertions += [
            Assertion(clause, "recounts" if is_story else mood)
            for clause, mood in zip(clauses, moods, strict=True)
        ]
    return Note(tuple(assertions), is_personal)


def _sentences(tokens: list[Token]) -> Iterator[list[Token]]:
    sentence: list[Token] = []
    for token in [*tokens, Token(".", "mark")]:
        if token.word == "?" and token.role == "stated":
            sentence = [Token("maybe", "word"), *sentence]
        if token.word in (".", "!", "?", "。") and token.role == "stated":
            if sentence:
                yield sentence
            sentence = []
        elif token.word != "\n" and (sentence or token.kind != "mark"):
            sentence.append(token)


def _clauses(sentence: list[Token]) -> Iterator[list[Token]]:
    clause: list[Token] = []
    for index, token in enumerate(sentence):
        if clause and token.role == "stated" and _starts_clause(clause, sentence[index:][:8]):
            yield clause
            clause = []
        if clause or token.kind != "mark":
            clause.append(token)
    if clause:
        yield clause


def _starts_clause(clause: list[Token], ahead: list[Token]) -> bool:
    word, previous = ahead[0].word, clause[-1].word
    if word in (";", "—", "–") or word in _CONJUNCTIONS:
        return True
    if word == ":":
        return len(clause) > 1 and any(map(grammar.is_verb, clause[1:]))
    if word == "and" and any(map(grammar.is_verb, clause)):
        following = ahead[1:] if previous == "," else ahead[1:3]
        return any(grammar.is_verb(token) or grammar.is_negator(token) for token in following)
    return word == "while" and previous == ","


def _with_conditions(clause: list[Token]) -> tuple[Token, ...]:
    """Mark what stands between "if" or its like and the next comma."""
    marked, inside = [], False
    for index, token in enumerate(clause):
        if token.role == "stated":
            inside = token.word != "," and (inside or _opens_condition(clause, index))
        marked.append(
            replace(token, role="condition") if inside and token.role == "stated" else token
        )
    return tuple(marked)


def _opens_condition(clause: list[Token], index: int) -> bool:
    word, ahead = clause[index].word, clause[index + 1 : index + 4]
    if word in ("with", "without", "passing", "setting"):
        return index == 0 or any(token.word == "=" for token in ahead)
    if word in ("after", "before", "once", "given"):
        return index == 0 and not any(token.kind == "number" for token in ahead)
    return word in grammar.CONDITIONS


def _moods(clauses: list[tuple[Token, ...]]) -> list[Mood]:
    moods: list[Mood] = []
    for clause in clauses:
        mood = _mood(clause)
        continues_advice = bool(moods) and moods[-1] != "states" and clause[0].word == "and"
        moods.append("advises" if continues_advice and mood == "states" else mood)
    return moods


def _mood(clause: tuple[Token, ...]) -> Mood:
    main = [token for token in clause if token.role == "stated" and token.kind != "mark"]
    while main and main[0].word in _OPENERS:
        del main[0]
    head = takewhile(lambda token: not grammar.is_describing_verb(token), main)
    if not main or any(token.word in grammar.OBLIGATIONS for token in head):
        return "advises"
    first, following = main[0], main[1:3]
    is_subject = any(token.word in ("is", "are", "defaults", "timeout") for token in following) or (
        len(main) > 1
        and grammar.is_describing_verb(main[1])
        and first.text.islower()
        and first is clause[0]
    )
    if not is_subject and _names_a_means(main):
        return "recommends"
    if first.word in grammar.IMPERATIVES and not is_subject:
        return "recommends" if first.word in grammar.RECOMMENDING else "advises"
    is_prohibition = first.word == "never" and not any(map(grammar.is_verb, following[:1]))
    is_consequence = clause[0].word in ("so", "therefore", "hence")
    return "advises" if is_prohibition or is_consequence else "states"


def _names_a_means(main: list[Token]) -> bool:
    """As in "join paths with safe_join" and "you can import safe_join"."""
    if [token.word for token in main[:2]] == ["you", "can"]:
        return len(main) > 3 and main[2].word in grammar.RECOMMENDING
    is_order = grammar.is_base_verb(main[0]) and main[0].word not in grammar.DISCARDING
    means = (i for i, token in enumerate(main[:-1]) if token.word in _MEANS)
    return is_order and any(
        main[i + 1].kind == "name" and not any(map(grammar.is_verb, main[2:i] + main[i + 2 :][:1]))
        for i in means
    )
