import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stilltrue_core.search.passages import MAX_PASSAGES, passages
from stilltrue_core.search.terms import MAX_TERM_LENGTH, MAX_TERMS, terms


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("deploying", "We deployed it"),
        ("get_user_by_id", "Call `repo.get_user_by_id()` first"),
        ("user id", "getUserById is cached"),
        ("http client", "HTTPClient retries"),
        ("client.py", "See src/net/client.py."),
        ("30", "The TTL is 30s"),
        ("lauft", "Die Sicherung läuft nachts"),
        ("ttl", "缓存ＴＴＬ为一分钟"),
        ("过期时间", "缓存的过期时间是30秒"),
        ("猫", "用户养了一只猫"),
        ("キャッシュ", "画像のｷｬｯｼｭは毎晩消える"),
        ("캐시", "캐시는 매일 지워진다"),
        ("c++", "It is written in C++."),
        ("कैश", "कैश हर रात साफ़ होता है"),
    ],
)
def test_a_text_holds_the_terms_that_find_it(query, text):
    assert terms(query)
    assert set(terms(query)) <= set(terms(text))


def test_stop_words_and_contractions_are_dropped():
    assert terms("What’s the user's plan? It doesn't matter.") == ["user", "plan", "matter"]


@settings(derandomize=True, deadline=None)
@given(st.text())
def test_terms_are_distinct_and_never_empty(text):
    found = terms(text)
    assert len(set(found)) == len(found)
    assert all(0 < len(term) <= MAX_TERM_LENGTH for term in found)


def test_terms_are_bounded():
    assert len(terms(" ".join(f"word{number}" for number in range(5000)))) == MAX_TERMS
    assert terms("x" * 100_000) == ["x" * MAX_TERM_LENGTH]


def test_a_short_text_or_a_single_sentence_is_one_passage():
    assert passages("Short. Very short.") == ["Short. Very short."]
    assert len(passages("word " * 100)) == 1


def test_the_last_sentence_of_a_long_text_is_in_a_passage():
    text = " ".join(f"This is sentence number {number}." for number in range(100))
    whole, *parts = passages(text)
    assert whole == " ".join(parts) == text
    assert len(parts) < MAX_PASSAGES
