"""From a scorer's probabilities to a verdict."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Thresholds:
    support: float = 0.5
    contradiction: float = 0.8

    def supports(self, probability: float | None) -> bool:
        return probability is not None and probability >= self.support

    def contradicts(self, probability: float | None) -> bool:
        return probability is not None and probability >= self.contradiction
