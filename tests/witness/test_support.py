import pytest

from tests.support.witness import judged

RANK = """
def rank(users, limit):
    if limit < 0:
        raise ValueError("negative limit")
    active = [user for user in users if user.active]
    names = [user.name.lower() for user in active]
    ordered = sorted(names, key=len)
    return ordered[:limit]
"""
LOGGED = ("    active =", '    log.debug("ranking")\n    active =')
TOTAL = "def total(price, tax):\n    return price + tax"


@pytest.mark.parametrize(
    ("note", "old", "new"),
    [
        ("rank raises ValueError for a negative limit", *LOGGED),
        ("rank raises ValueError for a negative limit", "key=len", "key=str"),
        ("rank keeps only active users", "(users, limit):", "(users: list, limit: int) -> list:"),
        ("rank lowercases names. Compare them in lower case.", "negative limit", "limit below 0"),
    ],
)
def test_a_change_beside_the_point_supports(note, old, new):
    assert judged(note, RANK, old, new).stance == "supports"


@pytest.mark.parametrize(
    ("note", "old", "new"),
    [
        ("rank raises ValueError for a negative limit", "< 0", "< -1"),
        ("rank accepts a limit of zero", "< 0", "<= 0"),
        ("rank keeps only active users", "if user.active", "if not user.active"),
        ("rank skips inactive users", " if user.active", ""),
        ("rank lowercases names", "lower", "upper"),
        ("rank sorts the shortest names first", "key=len", "key=len, reverse=True"),
        ("rank returns users in ascending order", "key=len", "key=len, reverse=True"),
        ("rank returns at most limit users", "ordered[:limit]", "ordered"),
        (
            "rank always returns a list",
            "    active =",
            "    if not users:\n        return None\n    active =",
        ),
        ("rank has no side effects", "    active =", "    users.clear()\n    active ="),
        ("rank takes a synchronous call", "def rank", "async def rank"),
        ("rank is slow on the staging database", *LOGGED),
        ("The board looks at this ranking every Monday", *LOGGED),
        ("Marketing depends on these results", *LOGGED),
    ],
)
def test_a_change_near_the_point_or_a_note_about_the_world_is_not_supported(note, old, new):
    assert judged(note, RANK, old, new).stance != "supports"


@pytest.mark.parametrize(
    ("note", "code", "old", "new"),
    [
        ("total returns the sum of its arguments", TOTAL, "+", "-"),
        ("total adds the tax", TOTAL, " + tax", ""),
        ("port is an int", "class Options:\n    port: int\n    host: bytes", "int", "str"),
        ("MAX_TRIES is 3", "MAX_TRIES = 3", "3", "load()"),
        ("MAX_TRIES is 3", "MAX_TRIES = 3\nX = 1", "X = 1", "MAX_TRIES += 1"),
        ("MAX_TRIES is 3 and failures are fatal", "MAX_TRIES = 3\nFATAL = 1", "= 1", "= 0"),
    ],
)
def test_small_code_that_changed_is_not_supported(note, code, old, new):
    assert judged(note, code, old, new).stance != "supports"


def test_a_change_in_a_helper_counts():
    code = "def clean(text):\n    return text.lower()\n\ndef save(name):\n    put(clean(name))"
    assert (
        judged("save stores names in lower case", code, "lower", "title", symbol="save").stance
        == "abstains"
    )
