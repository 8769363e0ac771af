import asyncio
import os

import pytest

from stilltrue_core.config import Config
from stilltrue_core.scorers.base import ScorerError
from stilltrue_core.scorers.factory import make_scorer
from tests.support.scripted_scorer import ScriptedScorer


@pytest.fixture(autouse=True)
def own_settings(monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.startswith("STILLTRUE_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("STILLTRUE_HOME", str(tmp_path))


@pytest.fixture
def server():
    with ScriptedScorer() as scripted:
        yield scripted


@pytest.fixture(params=["chat", "systemone"])
def api(request):
    return request.param


@pytest.fixture
def ask_each(server):
    """Asks one scorer each question in turn. An error takes its answer's place."""

    async def converse(questions, tenant, settings):
        scorer = make_scorer(Config(**{"scorer_url": server.url} | settings))
        outcomes = []
        for question in questions:
            try:
                outcomes.append(await scorer.ask(question, tenant=tenant))
            except ScorerError as error:
                outcomes.append(error)
        await scorer.aclose()
        return outcomes

    return lambda questions, tenant="", **given: asyncio.run(converse(questions, tenant, given))


@pytest.fixture
def ask(ask_each):
    return lambda question, **settings: ask_each([question], **settings)[0]
