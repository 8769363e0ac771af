"""What the rules conclude about a note."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    stance: Literal["supports", "contradicts", "abstains"]
    reason: str
    """One sentence: the witness, or why there is none."""
