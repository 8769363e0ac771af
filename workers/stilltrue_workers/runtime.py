"""What one worker process holds. It is made after the fork, as shared connections swap answers."""

import asyncio
import gc
from dataclasses import dataclass
from functools import cache

from stilltrue_core.config import Config, load_config
from stilltrue_core.scorers.base import Scorer
from stilltrue_core.scorers.factory import make_scorer
from stilltrue_core.search.embedding import Embedder, make_embedder
from stilltrue_schema.broker import Broker, broker_url
from stilltrue_schema.database import Database, configured_url


@dataclass(frozen=True)
class Runtime:
    config: Config
    database: Database
    broker: Broker
    scorer: Scorer
    embedder: Embedder
    loop: asyncio.AbstractEventLoop
    """It outlives a task, and so do the scorer's connections."""


@cache
def current_runtime() -> Runtime:
    config = load_config()
    broker = Broker(broker_url(config))
    database = Database(configured_url(config), wake=broker.wake)
    loop = asyncio.new_event_loop()
    # Syntax trees are many small objects with few cycles; at the default, an eighth of a check's
    # time goes to looking for them.
    gc.freeze()
    gc.set_threshold(20_000, 20, 20)
    return Runtime(config, database, broker, make_scorer(config), make_embedder(config), loop)
