"""One push whose right outcome is known, for a fault to strike while it is being checked."""

import asyncio
import random
import time

from tests.faults.load import Load, insist
from tests.support.monitoring import read_log
from tests.support.scripted_scorer import Reply
from tests.support.tenant import REPO, Tenant, eventually

VERDICTS = ("unchanged", "supported", "contradicted", "inconclusive")
CODE_QUESTIONS = ("support", "contradiction")
MEMORIES = 8
SCORER_SECONDS = 0.2
PATIENCE_SECONDS = 120


def source(path, verdict):
    """Code that tells the scorer what to say. A comment alone leaves a memory's code unchanged."""
    value = "original" if verdict in (None, "unchanged") else f"now {verdict}"
    return f'# {verdict}\ndef {path.removesuffix(".py")}():\n    return "{value}"\n'


def truthful(asked):
    affirmed = {"support": "now supported", "contradiction": "now contradicted"}.get(asked.kind)
    return 0.01 if affirmed and affirmed not in asked.blocks["code"] else 0.99


class Trial:
    def __init__(self, stack, scorer, seed, *, longest_outage):
        self.stack = stack
        self.random = random.Random(seed)
        self.outage_seconds = self.random.uniform(0.1, 1) * longest_outage
        self.outage = None
        """What the scorer replies to every question, instead of an answer."""
        self.rejection = None
        """What it replies to the push's questions alone."""
        self.held = ()
        """The kinds of the push's questions that it keeps waiting."""
        self.asked = set()
        self.jobs = []
        self.restored = set()
        scorer.script = self._answer

        self.tenant = Tenant(stack)
        # With no days of grace, gc would at once archive a memory whose check was lost.
        self.tenant.change_settings(gc_stale_days=0, log_failures=True)
        fates = self.random.sample(VERDICTS * (MEMORIES // len(VERDICTS)), MEMORIES)
        self.verdicts = {f"rule_{number}.py": fate for number, fate in enumerate(fates)}
        self.tenant.push({path: source(path, None) for path in self.verdicts})
        self.memories = {
            path: self.tenant.note(f"Doubted: {path} holds", path, 2, 3, kind="episode").id
            for path in self.verdicts
        }
        self.load = Load(self.tenant, self.random.random())

    async def _answer(self, asked):
        if asked.note.startswith("Doubted") and asked.kind in CODE_QUESTIONS:
            self.asked.add(asked.kind)
            while asked.kind in self.held:
                await asyncio.sleep(0.02)
            if self.rejection:
                return self.rejection
        return self.outage or Reply(truthful(asked), delay=SCORER_SECONDS)

    def paths(self, verdict):
        return [path for path, fate in self.verdicts.items() if fate == verdict]

    def push(self, verdicts=None):
        """Sync code that deserves these verdicts."""
        self.verdicts |= verdicts or {}
        files = {path: source(path, self.verdicts[path]) for path in verdicts or self.verdicts}
        revision = f"push-{len(self.jobs)}"
        self.jobs.append(insist(lambda: self.tenant.sync(REPO, revision, files)).job)

    def push_until_asked(self, kind=None, *, hold=False):
        """Return while the scorer has a question of the push."""
        kind = kind or self.random.choice(CODE_QUESTIONS)
        self.held = (kind,) if hold else ()
        self.push()
        eventually(lambda: kind in self.asked)

    def push_until_any_moment(self):
        """Return while the push's checks are being asked, written or handed over."""
        self.push_until_asked()
        time.sleep(self.random.uniform(0, 2 * SCORER_SECONDS))

    def wait_for_push(self):
        return self.tenant.wait(self.jobs[-1], timeout=PATIENCE_SECONDS)

    def pid_at_work(self):
        """The process that last took a batch of the push, by the worker's log."""
        return eventually(lambda: self.logged("Started a job"))[-1]["pid"]

    def logged(self, message):
        return [each for each in read_log(self.stack, self.jobs[-1]) if each["message"] == message]
