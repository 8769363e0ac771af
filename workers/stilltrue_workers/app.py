"""The Celery app. Beat and Flower load only this; a worker also loads the tasks."""

from celery import Celery, signals
from kombu import Queue

from stilltrue_core.config import load_config
from stilltrue_core.logs import configure_logging
from stilltrue_schema.broker import SWEEP_QUEUE, TASKS, broker_url, task_name

BEAT_QUEUE = "beat"

config = load_config()
app = Celery("stilltrue", broker=broker_url(config))


def _every(seconds: float, task: str, queue: str) -> dict[str, object]:
    # Ticks must not expire: behind a backlog, every one would be too old when its turn came.
    return {"task": task_name(task), "schedule": seconds, "options": {"queue": queue}}


app.conf.update(
    # A queue for each task, read in turn, so that no backlog holds up another kind of work.
    task_queues=[Queue(name, routing_key=name) for name in (*TASKS, SWEEP_QUEUE, BEAT_QUEUE)],
    task_default_queue=BEAT_QUEUE,
    task_ignore_result=True,
    # With this, a worker holds no more messages than it has processes.
    task_acks_late=True,
    worker_prefetch_multiplier=1,
    # A job yields after a slice of time, so only one that is stuck gets here.
    task_time_limit=600 + 3 * config.scorer_timeout,
    worker_concurrency=config.workers,
    worker_max_memory_per_child=380 * 1024,
    worker_send_task_events=True,
    worker_cancel_long_running_tasks_on_connection_loss=False,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    broker_transport_options={"socket_timeout": 10, "socket_connect_timeout": 5},
    beat_schedule={
        "sweep": _every(config.sweep_seconds, "sweep", SWEEP_QUEUE),
        "gc": _every(config.gc_seconds, "schedule_gc", BEAT_QUEUE),
    },
    imports=[f"stilltrue_workers.tasks.{name}" for name in (*TASKS, "sweep")],
)


@signals.setup_logging.connect
def _log_as_json(**_: object) -> None:
    configure_logging()
