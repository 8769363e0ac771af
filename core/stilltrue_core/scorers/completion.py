"""Reads a choice and its probability out of a chat completion."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import BaseModel, Field

from stilltrue_core.scorers.base import QuestionFailed

MIN_ANSWER_MASS = 0.3
"""With less than this on the allowed answers, the model was about to say something else."""
MAX_REASON_CHARACTERS = 300

_MARKUP = r"""[\s*_`"'#>(\[]*"""
_LEADING_MARKUP = re.compile(_MARKUP)
_ANSWER_LINE = re.compile(r"\banswer[*_]*:", re.I)
_CONCLUSION = re.compile(r"\bconclusion[*_]*:[\s*_]*(.+)", re.I)
_NUMBER = r"(?P<number>\d{1,3}(?:[.,]\d+)?|\.\d+)(?P<percent> ?%)?"
_LABEL = r"(?P<label>[a-z]+|\d+)\b[^\w.-]*(?:[.-]\s+)?(?<![\d.])"
_STATED = re.compile(rf'(?:\{{\s*")?(?:{_LABEL})??(?:probability[^\w.-]*)?{_NUMBER}\W*', re.I)


class Alternative(BaseModel):
    token: str
    logprob: float | None = Field(default=None, le=0.001)

    @property
    def probability(self) -> float:
        return 0.0 if self.logprob is None else math.exp(min(self.logprob, 0))


class Token(Alternative):
    top_logprobs: list[Alternative] | None = None


class Logprobs(BaseModel):
    content: list[Token] | None = None


class Message(BaseModel):
    content: str | None = None


class Choice(BaseModel):
    message: Message
    logprobs: Logprobs | None = None
    finish_reason: str | None = None


class Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


@dataclass(frozen=True)
class Reading:
    probabilities: dict[str, float]
    stated: bool = False

    @property
    def likeliest(self) -> tuple[str, float]:
        return max(self.probabilities.items(), key=lambda item: item[1])


class Completion(BaseModel):
    choices: list[Choice] = Field(min_length=1)
    usage: Usage | None = None

    @property
    def text(self) -> str:
        """The reply without the model's own thinking, finished or not."""
        content = self.choices[0].message.content or ""
        return content.rpartition("</think>")[2].partition("<think>")[0].strip()

    @property
    def spent_on_thinking(self) -> bool:
        return self.choices[0].finish_reason == "length" and not self.text

    @property
    def conclusion(self) -> str | None:
        found = _CONCLUSION.findall(self.text)
        if not found:
            return None
        sentence = _ANSWER_LINE.split(found[-1])[0].replace("\0", "")
        return sentence.strip(" *\r")[:MAX_REASON_CHARACTERS] or None

    def read(self, labels: Sequence[str], *, reasoning: bool) -> Reading:
        """The labels' probabilities: from logprobs if there are any, else as the model states."""
        if not self.text:
            raise QuestionFailed("The model's reply is empty.")
        logprobs = self.choices[0].logprobs
        if logprobs and logprobs.content:
            return Reading(_measured(_answer_tokens(logprobs.content, reasoning), labels))
        answer = self.text[_answer_offset(self.text, reasoning) :].partition("\n\n")[0]
        return Reading(_stated(answer, labels), stated=True)


def _answer_offset(text: str, reasoning: bool) -> int:
    thought, closing, rest = text.rpartition("</think>")
    start = len(thought) + len(closing)
    markers = list(_ANSWER_LINE.finditer(text, start))
    if markers:
        start = markers[-1].end()
    elif reasoning and len(rest.split()) > 2:
        # Reasoning that opens with "No change to…" is not the answer "no".
        raise QuestionFailed("The model's reasoning ends without an answer.")
    markup = _LEADING_MARKUP.match(text, start)
    return markup.end() if markup else start


def _answer_tokens(tokens: list[Token], reasoning: bool) -> list[Token]:
    remaining = _answer_offset("".join(token.token for token in tokens), reasoning)
    for index, token in enumerate(tokens):
        remaining -= len(token.token)
        if remaining < 0:
            return tokens[index:]
    raise QuestionFailed("The model's reply holds no answer.")


def _measured(tokens: list[Token], labels: Sequence[str]) -> dict[str, float]:
    if labels[0].isdigit():
        return _measured_number(tokens, labels)
    listed = list(tokens[0].top_logprobs or ())
    if all(alternative.token != tokens[0].token for alternative in listed):
        listed.append(tokens[0])
    mass = dict.fromkeys(labels, 0.0)
    for alternative in listed:
        if (word := _word(alternative.token)) in mass:
            mass[word] += alternative.probability
    if _word(tokens[0].token) not in mass or sum(mass.values()) < MIN_ANSWER_MASS:
        raise QuestionFailed(f"The model did not answer with one of: {', '.join(labels)}.")
    # An answer missing from a short list is not impossible: grant it the most that it could have.
    shown = [alternative.probability for alternative in listed]
    unlisted = max(0.0, min(1 - sum(shown), *shown))
    mass = {label: found or unlisted for label, found in mass.items()}
    # Rounded, or a 0.8 that went through its logarithm would miss the threshold 0.8.
    return {label: round(found / sum(mass.values()), 9) for label, found in mass.items()}


def _measured_number(tokens: list[Token], labels: Sequence[str]) -> dict[str, float]:
    """Tokenizers split numbers differently, so follow the digits that the model wrote."""
    number, probability = "", 1.0
    for token in tokens:
        digits = token.token if number else _word(token.token)
        if not digits.isdigit():
            break
        number, probability = number + digits, probability * token.probability
    if number not in labels:
        raise QuestionFailed("The model did not answer with one of the numbers.")
    return {number: probability}


def _word(token: str) -> str:
    return token.strip(" \t\r\n*_`\"'.,:([▁Ġ").lower()


def _stated(answer: str, labels: Sequence[str]) -> dict[str, float]:
    yes_or_no = set(labels) == {"yes", "no"}
    found = _STATED.fullmatch(answer)
    if found:
        label = (found["label"] or ("yes" if yes_or_no else "")).lower()
        number = float(found["number"].replace(",", ".")) / (100 if found["percent"] else 1)
        if label in labels and number <= 1:
            if not yes_or_no:
                return {label: number}
            # "no 0.9" is a model giving its confidence. It must never count as a yes.
            yes = number if label == "yes" else min(number, 1 - number)
            return {"yes": yes, "no": 1 - yes}
    raise QuestionFailed("The reply has neither logprobs nor an answer with a stated probability.")
