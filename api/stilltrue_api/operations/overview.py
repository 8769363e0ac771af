"""Live, stale and contradicted memories over time. gc keeps the past; the present is counted."""

from collections import defaultdict
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, exists, func, select

from stilltrue_api.access import Caller
from stilltrue_core.clock import now
from stilltrue_core.vocabulary import Span
from stilltrue_core.wire.review import Counts, Overview, OverviewFilter, Trend
from stilltrue_schema.database import Transaction, among
from stilltrue_schema.tables import Tally
from stilltrue_schema.tallies import RETENTION, STATES, count_now, start_of

REPOS_SHOWN = 20


def read_overview(caller: Caller, wanted: OverviewFilter) -> Overview:
    moment = now()
    with caller.transaction() as tx:
        span = wanted.span or _fitting_span(tx, moment)
        present = {repo: n for repo, n in count_now(tx).items() if wanted.repo in (None, repo)}
        ranked = sorted(present, key=lambda repo: _most_in_doubt_first(repo, present[repo]))
        shown = ranked[:REPOS_SHOWN]
        past = [
            Tally.span == span,
            Tally.start > moment - RETENTION[span],
            Tally.start < start_of(span, moment),
            *([Tally.repo == wanted.repo] if wanted.repo else []),
        ]
        total, by_repo = _totals(tx, past), _by_repo(tx, past, shown)
    sums = {state: sum(counts[state] for counts in present.values()) for state in STATES}
    return Overview(
        span=span,
        total=[*total, Counts(at=moment, **sums)],
        repos=[
            Trend(repo=repo or None, counts=[*by_repo[repo], Counts(at=moment, **present[repo])])
            for repo in shown
        ],
        more_repos=len(ranked) - len(shown),
    )


def _fitting_span(tx: Transaction, moment: datetime) -> Span:
    old = exists().where(Tally.span == "day", Tally.start <= moment - timedelta(days=2))
    return "day" if tx.scalar(select(old)) else "hour"


def _most_in_doubt_first(repo: str, counts: dict[str, int]) -> tuple[int, int, str]:
    return -counts["contradicted"] - counts["stale"], -counts["live"], repo


def _totals(tx: Transaction, past: list[ColumnElement[bool]]) -> list[Counts]:
    sums = (func.sum(getattr(Tally, state)).label(state) for state in STATES)
    query = select(Tally.start.label("at"), *sums).where(*past).group_by(Tally.start)
    return [Counts.model_validate(row) for row in tx.execute(query.order_by(Tally.start))]


def _by_repo(
    tx: Transaction, past: list[ColumnElement[bool]], repos: list[str]
) -> dict[str, list[Counts]]:
    columns = Tally.repo, Tally.start.label("at"), Tally.live, Tally.stale, Tally.contradicted
    query = select(*columns).where(*past, among(Tally.repo, repos)).order_by(Tally.start)
    found = defaultdict(list)
    for row in tx.execute(query):
        found[row.repo].append(Counts.model_validate(row))
    return found
