"""What the rules conclude about a note."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    stance: Literal["supports", "contradicts", "abstains"]
    reason: str
    """One sentence: the witness, or why there is none."""


def shown(code: str, limit: int = 60) -> str:
    """Code on one short line, with nothing in it that a terminal would act on."""
    line = "".join(char if char.isprintable() else "?" for char in " ".join(code.split()))
    return line if len(line) <= limit else f"{line[: limit - 1]}…"
