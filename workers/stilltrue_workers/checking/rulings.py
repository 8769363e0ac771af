"""From a case and the scorer's answers to what shall be done. Support is always asked first."""

from dataclasses import dataclass
from typing import Literal

from stilltrue_core.scorers.base import Answer, CodeQuestion
from stilltrue_core.vocabulary import Verdict
from stilltrue_workers.checking.cases import Case, Finding
from stilltrue_workers.scoring.inquiry import Asking, Inquiry

Outcome = Verdict | Literal["skipped", "handed_over"]


@dataclass(frozen=True)
class Ruling:
    outcome: Outcome
    reason: str = ""
    answer: Answer | None = None


_WITHOUT_SCORER: dict[Finding, Ruling] = {
    "unchanged": Ruling("unchanged", "Its code is as it was."),
    "accepted": Ruling("unchanged", "Its code is as it was when it was last let stand."),
    "merged": Ruling("unchanged", "Its code has arrived on the tracked line."),
    "unknown": Ruling("inconclusive", "A file that it rests on was skipped and cannot be read."),
    "dormant": Ruling("skipped"),
}


class Judge:
    def __init__(self, inquiry: Inquiry, support_prompt: str | None, *, final: bool) -> None:
        """Unless it is `final`, it hands over what it cannot support."""
        self._inquiry = inquiry
        self._support_prompt = support_prompt
        self._final = final

    def hear(self, cases: list[Case]) -> None:
        changed = [case for case in cases if case.finding == "changed"]
        askings = [Asking(case.memory_id, self._support(case)) for case in changed]
        self._inquiry.ask(askings, asked_before=self._final)
        if self._final:
            doubted = [case for case in changed if self._is_unsupported(case)]
            self._inquiry.ask([Asking(case.memory_id, _contradiction(case)) for case in doubted])

    def rule(self, case: Case) -> Ruling | None:
        """None while an answer is missing."""
        if case.finding != "changed":
            return _WITHOUT_SCORER[case.finding]
        thresholds = self._inquiry.thresholds
        if (support := self._inquiry.answer(self._support(case))) is None:
            return None
        if thresholds.supports(support.probability):
            return Ruling("supported", _reason(support, "The changed code supports it"), support)
        if not self._final:
            return Ruling("handed_over")
        if (answer := self._inquiry.answer(_contradiction(case))) is None:
            return None
        if thresholds.contradicts(answer.probability):
            return Ruling(
                "contradicted", _reason(answer, "The changed code contradicts it"), answer
            )
        undecided = "The changed code neither supports nor contradicts it."
        abstention = answer.reason if answer.probability is None else None
        return Ruling("inconclusive", abstention or undecided, answer)

    def _support(self, case: Case) -> CodeQuestion:
        return CodeQuestion("support", case.note, case.evidence, self._support_prompt)

    def _is_unsupported(self, case: Case) -> bool:
        answer = self._inquiry.answer(self._support(case))
        return answer is not None and not self._inquiry.thresholds.supports(answer.probability)


def _contradiction(case: Case) -> CodeQuestion:
    return CodeQuestion("contradiction", case.note, case.evidence)


def _reason(answer: Answer, conclusion: str) -> str:
    return answer.reason or f"{conclusion}, says the scorer (probability {answer.probability:.2f})."
