"""How two statements relate. Each rule names its witness, or says nothing."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from stilltrue_core.relation import lexicon
from stilltrue_core.relation.amounts import other_amount
from stilltrue_core.relation.names import other_holder, other_name
from stilltrue_core.relation.phrases import (
    keys,
    quote,
    replaces,
    takes_many,
    wording,
)
from stilltrue_core.relation.statement import Statement, Token
from stilltrue_core.scorers.base import Answer

CLEAR = 0.9


def compare(old: Statement, new: Statement) -> Answer | None:
    if not old.tokens or not new.tokens:
        return None
    if wording(old.tokens) == wording(new.tokens) and _stance(old) == _stance(new):
        return Answer(CLEAR, "Both say the same, in almost the same words.", "same")
    for before, after in product((old, *old.paraphrases), (new, *new.paraphrases)):
        if not _may_compete(before, after):
            continue
        for reading in (after, *_without_afterthought(before, after)):
            if witness := _exclusion(before, reading):
                return Answer(CLEAR, witness, "exclusive")
    witness = _coexistence(old, new)
    return Answer(CLEAR, witness, "compatible") if witness else None


def _stance(statement: Statement) -> tuple[object, ...]:
    former = keys(statement.former)
    return statement.negated, statement.modal, statement.doubtful, statement.aside, former


def _may_compete(old: Statement, new: Statement) -> bool:
    if old.doubtful or new.doubtful or not old.tokens:
        return False
    # "It" may be two things, and "a worker" any one of many.
    first = old.tokens[0]
    return not new.additive and not first.indefinite and first.word not in lexicon.VAGUE


def _exclusion(old: Statement, new: Statement) -> str | None:
    if old.negated or new.negated:
        return _denial(old, new)
    if not (old.predicate and new.predicate):
        return None
    rules = (_named_as_former, other_amount, other_name, other_holder)
    return next((witness for rule in rules if (witness := rule(old, new))), None)


def _without_afterthought(old: Statement, new: Statement) -> Iterator[Statement]:
    """The newer statement up to where it gives a purpose, a cause or a further fact."""
    for at, token in enumerate(new.predicate[1:], start=1):
        tail = new.predicate[at:]
        special = [each for each in tail if each.named or each.quantity]
        if len(tail) < 2 or not set(keys(special)).isdisjoint(keys(old.predicate)):
            continue
        if not lexicon.EXCEPTIONS.isdisjoint(each.word for each in tail):
            continue
        purpose = token.lead == "to" and not token.definite and token not in special
        cause = token.word in ("after", "following", "starting", "effective")
        further = token.word == "and" and tail[1] not in special and not new.negated
        # "No longer drinks tea after dinner" gives a time, not a cause.
        event = len(tail) == 2 and not new.predicate[at - 1].quantity
        happened = (tail[1].definite and new.changed) if new.negated else (new.changed or event)
        happened |= any(each.word.endswith("ed") for each in tail[2:])
        if (purpose and not new.negated) or further or (cause and happened):
            yield replace(new, predicate=new.predicate[:at])


def _denial(old: Statement, new: Statement) -> str | None:
    if old.negated == new.negated:
        return None
    denied, affirmed = (old, new) if old.negated else (new, old)
    modals = denied.modal, affirmed.modal
    if modals[0] != modals[1] and modals not in (("have-to", "must"), ("must", "may"), ("may", "")):
        return None
    ours, theirs = wording(old.tokens), wording(new.tokens)
    # "No longer drinks coffee" also denies "drinks coffee daily". The reverse is an exception.
    broader = (
        new.negated and new.changed and len(new.predicate) > 1 and ours[: len(theirs)] == theirs
    )
    if broader and ours != theirs:
        rest = old.tokens[len(theirs)]
        broader = bool(rest.lead or rest.quantity or rest.word in ("every", "each"))
    if ours == theirs or broader or _without_every(affirmed.tokens) == wording(denied.tokens):
        return f'"{denied.text}" denies "{affirmed.text}".'
    return None


def _without_every(tokens: list[Token]) -> list[tuple[str, str]]:
    """What is said of every pull request is said of pull requests."""
    kept, lead = [], ""
    for token in tokens:
        lead = lead or token.lead
        if token.word not in ("every", "each", "all"):
            kept.append((lead, token.key))
            lead = ""
    return kept


def _named_as_former(old: Statement, new: Statement) -> str | None:
    """The newer says "instead of X" or "from X to", and the older is the same with X."""
    former = set(keys(new.former))
    if not former or not former <= set(keys(old.predicate)):
        return None
    if not set(keys(new.subject)) <= {*keys(old.tokens), "we", "i"}:
        return None
    unexplained = set(keys(old.tokens)) - former - set(keys(new.tokens))
    if unexplained - lexicon.PLACING_VERBS - lexicon.LIGHT_VERBS - lexicon.NUMBERED:
        return None
    added = [token for token in new.predicate[new.moves :] if token.key not in keys(old.tokens)]
    if not added or any(token.lead not in ("", "to") for token in added[1:]):
        return None
    return replaces(new.former, added, old)


def _coexistence(old: Statement, new: Statement) -> str | None:
    if old.negated or new.negated or not (old.predicate and new.predicate):
        return None
    ours, theirs = set(keys(old.tokens)), set(keys(new.tokens))
    for family in lexicon.CONTRASTS:
        if (a := family & ours - theirs) and (b := family & theirs - ours) and not new.moves:
            first, second = ([t for t in s.tokens if t.key in k] for s, k in ((old, a), (new, b)))
            return f"One is about {quote(first)} and the other about {quote(second)}."
    if wording(old.subject) != wording(new.subject):
        return None
    if new.additive:
        return "The newer one says that it adds to what is known."
    verbs = old.predicate[0], new.predicate[0]
    many = takes_many(verbs[0]) and takes_many(verbs[1])
    limited = any(token.quantity or token.key in lexicon.SOLE for token in old.tokens + new.tokens)
    if many and not limited and not new.changed:
        return f"{quote(verbs[:1])} can hold for several things at once."
    return None
