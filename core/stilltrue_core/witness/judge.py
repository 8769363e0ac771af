"""The order in which the rules are heard."""

import re

from stilltrue_core.code.model import Evidence
from stilltrue_core.witness.finding import Finding

_CONSTANT = re.compile(r"(\w+)[\"']?\s*[:=]\s*(\d+(?:\.\d+)?)\b")


def judge(note: str, evidence: Evidence) -> Finding:
    words = set(re.findall(r"\d+\.\d+|\w+", note))
    numbers = words | {f"{word}000" for word in words if word.isdigit()}
    before = dict(_CONSTANT.findall("\n".join(piece.before for piece in evidence.excerpts)))
    after = dict(_CONSTANT.findall("\n".join(piece.after for piece in evidence.excerpts)))
    stated = {name: value for name, value in before.items() if value in numbers and name in after}
    for name, value in stated.items():
        if after[name] not in numbers:
            return Finding("contradicts", f"`{name}` was {value}, is now {after[name]}.")
    for name in sorted(evidence.gone_names & words):
        return Finding("contradicts", f"`{name}` is no longer defined anywhere.")
    for name in stated:
        return Finding("supports", f"`{name}` is {after[name]}, as the note says.")
    return Finding("abstains", "The note states nothing that the code confirms or refutes.")
