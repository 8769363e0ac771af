"""The memories that hold every word of a search, for a list that is filtered and paged."""

from sqlalchemy import ColumnElement, select, text

from stilltrue_core.search.terms import terms
from stilltrue_schema.database import Transaction, among
from stilltrue_schema.tables import Memory
from stilltrue_schema.tables.memories import UNTRUSTED_AND_HELD

RARE = 3000
"""A term with fewer postings is looked up. Commoner ones soon fill a page by themselves."""
TERMS_TRIED = 16

_RAREST = text("""
    SELECT numbers FROM unnest(CAST(:terms AS text[])) AS wanted,
    LATERAL (
        SELECT ARRAY(SELECT number FROM postings WHERE term = wanted LIMIT :cap) AS numbers OFFSET 0
    ) AS holders
    ORDER BY cardinality(numbers) LIMIT 1
""")


def holding(tx: Transaction, words: str) -> list[ColumnElement[bool]]:
    if not (wanted := terms(words)):
        return [Memory.text.icontains(words.strip(), autoescape=True)]
    has_all = Memory.terms.contains(wanted)
    numbers = tx.execute(_RAREST, {"terms": wanted[:TERMS_TRIED], "cap": RARE}).scalar_one()
    if len(numbers) == RARE:
        return [has_all]
    # Untrusted memories have no postings.
    numbers += tx.scalars(select(Memory.number).where(UNTRUSTED_AND_HELD, has_all))
    return [has_all, among(Memory.number, numbers)]
