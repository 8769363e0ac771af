"""The pieces of a claim that may name something in the repository."""

import re
from collections.abc import Iterator
from functools import lru_cache

from stilltrue_core.instructions.model import Claim, Mention

_MARKED = re.compile(
    r"""(?P<outside>\[(?:[^\[\]]|\[[^\]]*\])*\]\(\s*<?(?:https?|mailto):[^)]*\)|https?://\S+)
    | \[(?:[^\[\]]|\[[^\]]*\])*\]\(\s*<?(?:mdc:)?(?P<link>(?:[^()\s>]|\([^()\s]*\))+)>?[^)]*\)
    | (?P<ticks>`+)\ ?(?P<code>[^`]+?)\ ?(?P=ticks)
    | \*\*(?P<bold>[\w./-]+(?:\(\))?):?\*\*
    | (?<![^\s(\["'])(?P<bare>[\w.@<{$~/][\w./@<>{}$*-]*[\w/>}*])(?=[.,;:)\]"']*(?:\s|$))
    """,
    re.VERBOSE,
)
_COMMENT = re.compile(r"(?:^|\s)(?:#|//)\s")


def mentions(claim: Claim) -> tuple[Mention, ...]:
    """Code spans, link targets, bold words and plain words; in a code block, of its comment."""
    if claim.kind not in ("shell", "code"):
        return scan(claim.text)
    comment = _COMMENT.search(claim.text)
    return tuple(found for found in scan(claim.text) if comment and found.at >= comment.end())


def code_spans(claim: Claim) -> list[Mention]:
    return [found for found in mentions(claim) if found.style == "code"]


@lru_cache(maxsize=1024)
def scan(text: str) -> tuple[Mention, ...]:
    return tuple(_scan(text))


def _scan(text: str) -> Iterator[Mention]:
    for found in _MARKED.finditer(text):
        for style in ("link", "code", "bold", "bare"):
            if found[style]:
                yield Mention(found[style], found.start(style), style)


def group(found: re.Match[str], name: int | str = 0, offset: int = 0) -> Mention:
    return Mention(found[name], offset + found.start(name))


def heads(claim: Claim, mention: Mention) -> bool:
    """Whether the claim is one line of a listing, and is about `mention`."""
    return claim.kind in ("item", "row", "entry") and not claim.text[: mention.at].strip("*_`[ ")
