"""What every rule asks about a run of tokens, and how it quotes one as a witness."""

from collections.abc import Iterable, Sequence

from stilltrue_core.relation import lexicon
from stilltrue_core.relation.statement import Statement, Token


def keys(tokens: Iterable[Token]) -> list[str]:
    return [token.key for token in tokens]


def wording(tokens: Iterable[Token]) -> list[tuple[str, str]]:
    return [(token.lead, token.key) for token in tokens]


def quote(tokens: Sequence[Token]) -> str:
    return '"' + " ".join(token.text for token in tokens) + '"'


def replaces(before: Sequence[Token], after: Sequence[Token], old: Statement) -> str:
    return f'{quote(after)} takes the place of {quote(before)} in "{old.text}".'


def takes_many(verb: Token) -> bool:
    return verb.key in lexicon.MANY_VALUED_VERBS and not verb.lead


def about_a_person(statement: Statement) -> bool:
    return bool(statement.subject) and statement.subject[-1].key in lexicon.PEOPLE
