"""The rule for another amount: "expires after one hour", then "after fifteen minutes"."""

import re

from stilltrue_core.relation import lexicon
from stilltrue_core.relation.phrases import (
    about_a_person,
    keys,
    replaces,
    takes_many,
    wording,
)
from stilltrue_core.relation.quantities import LABELS
from stilltrue_core.relation.statement import Statement, Token


def other_amount(old: Statement, new: Statement) -> str | None:
    """Everything is the same but one amount, which is the predicate's value."""
    if (old.modal == "may") != (new.modal == "may") and not (_is_limit(old) and _is_limit(new)):
        return None
    if {old.predicate[0].key, new.predicate[0].key} == {"use", "have"}:
        return None
    before, after = _amounts_missing_from(new, old), _amounts_missing_from(old, new)
    if len(before) != 1 or len(after) != 1:
        return None
    [a], [b] = before, after
    if not (a.quantity and b.quantity and a.quantity.differs_from(b.quantity)):
        return None
    if not (_same_frame(old, a, new, b) or _same_limit(old, a, new, b)):
        return None
    if not (_is_value(old, a, new) and _is_value(new, b, new)):
        return None
    return replaces(before, after, old)


def _amounts_missing_from(other: Statement, statement: Statement) -> list[Token]:
    theirs = keys(other.tokens)
    return [token for token in statement.tokens if token.quantity and token.key not in theirs]


def _same_frame(old: Statement, a: Token, new: Statement, b: Token) -> bool:
    ours, theirs = _frame(old, a), _frame(new, b)
    leads = {a.lead, b.lead}
    if len(leads) > 1 and not (new.moves or old.moves or leads <= {"", "of", "to", "at"}):
        return False
    if wording(ours) == wording(theirs) or _leaves_out_the_obvious(old, a, ours, theirs):
        return bool(theirs)
    directed = _is_directed(ours + theirs)
    reordered = sorted(keys(ours)) == sorted(keys(theirs))
    if new.changed and len(theirs) > 2 and set(keys(theirs)) < set(keys(ours)):
        omitted = [token for token in ours if token.key not in keys(theirs)]
        reordered = omitted == old.predicate[:1]
    passive = bool(old.copula) != bool(new.copula) and keys(old.subject) != keys(new.subject)
    return reordered and not directed and (_is_light(old) or _is_light(new) or passive)


def _same_limit(old: Statement, a: Token, new: Statement, b: Token) -> bool:
    """Both bound the same thing: "uploads are capped at", then "accepts uploads of up to"."""
    ours, theirs = (set(keys(_frame(*each))) - lexicon.LIMITING for each in ((old, a), (new, b)))
    directed = _is_directed(old.tokens + new.tokens)
    return _is_limit(old) and _is_limit(new) and bool(ours) and ours == theirs and not directed


def _is_directed(tokens: list[Token]) -> bool:
    # "X has a limit of" is "the limit of X is", but "A calls B" is not "B calls A".
    return any(token.lead in ("from", "by", "into") for token in tokens)


def _is_limit(statement: Statement) -> bool:
    words = {(token.lead, token.key) for token in statement.tokens}
    up_to = not statement.moves and "up" in keys(statement.predicate[1:])
    stated = "limit" in keys(statement.tokens) or ("at", "most") in words
    return stated or up_to or statement.modal == "may"


def _leaves_out_the_obvious(
    old: Statement, value: Token, ours: list[Token], theirs: list[Token]
) -> bool:
    """Whether the newer only omits what is counted: "is 100 requests", then "is now 200"."""
    omitted = ours[len(theirs) :]
    if not omitted or wording(ours[: len(theirs)]) != wording(theirs):
        return False
    if omitted[0].word == "before":
        return True
    follows_value = len(old.tokens) > len(omitted) and old.tokens[-len(omitted) - 1] is value
    return follows_value and bool(old.copula) and len(omitted) == 1 and not omitted[0].lead


def _frame(statement: Statement, value: Token) -> list[Token]:
    start = 1 if statement.moves or statement.predicate[0].key in lexicon.LIGHT_VERBS else 0
    if statement.moves and statement.predicate[1].word in ("up", "down", "back", "forward"):
        start = 2
    tokens = statement.subject + statement.predicate[start:]
    return [token for token in tokens if token is not value and token.word not in ("we", "i")]


def _is_light(statement: Statement) -> bool:
    verb = statement.predicate[0]
    return statement.moves or bool(verb.quantity) or verb.key in lexicon.LIGHT_VERBS


def _is_value(statement: Statement, token: Token, new: Statement) -> bool:
    """Whether an amount is the one value of its attribute, not a label or one of several."""
    at = next((at for at, each in enumerate(statement.predicate) if each is token), None)
    if at is None or not token.quantity:
        return False
    before, dimension = statement.predicate[:at], token.quantity.dimension
    if statement.moves or (not before and statement.copula and not token.indefinite):
        return True
    clauses = {each.word for each in before} & lexicon.SUBORDINATORS
    if clauses and (clauses - {"if", "when"} or any(each.quantity for each in before)):
        return False
    bounded = not lexicon.BOUNDS.isdisjoint(keys(statement.tokens)) or dimension in (
        "period",
        "share",
    )
    many = statement.modal == "may" or any(takes_many(each) for each in before[:1])
    timed = dimension in ("duration", "time") and not {"avail", "offer"} & set(keys(before))
    if many and not (bounded or timed or _is_allowance(statement, at)):
        return False
    if dimension in ("time", "date", "weekday"):
        return _is_the_one_moment(statement, before, dimension, new)
    if token.indefinite and not new.changed:
        return False
    if dimension in LABELS or dimension == "period":
        return not any(each.quantity for each in before) and _is_no_label(statement, at)
    return True


def _is_allowance(statement: Statement, at: int) -> bool:
    """Whether it reads like "allows 50 connections" or "includes 5 GB of storage"."""
    verb, counted = statement.predicate[0], statement.predicate[at + 1 : at + 2]
    if at != 1 or verb.key not in ("allow", "includ", "contain") or not counted:
        return False
    amount = statement.predicate[at].quantity
    whole = amount is not None and amount.dimension == "count" and counted[0].word.endswith("s")
    return whole or counted[0].lead == "of"


def _is_the_one_moment(
    statement: Statement, before: list[Token], dimension: str, new: Statement
) -> bool:
    if statement.modal == "may" or any(token.indefinite for token in before):
        return False
    if dimension == "time":
        return new.changed or not about_a_person(statement) or len(before) <= 2
    deadline = not {"due", "expir", "end", "start", "schedul", "held"}.isdisjoint(keys(before))
    return not any(token.quantity for token in before) and (deadline or new.moves)


def _is_no_label(statement: Statement, at: int) -> bool:
    token = statement.predicate[at]
    if at <= 1 or token.lead or (token.quantity and token.quantity.dimension == "period"):
        return not re.fullmatch(r"(?:19|20)\d\d", token.text) or token.lead not in ("in", "for")
    noun = statement.predicate[at - 1]
    if noun.key in lexicon.NUMBERED | lexicon.BOUNDS or noun.word in lexicon.BEFORE_AMOUNTS:
        return True
    runs_on = lexicon.USING_VERBS | {"requir", "target", "pin"}
    return noun.named and (at == 1 or statement.predicate[0].key in runs_on)
