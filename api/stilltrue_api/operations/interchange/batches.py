"""What both kinds of import do with a batch."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate, pairwise

from pydantic import ValidationError

from stilltrue_api.access import Caller
from stilltrue_core.errors import Forbidden, InvalidInput, QuotaExceeded
from stilltrue_core.search.embedding import Vectors
from stilltrue_core.search.passages import passages
from stilltrue_core.wire.base import explain
from stilltrue_core.wire.interchange import Imported, Refusal
from stilltrue_schema.indexing import try_embedding


@contextmanager
def item(outcome: Imported, index: int) -> Iterator[None]:
    """A refusal inside is this item's alone."""
    try:
        yield
    except ValidationError as error:
        outcome.problems.append(Refusal(index=index, reason=explain(error)))
    except (InvalidInput, Forbidden, QuotaExceeded) as error:
        outcome.problems.append(Refusal(index=index, reason=str(error)))


def embed_all(caller: Caller, texts: Sequence[str]) -> list[Vectors | None]:
    """The vectors of each text's passages, from one call."""
    parts = [passages(text) for text in texts]
    vectors = try_embedding(caller.services.embedder, [part for own in parts for part in own])
    bounds = pairwise(accumulate(map(len, parts), initial=0))
    return [None if vectors is None else vectors[start:end] for start, end in bounds]
