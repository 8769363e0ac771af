"""Bringing English words and the parts of identifiers to one form, so that they can be compared."""

import re
from functools import lru_cache

import snowballstemmer

_PART = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+|[^\W\dA-Za-z_]+")


def vocabulary(words: str) -> frozenset[str]:
    return frozenset(words.split())


FUNCTION_WORDS = vocabulary("""
    a about after again against all already also always an and another any anything are as at be
    because been before being between both but by can cannot could did do does each either else even
    ever every everything for from had has have how if in instead into is it its itself just may
    might much must neither never no nor not nothing of off on once one only onto or other others
    otherwise out over own per rather s same self should so some such t than that the their them
    then there these they this those though through to too under unless until up upon via was way we
    were what whatever when whenever where whether which while who whose will with within without
    would yet you your yourself our us still
""")

# What notes call a thing, and what code calls it. The first word stands for its group.
_SYNONYMS = """
    retry tries try attempt retried
    max maximum limit cap ceiling most
    min minimum floor least
    expire expiry expiration ttl lifetime
    delay wait sleep pause backoff
    size length len
    connection conn
    config configuration configure cfg conf
    argument arg parameter param
    option opt opts
    environment env environ getenv
    error err exception exc
    raise throw panic
    message msg
    directory dir folder
    database db
    number num count
    string str
    integer int
    boolean bool
    request req
    response res resp
    none null nil undefined
    delete del remove
"""


def _snowball(word: str) -> str:
    # A stemmer keeps state, so threads cannot share one.
    return str(snowballstemmer.stemmer("english").stemWord(word))


_GROUPS = {
    _snowball(word): _snowball(group.split()[0])
    for group in _SYNONYMS.strip().splitlines()
    for word in group.split()
}


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    root = _snowball(word.lower())
    return _GROUPS.get(root, root)


def parts(text: str) -> list[str]:
    """The lower-case words of prose or of an identifier in any style."""
    return [part.lower() for part in _PART.findall(text)]


@lru_cache(maxsize=50_000)
def stems(text: str) -> frozenset[str]:
    """The stems of the words that carry meaning."""
    return frozenset(stem(part) for part in parts(text) if part not in FUNCTION_WORDS)


def plain(name: str) -> str:
    """What stays of a name when its case, underscores and punctuation change."""
    return "".join(parts(name))


def akin(mine: frozenset[str], theirs: frozenset[str]) -> frozenset[str]:
    """Those of my stems that are theirs too, or begin alike, as "lowercase" and `lower` do."""
    long = [other for other in theirs if len(other) > 3]
    return frozenset(
        own
        for own in mine
        if own in theirs
        or (len(own) > 3 and any(own.startswith(other) or other.startswith(own) for other in long))
    )
