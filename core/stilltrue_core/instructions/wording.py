"""Telling a statement about the repository from an example, a warning or a thing to be made."""

import re
from collections.abc import Iterable, Iterator

from stilltrue_core.instructions.model import Claim, Mention, Outcome
from stilltrue_core.witness.words import vocabulary

_SENTENCE_END = re.compile(r"(?<!e\.g)(?<!i\.e)(?<!\bvs)[.!?](?:\*\*)?\s+(?=[A-Z`*\[(])")
_CLAUSE_END = re.compile(r"; | [—–|] | -- | \((?:the|see) |[,:] (?=(?:use|see|run)\b)")
_QUOTED = re.compile(r"`[^`]*`|\]\([^)]*\)|[\w.-]*/[\w./-]+")

_DENIED_BEFORE = re.compile(
    r"\b(?:no|not|never|nor|neither|\w+n[’']t|cannot|avoid\w*|without|instead of|rather than|unlike"
    r"|replac(?:es|ed|ing)|former(?:ly)?|previous(?:ly)?|old|legacy|was|were|removed?"
    r"|(?<!\bis )(?<!\bare )(?<!\bbe )used to"
    r"|deleted?|renamed?|(?:moved|migrated|ported|extracted|split) (?:out )?(?:from|of)|bad|wrong"
    r"|incorrect|deprecated|retired|prefer\b.*\bover|vs)\b|[❌✗🚫]",
    re.IGNORECASE,
)
_DENIED_AFTER = re.compile(
    r"\b(?:no longer|(?:not|n[’']t|never) (?:\w+ )?(?:exist|present|available|work|support|use"
    r"|commit|track|check|in th|valid|defined|found)\w*|(?:is|are|was|were|been|now) (?:\w+ )?"
    r"(?:gone|removed|deleted|renamed|moved|replaced|retired|dropped|deprecated|banned|forbidden"
    r"|absent|missing|wrong)|if (?:\w+ ){0,3}(?:exists?|present|available|any|has one)"
    r"|when (?:present|available)|git-?ignored|untracked|planned|coming soon|not yet|todo)\b"
    r"|\((?:removed|deleted|deprecated|future|wrong|bad)|[❌✗🚫]",
    re.IGNORECASE,
)
_DENYING_CONTEXT = re.compile(
    r"\b(?:do not|don[’']?ts?|never|avoid|anti-?patterns?|bad|wrong|incorrect|forbidden|removed"
    r"|deprecated|no longer|planned|future|roadmap|proposed|changelog)\b"
    r"|^\W*(?:before|old)\W*$|[❌✗🚫]",
    re.IGNORECASE,
)
_EXAMPLE = re.compile(
    r"\b(?:e\.?g|for (?:example|instance)|such as|like|say|imagine|suppose|naming|named|name|might"
    r"|would|could|sample|good)\b|\bexamples?\b[^:]{0,20}:|\bexample\W*$"
    r"|\b(?:if|when|whether)\b[^,]*$",
    re.IGNORECASE,
)
_MADE = re.compile(
    r"\b(?:creat\w+|generat\w+|writ(?:e|es|ten|ing)|outputs?|produc(?:e|es|ed)|emit\w*|sav(?:e|es|ed)"
    r"|cop(?:y|ies|ied)|download\w*|compil\w+|scaffold\w*|new|built|cached|temporary|at runtime"
    r"|artifacts?|installs?|installed|optional(?:ly)?|your|users?[’']s?|upstream|external"
    r"|(?:that|other|another|separate|sibling|private|their) (?:\w+ )?(?:repo|project)\w*)\b",
    re.IGNORECASE,
)
_EXAMPLE_CONTEXT = re.compile(
    r"\b(?:e\.g|examples?|naming|templates?|such as|adding|creating|create|new|output"
    r"|generat\w+|recommended|suggested|typical|your)\b",
    re.IGNORECASE,
)
_OCCASION = re.compile(r"^\W*(?:when|before|after|while) \w+ing\b[^,]*,", re.IGNORECASE)
_ONE_TEST = re.compile(
    r"(?i)\b(?:single|specific|individual|particular|one) (?:\w+ )?(?:test|file)"
)
_NAMED_REPOSITORY = re.compile(r"[`)]\**\s+repo(?:sitory)?\b(?! root)")
_NAMING = re.compile(
    r"\b(?:nam(?:e|es|ed|ing)|conventions?|\w*case|suffix|prefix)\b", re.IGNORECASE
)
_PLACEHOLDER = re.compile(
    r"[<>{}$*…?]|\.\.\.|\[[\w-]+\]|(?:^|[/_.:-])(?:(?i:foo|bar|baz|qux|xx+|xyz|abc|my|your|some"
    r"|something|specific|whatever|placeholder|nnn+)|[XYN])(?:$|[/_.:-])|path[/_]to|(?i:yyyy)"
    r"|(?:^|[/.])(?:my|your|[Ss]ome)[A-Z]|(?:My|Your)[A-Z]|[Ff]oo(?![a-z])|Xxx|Here\b"
    r"|(?i:(?:snake|kebab|camel|pascal).?case)"
)
_STAND_INS = vocabulary("""
    name file filename path module function func method class package pkg feature component provider
    script crate dir directory subdir subdirectories folder target plugin example thing topic domain
    area
""")
_FILLERS = vocabulary("test new to the task service command tool type")


def is_placeholder(text: str) -> bool:
    segments = text.split("/")
    named = segments[1:] if segments[0] in ("pkg", "script") and segments[1:] else segments
    return bool(_PLACEHOLDER.search(text)) or any(map(_is_stand_in, named))


def _is_stand_in(segment: str) -> bool:
    """Whether it says only what kind of thing goes there, like `test_module.py`."""
    words = {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", segment.split(".")[0])}
    return words <= _STAND_INS | _FILLERS and bool(words & _STAND_INS) and segment != "package.json"


def sentence_around(claim: Claim, mention: Mention) -> tuple[str, str]:
    """The words of the mention's sentence before it and after it."""
    before = _SENTENCE_END.split(claim.text[: mention.at] + "`")[-1][:-1]
    return before, _SENTENCE_END.split(claim.text[mention.end :])[0]


def is_denied(claim: Claim, mention: Mention) -> bool:
    """Whether the claim could be true with the mentioned thing absent."""
    before, after = _words_around(claim, mention)
    return bool(
        _DENIED_BEFORE.search(_CLAUSE_END.split(before)[-1])
        or _DENIED_AFTER.search(after)
        or any(_DENYING_CONTEXT.search(text) for text in _context(claim))
    )


def unless_excused(claim: Claim, outcomes: Iterable[Outcome]) -> Iterator[Outcome]:
    """The outcomes, with those about a placeholder or a denied thing skipped."""
    for outcome in outcomes:
        subject = outcome.subject
        is_excused = outcome.verdict != "holds" and (
            is_denied(claim, subject) or is_placeholder(subject.text)
        )
        yield Outcome("skipped", outcome.rule, subject) if is_excused else outcome


def is_hypothetical(claim: Claim, mention: Mention) -> bool:
    """Whether the thing may be invented, yet to be made, or somebody else's."""
    before, after = _words_around(claim, mention)
    return bool(
        _EXAMPLE.search(before)
        or _NAMED_REPOSITORY.search(" ".join(sentence_around(claim, mention)))
        or _MADE.search(f"{_OCCASION.sub('', before)} {after}")
        or any(map(_ONE_TEST.search, [before, after, *_context(claim)]))
        or any(_EXAMPLE_CONTEXT.search(text) for text in _context(claim))
    )


def shows_a_naming_style(claim: Claim, mention: Mention) -> bool:
    before, _ = _words_around(claim, mention)
    return any(map(_NAMING.search, [before, *_context(claim)]))


def _words_around(claim: Claim, mention: Mention) -> tuple[str, str]:
    if claim.kind in ("shell", "code"):
        return "", claim.text.partition(" #")[2] + claim.text.partition(" //")[2]
    before, after = sentence_around(claim, mention)
    if before.count("`") % 2:
        before, after = before.rpartition("`")[0], after.partition("`")[2]
    return _words(before), _words(after)


def _context(claim: Claim) -> list[str]:
    leads = (_SENTENCE_END.split(lead)[-1] for lead in claim.leads)
    return [_words(text) for text in (*claim.headings[-1:], *leads, *claim.columns)]


def _words(text: str) -> str:
    return " ".join(_QUOTED.sub(" ", text).split())
