"""Prometheus metrics for the whole deployment. Any one API process can serve them."""

from collections.abc import Iterable, Iterator

from prometheus_client import Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from stilltrue_api.services import Services
from stilltrue_schema.failures import read_dropped
from stilltrue_schema.ledger.reports import read_backlog
from stilltrue_schema.vitals import read_counters, read_vitals

_COUNTERS = {
    "verdicts": ("Finished checks.", "verdict"),
    "scorer_calls": ("Requests sent to the scorer.", None),
    "scorer_seconds": ("Time spent in requests to the scorer.", None),
    "scorer_errors": ("Requests to the scorer that gave no answer.", "kind"),
}


def render_metrics(services: Services) -> bytes:
    return generate_latest(_Deployment(services))


class _Deployment(Collector):
    def __init__(self, services: Services) -> None:
        self._services = services

    def collect(self) -> Iterable[Metric]:
        return [*self._gauges(), *self._counters(), self._dropped_failures()]

    def _dropped_failures(self) -> Metric:
        """Counted in Postgres, and until it has been told, in the process that dropped them."""
        with self._services.database.system() as tx:
            dropped = read_dropped(tx) + self._services.failures.unreported_drops()
        meaning = "Retrieval failures for which the buffer had no room."
        return CounterMetricFamily("stilltrue_failures_dropped", meaning, value=dropped)

    def _gauges(self) -> Iterator[Metric]:
        vitals = read_vitals(self._services.broker.redis)
        with self._services.database.system() as tx:
            backlog = read_backlog(tx)
        for name, meaning, value in (
            ("jobs_pending", "Jobs that are queued or running.", backlog.pending),
            ("jobs_failed", "Jobs that wait for a replay.", backlog.failed),
            (
                "backlog_age_seconds",
                "Age of the oldest pending job.",
                backlog.oldest_pending_seconds,
            ),
            ("redis_up", "Whether Redis answers.", vitals.redis_up),
            ("sweeping", "Whether beat and a worker have swept lately.", vitals.sweeping),
            ("scorer_paused", "Whether the circuit breaker is open.", vitals.scorer_paused),
        ):
            yield GaugeMetricFamily(f"stilltrue_{name}", meaning, value=float(value))

    def _counters(self) -> Iterator[Metric]:
        counted = read_counters(self._services.broker.redis)
        for name, (meaning, label) in _COUNTERS.items():
            if label is None:
                yield CounterMetricFamily(f"stilltrue_{name}", meaning, value=counted.get(name, 0))
                continue
            family = CounterMetricFamily(f"stilltrue_{name}", meaning, labels=[label])
            for key in sorted(key for key in counted if key.startswith(f"{name}:")):
                family.add_metric([key.partition(":")[2]], counted[key])
            yield family
