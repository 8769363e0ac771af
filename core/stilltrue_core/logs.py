"""Logs as JSON lines. They hold ids and counts, and never a tenant's text."""

import json
import logging
import traceback
from datetime import UTC, datetime

from stilltrue_core.errors import StilltrueError

_BUILT_IN = {*vars(logging.makeLogRecord({})), "message", "asctime", "color_message", "data"}


def describe_error(error: BaseException) -> str:
    """Name an error without its message, unless it is ours: others may quote their input."""
    if isinstance(error, StilltrueError):
        return str(error)
    cause = getattr(error, "orig", None) or error
    return f"{type(cause).__module__}.{type(cause).__name__}".removeprefix("builtins.")


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, object] = {
            "at": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "pid": record.process,
            "message": record.getMessage(),
        }
        line |= {name: value for name, value in vars(record).items() if name not in _BUILT_IN}
        if record.exc_info and (error := record.exc_info[1]):
            line["error"] = describe_error(error)
            line["stack"] = [
                f"{frame.filename}:{frame.lineno} {frame.name}"
                for frame in traceback.extract_tb(error.__traceback__)
            ]
        return json.dumps(line, default=str)


def configure_logging() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    for package in ("stilltrue", "stilltrue_api", "stilltrue_schema", "stilltrue_workers"):
        logging.getLogger(package).setLevel(logging.INFO)
