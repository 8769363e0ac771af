"""The keywords of a text. Memories and queries go through the same function."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

import snowballstemmer

MAX_TERMS = 512
MAX_TERM_LENGTH = 64

HAN = "\u3005\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U0002ffff"
_KATAKANA = "\u30a1-\u30fa\u30fc"
_HIRAGANA = "\u3041-\u3096"
_HANGUL = "\uac00-\ud7a3"
_THAI_LAO_KHMER = "\u0e01-\u0eff\u1780-\u17d3"
_SCRIPTS = (HAN, _KATAKANA, _HIRAGANA, _HANGUL, _THAI_LAO_KHMER)
UNSPACED = "".join(_SCRIPTS)

_RUN = re.compile("|".join(f"[{script}]+" for script in _SCRIPTS))
_HAN = re.compile(f"[{HAN}]")
# Indic vowel signs are marks, which `\w` leaves out.
_LETTER = r"[\w\u0900-\u0963\u0966-\u0dff]"
_TOKEN = re.compile(rf"{_LETTER}+(?:(?:[./:@'-]|::){_LETTER}+)*(?:\+\+|#(?!\w))?")
_SEPARATOR = re.compile(r"[./:@'_-]+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z0-9])(?=[A-Z][a-z]{2})")
_QUANTITY = re.compile(r"(\d+(?:\.\d+)?)([a-z]+)")
_NUMBER = re.compile(r"\d+(?:[.:]\d+)*")
_CLITIC = re.compile(r"(?i)\b\w+n't\b|'(?:s|m|d|re|ve|ll)\b")
_ACCENT = re.compile("[\u0300-\u036f]")

_ENGLISH = """a about after again all also am an and any are as at be because been before being both
    but by can cannot could did do does doing during each for from had has have having he her here
    hers him his how i if in into is it its itself just many me more most much my myself no nor not
    of on or other our ours out over own please she should so some such than that the their theirs
    them then there these they this those through to too up very was we were what when where which
    while who whom whose why will with would you your yours"""
_OTHER_LANGUAGES = """der das dem ein eine einen ist sind und wird werden wie wo wann welche welcher
    von zu auf fur im el la los las una del que cual por para se le les une est et du"""
STOP_WORDS = frozenset(f"{_ENGLISH} {_OTHER_LANGUAGES}".split())
# Particles and question words, which would otherwise be glued to their neighbours.
_FILLER = re.compile(
    "什么|什麼|多少|怎么|哪个|哪里|如何|我们|[的是了吗呢何]|ですか?|ますか?|ました"
)


def terms(text: str) -> list[str]:
    """Distinct terms in order of appearance: stems, identifiers whole and split, and n-grams."""
    found: dict[str, None] = {}
    for term in term_sequence(text):
        found[term[:MAX_TERM_LENGTH]] = None
        if len(found) == MAX_TERMS:
            break
    return list(found)


def is_latin(term: str) -> bool:
    return term[:1] < "\u0250"


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    # A stemmer keeps state, so threads cannot share one.
    return str(snowballstemmer.stemmer("english").stemWord(word))


def term_sequence(text: str) -> Iterator[str]:
    """Every term, repeats included."""
    text = unicodedata.normalize("NFKC", text).replace("’", "'")
    for token in _TOKEN.findall(_CLITIC.sub(" ", _RUN.sub(" ", text))):
        yield from _token_terms(token[: 4 * MAX_TERM_LENGTH])
    for run in _RUN.findall(_FILLER.sub(" ", text)):
        yield from (run[at : at + 2] for at in range(len(run) - 1))
        yield from _HAN.findall(run)


def _token_terms(token: str) -> Iterator[str]:
    whole = _fold(token)
    if _NUMBER.fullmatch(whole):
        yield whole
    elif quantity := _QUANTITY.fullmatch(whole):
        yield from (whole, quantity[1], stem(quantity[2]))
    else:
        words = [_fold(word) for part in _SEPARATOR.split(token) for word in _HUMP.split(part)]
        if len(words) > 1:
            # `src/http_client.py` is also found as `http_client.py` and as `http_client`.
            names = [whole, whole.rpartition("/")[2], *re.split(r"[./:@]+", whole)]
            yield from (_word_term(name) for name in names if name and name not in STOP_WORDS)
        yield from (_word_term(word) for word in words if word and word not in STOP_WORDS)


def _word_term(word: str) -> str:
    return stem(word) if word.isalpha() and len(word) <= MAX_TERM_LENGTH else word


def _fold(word: str) -> str:
    if word.isascii():
        return word.lower()
    return _ACCENT.sub("", unicodedata.normalize("NFD", word.casefold()))
