"""The scorer that needs no model: it answers where it can name a witness, and else abstains."""

from stilltrue_core.relation import relate
from stilltrue_core.scorers.base import Answer, CodeQuestion, Question, RelationQuestion
from stilltrue_core.witness.judge import judge

# A rule holds or does not. These only place its answer on the right side of any sane threshold.
_YES, _NO = 0.95, 0.05


class BuiltinScorer:
    remote = False

    async def ask(self, question: Question, *, tenant: str = "") -> Answer:
        if isinstance(question, CodeQuestion):
            return _about_code(question)
        if isinstance(question, RelationQuestion):
            return relate(question.older, question.newer)
        return Answer(None, "The builtin scorer does not choose categories.")

    async def aclose(self) -> None:
        """There is nothing to release."""


def _about_code(question: CodeQuestion) -> Answer:
    finding = judge(question.note, question.evidence)
    if finding.stance == "abstains":
        return Answer(None, finding.reason)
    asked = "supports" if question.kind == "support" else "contradicts"
    return Answer(_YES if finding.stance == asked else _NO, finding.reason)
