from collections import Counter
from uuid import UUID, uuid4

import pytest

from stilltrue_core.search.passages import passages
from stilltrue_core.search.ranking import Candidate, rank
from stilltrue_core.search.rivals import MAX_RIVALS, Note, close_rivals, closeness
from stilltrue_core.search.terms import terms

STORE = [
    "Cache TTL is 30 s",
    "Orders are stored in Postgres",
    "The user is allergic to peanuts",
    "parse_invoice_v2 rejects negative totals",
    "parse_invoice_v1 accepts any total",
    "缓存的过期时间是30秒",
    "数据库每天凌晨备份",
    "デプロイは金曜日に禁止されている",
    "ログは三十日間保存される",
]


@pytest.fixture(params=["fusion", "keywords"])
def search(request, embedder):
    vectors = embedder.embed(STORE)
    held = [set(terms(text)) for text in STORE]
    frequencies = Counter(term for each in held for term in each)

    def run(query):
        asked = terms(query)
        cosines = (vectors @ embedder.embed([query])[0]).tolist()
        candidates = [
            Candidate(
                UUID(int=at),
                cosines[at] if request.param == "fusion" else None,
                frozenset(held[at].intersection(asked)),
            )
            for at in range(len(STORE))
        ]
        ranked = rank(asked, frequencies, len(STORE), candidates)
        return [(STORE[id.int], score) for id, score in ranked]

    return run


@pytest.mark.parametrize(
    ("query", "answer"),
    [
        ("what is the cache TTL?", 0),
        ("Where do we store orders?", 1),
        ("parse_invoice_v2", 3),
        ("缓存多久过期？", 5),
        ("数据库什么时候备份", 6),
        ("金曜日にデプロイできますか", 7),
    ],
)
def test_the_answer_comes_first_and_is_confident(search, query, answer):
    text, score = search(query)[0]
    assert text == STORE[answer]
    assert 0.3 <= score <= 1


@pytest.mark.parametrize("query", ["Who won the chess olympiad?", "谁赢得象棋比赛", "猫の名前は"])
def test_an_unrelated_query_finds_nothing(search, query):
    assert search(query) == []


def test_meaning_alone_finds_a_memory_with_low_confidence():
    [(_, score)] = rank(["food"], {}, 10, [Candidate(uuid4(), 0.45, frozenset())])
    assert score < 0.3


def test_a_multilingual_embedder_counts_for_chinese():
    candidates = [Candidate(uuid4(), 0.8, frozenset())]
    assert rank(terms("缓存"), {}, 10, candidates) == []
    assert rank(terms("缓存"), {}, 10, candidates, multilingual=True)


def test_a_rare_term_outweighs_a_common_one():
    common, rare = (Candidate(uuid4(), None, frozenset({term})) for term in ("servic", "ledger"))
    ranked = rank(["servic", "ledger"], {"servic": 100, "ledger": 2}, 500, [common, rare])
    assert ranked[0][0] == rare.id


@pytest.fixture(params=["vectors", "no vectors"])
def note(request, embedder):
    def make(text):
        vectors = embedder.embed(passages(text)) if request.param == "vectors" else None
        return Note(uuid4(), text, vectors)

    return make


def test_an_update_finds_its_predecessor_and_nothing_else(note):
    store = [note(text) for text in STORE[:5]]
    assert [id for id, _ in close_rivals(note("Cache TTL is 60 s"), store)] == [store[0].id]


def test_an_update_is_found_inside_chatter_that_others_share(note):
    chatter = "Thanks, that was really helpful! {} Do you have any other tips or ideas for me?"
    old, new, other = (
        note(chatter.format(fact))
        for fact in (
            "My sourdough starter is fed twice a day.",
            "I now feed my sourdough starter weekly.",
            "The boiler was serviced on Tuesday.",
        )
    )
    assert [id for id, _ in close_rivals(new, [other, old])] == [old.id]
    assert closeness(old, new) == pytest.approx(closeness(new, old))


def test_rivals_are_capped(note):
    store = [note(f"Cache TTL is {seconds} s") for seconds in range(20)]
    assert len(close_rivals(store[0], store)) == MAX_RIVALS
