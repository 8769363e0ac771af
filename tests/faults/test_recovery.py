"""Each fault once, with short leases. `python -m eval.faults` is the long run, at the defaults."""

import pytest

from tests.conftest import QUICK
from tests.faults.audit import strike
from tests.faults.faults import FAULTS
from tests.faults.trial import Trial
from tests.support.scripted_scorer import ScriptedScorer
from tests.support.stack import Stack

IMPATIENT = QUICK | {"STILLTRUE_LEASE_SECONDS": 2, "STILLTRUE_SCORER_TIMEOUT": 2}
LEFT_TO_THE_LONG_RUN = {"kill Redis", "kill Postgres", "scorer hangs", "scorer answers nonsense"}


@pytest.fixture(scope="module")
def victim():
    with ScriptedScorer(record=False) as scorer, Stack(IMPATIENT | scorer.environment()) as stack:
        yield stack, scorer


@pytest.mark.parametrize("name", [name for name in FAULTS if name not in LEFT_TO_THE_LONG_RUN])
def test_nothing_is_lost_repeated_or_misjudged_and_work_resumes(victim, name):
    trial = Trial(*victim, seed=name, longest_outage=1.5)
    with trial.tenant:
        assert strike(trial, FAULTS[name]).violations == []
